package links

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"

	"github.com/awda/awda/shop"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	pageTemplate = template.Must(template.New("page").Parse(pageHTML))
	styleDigest  = sha256.Sum256([]byte(pageCSS))
	pagePolicy   = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleDigest[:]) +
		"'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)

// A notice is what a page tells the shopper, in both languages.
type notice struct {
	icon            string // one that the template draws
	arabic, english wording
}

type wording struct {
	Title, Text string
	Button      string // posts to the page's own address; empty for none
}

type page struct {
	Style         template.CSS
	Icon, Store   string
	First, Second passage
}

type passage struct {
	wording
	Language            shop.Language
	Direction           string
	Privacy, PrivacyURL string
}

// show writes the page. Arabic comes first unless the message was in English.
func (h Handler) show(w http.ResponseWriter, n notice, status int, first shop.Language, storeName string) {
	p := page{
		Style: template.CSS(pageCSS), Icon: n.icon, Store: shop.Label(storeName),
		First: passage{
			wording: n.arabic, Language: shop.Arabic, Direction: "rtl",
			Privacy: "إشعار الخصوصية", PrivacyURL: h.PrivacyURL(shop.Arabic),
		},
		Second: passage{
			wording: n.english, Language: shop.English, Direction: "ltr",
			Privacy: "Privacy notice", PrivacyURL: h.PrivacyURL(shop.English),
		},
	}
	if first == shop.English {
		p.First, p.Second = p.Second, p.First
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", pagePolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = pageTemplate.Execute(w, p) // a failure means that the client has gone
}
