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

// locale holds the translations of one language.
type locale struct {
	localizer *i18n.Localizer
	messages  map[string]*i18n.Message
}

var locales = sync.OnceValue(func() map[shop.Language]locale {
	all := map[shop.Language]locale{}
	for _, code := range []shop.Language{shop.Arabic, shop.English} {
		// Each language has its own bundle, so that a missing message is an error and never falls back to the other language.
		bundle := i18n.NewBundle(language.Make(string(code)))
		bundle.RegisterUnmarshalFunc("toml", toml.Unmarshal)
		l := locale{localizer: i18n.NewLocalizer(bundle), messages: map[string]*i18n.Message{}}
		paths, _ := fs.Glob(localeFiles, "locales/*."+string(code)+".toml") // the pattern is valid
		for _, path := range paths {
			file, err := bundle.LoadMessageFileFS(localeFiles, path)
			if err != nil {
				panic(err) // it is embedded, and a test loads it
			}
			for _, m := range file.Messages {
				l.messages[m.ID] = m
			}
		}
		all[code] = l
	}
	return all
})

func (v *visit) locale() locale { return locales()[v.Language] }

// t translates a key into the visitor's language, as the template function of that name does.
func (v *visit) t(key string, pairs ...any) string {
	return v.locale().translate(v.worded(key), pairs...)
}

func (l locale) has(key string) bool { return l.messages[key] != nil }

// localize fills a message from pairs of a name and a value. A "Count" chooses the plural form.
func (l locale) localize(key string, pairs ...any) (string, error) {
	config, data := i18n.LocalizeConfig{MessageID: key}, map[string]string{}
	for i := 0; i+1 < len(pairs); i += 2 {
		name, value := fmt.Sprint(pairs[i]), pairs[i+1]
		if name == "Count" {
			config.PluralCount, value = value, grouped(value)
		}
		data[name] = isolated(fmt.Sprint(value))
	}
	config.TemplateData = data
	return l.localizer.Localize(&config)
}

// translate is localize for Go code. It need not return an error, because a test checks that the keys exist.
func (l locale) translate(key string, pairs ...any) string {
	text, err := l.localize(key, pairs...)
	if err != nil {
		return key
	}
	return text
}

// isolated wraps a text in Unicode bidi isolates, so that a number, an id or a name is not reordered with the text
// around it.
func isolated(text string) string { return "\u2068" + text + "\u2069" }

// grouped writes a number with thousands separators. It uses Latin digits in both languages, as Saudi stores do.
func grouped(n any) string { return message.NewPrinter(language.English).Sprint(n) }

func (r *renderer) translate(key string, pairs ...any) (string, error) {
	return r.locale().localize(r.worded(key), pairs...)
}

// term translates one value of a group, such as a reason. A value without a translation, such as a provider's own code,
// is shown as it is.
func (v *visit) term(group string, value any) string {
	if key := group + "." + fmt.Sprint(value); v.locale().has(v.worded(key)) {
		return v.t(key)
	}
	return isolated(fmt.Sprint(value))
}

func (r *renderer) term(group string, value any) string { return r.visit.term(group, value) }
