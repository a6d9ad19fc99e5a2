package console

import (
	"embed"
	"fmt"
	"io/fs"
	"sync"

	"github.com/BurntSushi/toml"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/awda/awda/shop"
)

//go:embed locales
var localeFiles embed.FS

// words is the catalogue of one language.
type words struct {
	localizer *i18n.Localizer
	messages  map[string]*i18n.Message
}

var catalogues = sync.OnceValue(func() map[shop.Language]words {
	all := map[shop.Language]words{}
	for _, code := range []shop.Language{shop.Arabic, shop.English} {
		bundle := i18n.NewBundle(language.Make(string(code))) // each its own, so that a gap is no fallback
		bundle.RegisterUnmarshalFunc("toml", toml.Unmarshal)
		w := words{localizer: i18n.NewLocalizer(bundle), messages: map[string]*i18n.Message{}}
		paths, _ := fs.Glob(localeFiles, "locales/*."+string(code)+".toml") // the pattern is valid
		for _, path := range paths {
			file, err := bundle.LoadMessageFileFS(localeFiles, path)
			if err != nil {
				panic(err) // it is embedded, and a test loads it
			}
			for _, m := range file.Messages {
				w.messages[m.ID] = m
			}
		}
		all[code] = w
	}
	return all
})

func (v *visit) words() words { return catalogues()[v.Language] }

func (w words) has(key string) bool { return w.messages[key] != nil }

// localize fills a message from pairs of a name and a value. A "Count" chooses the plural form.
func (w words) localize(key string, pairs ...any) (string, error) {
	config, data := i18n.LocalizeConfig{MessageID: key}, map[string]string{}
	for i := 0; i+1 < len(pairs); i += 2 {
		name, value := fmt.Sprint(pairs[i]), pairs[i+1]
		if name == "Count" {
			config.PluralCount, value = value, grouped(value)
		}
		data[name] = isolated(fmt.Sprint(value))
	}
	config.TemplateData = data
	return w.localizer.Localize(&config)
}

// say is localize for Go code, whose keys a test checks.
func (w words) say(key string, pairs ...any) string {
	text, err := w.localize(key, pairs...)
	if err != nil {
		return key
	}
	return text
}

// isolated keeps a number, an id or a name from being reordered with the text around it.
func isolated(text string) string { return "\u2068" + text + "\u2069" }

// grouped writes Latin digits in both languages, as Saudi stores do.
func grouped(n any) string { return message.NewPrinter(language.English).Sprint(n) }

func (r *renderer) translate(key string, pairs ...any) (string, error) {
	return r.words().localize(key, pairs...)
}

// term names a value of an open set, such as a reason, which may be a provider's code.
func (v *visit) term(group string, value any) string {
	if key := group + "." + fmt.Sprint(value); v.words().has(key) {
		return v.words().say(key)
	}
	return isolated(fmt.Sprint(value))
}

func (r *renderer) term(group string, value any) string { return r.visit.term(group, value) }
