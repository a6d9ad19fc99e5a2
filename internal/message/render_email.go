package message

import (
	"cmp"
	"embed"
	"html/template"
	"net/url"
	"strings"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

var (
	//go:embed render_email*.html
	emailSources   embed.FS
	emailTemplates = template.Must(template.ParseFS(emailSources, "*.html"))
)

// email is what the templates show.
type email struct {
	Language shop.Language
	Say      phrases
	Colors   palette
	IsLetter bool

	Subject, Preheader, StoreName, Button string
	LogoURL, BannerURL, CartURL           string
	Prose                                 prose
	Cart                                  listing
	Coupon                                voucher
}

// emailText is the merchant's text, which gains the coupon's terms and a way to unsubscribe if it lacks them.
func (r rendering) emailText() string {
	text := r.text()
	if len(r.couponTerms(r.language)) > 0 && !strings.Contains(text, termsPlaceholder) {
		text = beforeFooter(text, termsPlaceholder)
	}
	if !strings.Contains(text, unsubscribePlaceholder) {
		text = strings.TrimSpace(text) + "\n\n" + phrasesIn(r.language).Unsubscribe + ":\n" + unsubscribePlaceholder
	}
	var plain strings.Builder
	for _, part := range r.spans(text, span{Text: r.Links.Cart}, span{Text: r.Links.Unsubscribe}) {
		plain.WriteString(part.Text)
	}
	return plain.String()
}

func (r rendering) emailHTML() string {
	wording, say := r.Wording, r.phrases()
	e := email{
		Language: r.language, Say: say, Colors: paletteOf(r.Store.Color), IsLetter: wording.Layout == policy.PlainLetter,
		Subject: r.subject(), Preheader: r.preheader(), StoreName: shop.Label(r.Store.Name),
		Button:  cmp.Or(r.values.Fill(wording.Button.In(r.language)), say.Button),
		LogoURL: imageURL(r.Store.LogoURL), BannerURL: imageURL(wording.Banner.In(wording.Banner.Choose(r.language))), CartURL: r.Links.Cart,
		Prose: r.prose(), Cart: r.listing(), Coupon: r.voucher(),
	}
	var html strings.Builder
	_ = emailTemplates.ExecuteTemplate(&html, "render_email.html", e) // only a fault in the template could fail, whatever the data
	return html.String()
}

func (r rendering) subject() string { return r.values.Fill(r.Wording.Subject.In(r.language)) }

func (r rendering) preheader() string { return r.values.Fill(r.Wording.Preheader.In(r.language)) }

// imageURL returns "" for an address that a mail reader would show as a broken picture.
func imageURL(text string) string {
	if !isWebAddress(text) {
		return ""
	}
	return text
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}
