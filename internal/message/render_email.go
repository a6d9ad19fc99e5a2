package message

import (
	_ "embed"
	"html/template"
	"net/url"
	"strings"

	"github.com/awda/awda/shop"
)

// maxListedItems keeps the button within a scroll or two of the top.
const maxListedItems = 5

var (
	//go:embed render_email.html
	emailSource   string
	emailTemplate = template.Must(template.New("email").Parse(emailSource))
)

// email is what the template shows.
type email struct {
	Language shop.Language
	Say      phrases
	Colors   palette

	Subject, StoreName, LogoURL, CartURL string
	Prose                                prose
	Cart                                 listing
	Coupon                               voucher
}

// listing is the part of a cart that has names.
type listing struct {
	Items     []listedItem
	HasImages bool
	Others    int // the quantity that is not listed
	Total     string
}

type listedItem struct {
	Name, ImageURL, Total string
	Quantity              int
}

type voucher struct{ Offer, Code, Expiry string }

// emailText is the merchant's text, which gains a way to unsubscribe if it has none.
func (r rendering) emailText() string {
	text := r.text()
	if !strings.Contains(text, unsubscribePlaceholder) {
		text = strings.TrimSpace(text) + "\n\n" + phrasesIn(r.language).Unsubscribe + ":\n" + unsubscribePlaceholder
	}
	return r.values.Fill(text)
}

func (r rendering) emailHTML() string {
	e := email{
		Language: r.language, Say: phrasesIn(r.language), Colors: paletteOf(r.Store.Color),
		Subject: r.subject(), StoreName: shop.Label(r.Store.Name), LogoURL: imageURL(r.Store.LogoURL), CartURL: r.Links.Cart,
		Prose: r.prose(), Cart: r.listing(),
	}
	if r.Coupon.Code != "" {
		e.Coupon = voucher{Offer: r.offer(), Code: r.Coupon.Code, Expiry: r.values.CouponExpiry}
	}
	var html strings.Builder
	_ = emailTemplate.Execute(&html, e) // only a fault in the template could fail, whatever the data
	return html.String()
}

func (r rendering) subject() string { return r.values.Fill(r.Wording.Subject.In(r.language)) }

func (r rendering) listing() listing {
	l := listing{Total: FormatMoney(r.Cart.Total, r.language)}
	for _, item := range r.items {
		if item.Name == "" || len(l.Items) == maxListedItems {
			l.Others += item.Quantity
			continue
		}
		image := imageURL(r.Products[item.Product].ImageURL)
		l.HasImages = l.HasImages || image != ""
		l.Items = append(l.Items, listedItem{
			Name: item.Name, ImageURL: image, Total: FormatMoney(item.Total, r.language), Quantity: item.Quantity,
		})
	}
	return l
}

// imageURL returns "" for an address that a mail reader would show as a broken picture.
func imageURL(text string) string {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return ""
	}
	return text
}
