package public

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

var installation = Config{PublicURL: "https://awda.example:8443"}

func TestPeriodsAreSpelledInEachLanguage(t *testing.T) {
	arabic, english := installation.book(shop.Arabic), installation.book(shop.English)
	for period, want := range map[time.Duration][]string{
		day:                         {"يوم واحد", "1 day"},
		2 * day:                     {"يومين", "2 days"},
		7 * day:                     {"7 أيام", "7 days"},
		397 * day:                   {"397 يومًا", "397 days"},
		400 * day:                   {"400 يوم", "400 days"},
		100 * time.Hour:             {"100 ساعة", "100 hours"},
		103*time.Hour + time.Minute: {"104 ساعات", "104 hours"},
	} {
		assert.Equal(t, period.String(), []string{arabic.period(period), english.period(period)}, want)
	}
}

func TestHostIsNamedByWhatIsSet(t *testing.T) {
	for _, c := range []struct{ name, arabicName, inArabic, inEnglish string }{
		{"Nakhla", "نخلة", isolate("نخلة"), isolate("Nakhla")},
		{"Nakhla", "", isolate("Nakhla"), isolate("Nakhla")},
		{"", "نخلة", isolate("نخلة"), isolate("نخلة")},
		{"", "", "الجهة المشغّلة لموقع " + isolate("awda.example"), "the operator of " + isolate("awda.example")},
	} {
		config := installation
		config.HostName, config.HostNameArabic = c.name, c.arabicName
		assert.Equal(t, "in Arabic", config.book(shop.Arabic).Fill("{host}"), c.inArabic)
		assert.Equal(t, "in English", config.book(shop.English).Fill("{host}"), c.inEnglish)
	}
}

// outline lists, for each text of a page, its place and the facts that it states.
func outline(t *testing.T, b book, route string) (lines []string) {
	placeholder := regexp.MustCompile(`\{\w+\}`)
	add := func(place string, texts ...string) {
		for _, text := range texts {
			if strings.ContainsAny(text, "0123456789٠١٢٣٤٥٦٧٨٩") || strings.ContainsAny(b.Fill(text), "{}") {
				t.Errorf("%q has a figure of its own, or an unknown placeholder", text)
			}
			lines = append(lines, fmt.Sprint(place, text != "", slices.Sorted(slices.Values(placeholder.FindAllString(text, -1)))))
		}
	}
	add("page", b.RunBy, b.Contact, b.WriteTo, b.NoSupport, b.Pages[route].Title, b.Pages[route].Lead)
	for _, s := range b.Pages[route].Sections {
		add("section", s.Title, s.Afterword)
		add("paragraph", s.Paragraphs...)
		add("point", s.Points...)
		for _, row := range s.Kept {
			add("kept", row.What, row.Until)
		}
		for _, q := range s.Questions {
			add("question", q.Asks, q.Answer)
		}
	}
	return lines
}

func TestBothLanguagesStateTheSameFacts(t *testing.T) {
	for _, route := range []string{PrivacyRoute, QuestionsRoute} {
		assert.Equal(t, route, outline(t, installation.book(shop.Arabic), route), outline(t, installation.book(shop.English), route))
	}
	for _, file := range []string{"texts.ar.toml", "texts.en.toml"} {
		read, err := toml.DecodeFS(textFiles, file, new(book))
		assert.NoError(t, err)
		assert.Equal(t, "the texts of "+file+" that no page shows", len(read.Undecoded()), 0)
	}
}
