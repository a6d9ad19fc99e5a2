package policy

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/awda/awda/shop"
)

// Layout is how an email is set out. The zero value means Compact.
type Layout string

// The layouts.
const (
	Compact       Layout = "compact"        // a row for each item, with a small picture
	LargePictures Layout = "large_pictures" // pictures as wide as the email, or two abreast
	PlainLetter   Layout = "plain_letter"   // the text and a link, as a person would write
)

// Lengths are in characters.
const (
	maxPreheaderLength = 200
	maxButtonLength    = 40
	maxBannerLength    = 2000
)

var (
	errNotAReplyAddress = shop.NewProblem("not_a_reply_address", `must be one email address in Latin letters, such as "care@example.com"`)
	errNotABanner       = shop.NewProblem("not_a_banner", `must be a picture's address, such as "https://example.com/banner.jpg"`)
	errBannerInLetter   = shop.NewProblem("banner_in_letter", "must be left out of a plain letter, which has no pictures")
	errLinkOutsideText  = shop.NewProblem1[string]("link_outside_text", "has $placeholder, which works only in the text")
)

func (p *problems) checkEmail(at path, m Message) {
	p.checkEmailDesign(at, m)
	subject, text := at.field("subject"), at.field("text")
	hasSubject := p.checkLocalized(subject, m.Subject, func(at path, line string) { p.checkLine(at, line, maxSubjectLength) })
	hasText := p.checkLocalized(text, m.Text, func(at path, body string) { p.checkText(at, body, maxEmailLength) })
	if !hasSubject || !hasText {
		return
	}
	for _, language := range languages() {
		switch name := string(language); {
		case m.Subject.In(language) == "" && m.Text.In(language) != "":
			p.add(subject.field(name), errRequiredByText)
		case m.Subject.In(language) != "" && m.Text.In(language) == "":
			p.add(text.field(name), errRequiredBySubject)
		}
	}
}

func (p *problems) checkEmailDesign(at path, m Message) {
	if layouts := []Layout{Compact, LargePictures, PlainLetter}; m.Layout != "" && !slices.Contains(layouts, m.Layout) {
		p.add(at.field("layout"), shop.ErrNotOneOf(fmt.Sprintf("%q", layouts)))
	}
	for _, field := range m.Preheader.textFields(at.field("preheader")) {
		p.checkCaption(field, maxPreheaderLength)
	}
	for _, field := range m.Button.textFields(at.field("button")) {
		p.checkCaption(field, maxButtonLength)
	}
	for _, field := range m.Banner.textFields(at.field("banner")) {
		p.checkBanner(field.at, field.text)
	}
	if m.Layout == PlainLetter {
		// Spam filters score a picture with as few words as a letter has.
		couponed := m.WithCoupon.Banner.textFields(at.field("with_coupon").field("banner"))
		for _, field := range append(m.Banner.textFields(at.field("banner")), couponed...) {
			p.add(field.at, errBannerInLetter)
		}
	}
}

// checkCaption checks a line in which a link could not be clicked.
func (p *problems) checkCaption(field textField, maxLength int) {
	for _, link := range []string{cartLink, paymentLink, unsubscribeLink} {
		if strings.Contains(field.text, link) {
			p.add(field.at, errLinkOutsideText(link))
			return
		}
	}
	p.checkLine(field.at, field.text, maxLength)
}

// checkBanner requires https, since mail readers block other pictures or warn of them. Awda never fetches a banner.
func (p *problems) checkBanner(at path, banner string) {
	address, err := url.Parse(banner)
	switch {
	case utf8.RuneCountInString(banner) > maxBannerLength:
		p.add(at, shop.ErrTooLong(maxBannerLength))
	case err != nil || address.Scheme != "https" || address.Hostname() == "" || address.User != nil || strings.ContainsAny(banner, "{}"):
		p.add(at, errNotABanner)
	}
}

// checkReplyTo requires one bare address that any mail server can carry, since a provider refuses every message otherwise.
func (p *problems) checkReplyTo(at path, address shop.Address) {
	if address == "" {
		return
	}
	parsed, err := shop.ParseEmail(string(address))
	isLatin := !strings.ContainsFunc(string(address), func(r rune) bool { return r > unicode.MaxASCII })
	if err != nil || !isLatin || !strings.EqualFold(string(parsed), string(address)) {
		p.add(at, errNotAReplyAddress)
	}
}
