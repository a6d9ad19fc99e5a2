package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"text/template"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"github.com/awda/awda/internal/web/public"
	"github.com/awda/awda/shop"
)

const (
	sheetName = "listing.md"
	noURL     = "https://YOUR-DOMAIN"

	leastScreenshots = 3
	benefitCount     = 3
)

var (
	//go:embed listing.toml
	listingTOML string
	//go:embed sheet.tmpl
	sheetSource string

	sheetTemplate = template.Must(template.New("").Parse(sheetSource))
	languages     = []shop.Language{shop.Arabic, shop.English}
)

// length is how many characters a text may have.
type length struct{ least, most int }

// Salla states no limit for a description or a caption. Theirs only keep the texts readable.
var (
	nameLength         = length{1, 30}
	shortLength        = length{50, 200}
	descriptionLength  = length{1, 2000}
	captionLength      = length{1, 100}
	benefitLength      = length{1, 255}
	instructionsLength = length{30, 1000}
)

// host holds those of the installation's settings that the listing repeats. Either may be empty.
type host struct {
	PublicURL    string `env:"AWDA_PUBLIC_URL" placeholder:"URL" help:"Where Awda is served."`
	SupportEmail string `env:"AWDA_SUPPORT_EMAIL" placeholder:"ADDRESS" help:"The address for merchants' questions."`
}

// text is one text in each language.
type text map[shop.Language]string

type listing struct {
	host
	Name, Short, Description, Instructions text
	Banner                                 illustrated
	Screenshots, Benefits                  []illustrated
}

// illustrated is a view of the console, with the words that go with it.
type illustrated struct {
	view
	Name        string // of its file
	Title, Text text
}

func loadListing(h host) (l listing, err error) {
	if _, err := toml.Decode(listingTOML, &l); err != nil {
		return listing{}, fmt.Errorf("listing.toml: %w", err)
	}
	l.host = h
	return l, l.check()
}

// check names every text that is outside its limits.
func (l listing) check() error {
	problems := []error{
		nameLength.check("the name", l.Name), shortLength.check("the short description", l.Short),
		descriptionLength.check("the description", l.Description), instructionsLength.check("the reviewer's instructions", l.Instructions),
		captionLength.check("the banner's line", l.Banner.Text),
	}
	if len(l.Screenshots) < leastScreenshots || len(l.Benefits) != benefitCount {
		problems = append(problems, fmt.Errorf("there must be %d screenshots or more, and %d benefits", leastScreenshots, benefitCount))
	}
	for _, s := range l.Screenshots {
		problems = append(problems, captionLength.check("the caption of "+s.Name, s.Text))
	}
	for _, b := range l.Benefits {
		problems = append(problems, nameLength.check("the title of "+b.Name, b.Title), benefitLength.check("the text of "+b.Name, b.Text))
	}
	return errors.Join(problems...)
}

func (limit length) check(what string, t text) (err error) {
	for _, language := range languages {
		if n := utf8.RuneCountInString(t[language]); n < limit.least || n > limit.most {
			err = errors.Join(err, fmt.Errorf("%s (%s) has %d characters, and must have %d to %d", what, language, n, limit.least, limit.most))
		}
	}
	return err
}

// sheet returns the page from which the host copies into the portal.
func (l listing) sheet() ([]byte, error) {
	var page bytes.Buffer
	err := sheetTemplate.Execute(&page, l)
	return page.Bytes(), err
}

func (h host) url(path string) string {
	return strings.TrimRight(cmp.Or(h.PublicURL, noURL), "/") + path
}

func (h host) PrivacyURL() string   { return h.url(public.PrivacyRoute) }
func (h host) QuestionsURL() string { return h.url(public.QuestionsRoute) }
func (h host) SignInURL() string    { return h.url("/sign-in") }

// Missing lists what the portal asks for and this program cannot make.
func (h host) Missing() (missing []string) {
	if h.PublicURL == "" {
		missing = append(missing, "Your domain in place of "+noURL+", or set AWDA_PUBLIC_URL and run this again")
	}
	if h.SupportEmail == "" {
		missing = append(missing, "A support address, or set AWDA_SUPPORT_EMAIL and run this again")
	}
	return append(missing,
		"A verified partner's account",
		"The URL of a video that shows the app",
		"The categories, the countries and your prices",
		"The addresses at which Salla writes to you about the review",
		"The reviewer's password, which is an API key of your demo store (docs/operations/listing.md)",
	)
}
