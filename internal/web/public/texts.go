package public

import (
	"cmp"
	"embed"
	"net/url"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"

	"github.com/awda/awda/internal/base/idempotency"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/retention"
	"github.com/awda/awda/shop"
)

const day = 24 * time.Hour

//go:embed texts.*.toml
var textFiles embed.FS

// book is all the texts of one language.
type book struct {
	Language                         shop.Language
	Direction, LanguageName, AppName string
	RunBy, Unnamed                   string
	Contact, WriteTo, NoSupport      string
	Days, Hours                      i18n.Message
	Comma                            string
	Providers                        map[string]string
	Pages                            map[string]article // by route

	facts *strings.Replacer
}

type article struct {
	Title, Lead string
	Sections    []section
}

// A section's parts are shown in the order of these fields.
type section struct {
	Title      string
	Paragraphs []string
	Points     []string
	Kept       []kept
	Questions  []question
	Afterword  string
}

type kept struct{ What, Until string }

type question struct{ Asks, Answer string }

// book loads a language's texts, with the facts that their placeholders stand for.
func (c Config) book(in shop.Language) (b book) {
	if _, err := toml.DecodeFS(textFiles, "texts."+string(in)+".toml", &b); err != nil {
		panic(err) // the file is part of the program
	}
	b.facts = strings.NewReplacer(
		"{host}", c.hostName(b),
		"{providers}", strings.Join(sliceutil.Map(c.Providers, func(name string) string { return cmp.Or(b.Providers[name], name) }), b.Comma),
		"{keep_events}", b.period(c.KeepEvents),
		"{keep_carts}", b.period(c.KeepCarts),
		"{keep_activity}", b.period(report.BacktestSpan),
		"{keep_opt_ins}", b.period(optin.Lifetime),
		"{keep_deliveries}", b.period(outgoing.LogAge),
		"{keep_replies}", b.period(idempotency.Lifetime),
		"{purge_after}", b.period(retention.PurgeAfter),
		"{give_up_after}", b.period(retention.GiveUpAfter),
	)
	return b
}

// Fill puts the facts into one of the book's texts.
func (b book) Fill(text string) string { return b.facts.Replace(text) }

func (c Config) hostName(b book) string {
	name := cmp.Or(c.HostName, c.HostNameArabic)
	if b.Language == shop.Arabic {
		name = cmp.Or(c.HostNameArabic, name)
	}
	if name != "" {
		return isolate(name)
	}
	public, _ := url.Parse(c.PublicURL) // the settings were checked
	return strings.Replace(b.Unnamed, "{domain}", isolate(public.Hostname()), 1)
}

// isolate keeps a name from reordering a sentence that runs the other way.
func isolate(name string) string { return "\u2068" + name + "\u2069" }

// period spells a period in whole days, or else in hours. It rounds up, so that the page never promises too little.
func (b book) period(d time.Duration) string {
	unit, count := b.Days, int(d/day)
	if d%day != 0 {
		unit, count = b.Hours, int((d+time.Hour-1)/time.Hour)
	}
	localizer := i18n.NewLocalizer(i18n.NewBundle(language.MustParse(string(b.Language))))
	return localizer.MustLocalize(&i18n.LocalizeConfig{DefaultMessage: &unit, PluralCount: count})
}
