// Package public serves the pages that anyone may read: the privacy notice, and the questions and answers.
//
// Their texts state no period and name no provider. Those are filled in from the settings and from the constants that the
// deleting code itself uses, so the pages cannot fall behind a change of either.
package public

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/awda/awda/shop"
)

// The pages' routes.
const (
	PrivacyRoute   = "/privacy"
	QuestionsRoute = "/faq"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{"path": Path}).Parse(pageHTML))
	styleDigest  = sha256.Sum256([]byte(pageCSS))
	pagePolicy   = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleDigest[:]) +
		"'; form-action 'none'; frame-ancestors 'none'; base-uri 'none'"
)

// Config is what the pages say of one installation.
type Config struct {
	PublicURL                string
	HostName, HostNameArabic string       // either stands in for the other, and the public URL's domain for both
	Support                  shop.Address // may be empty
	KeepEvents, KeepCarts    time.Duration
	Providers                []string // the names of those that a store can connect
}

// Path returns the path and query of a page in a language.
func Path(route string, language shop.Language) string { return route + "?lang=" + string(language) }

// Mount adds the pages to a router. They are in Arabic unless the query asks for English, and need no database.
func Mount(router chi.Router, config Config) {
	books := sync.OnceValues(func() (arabic, english book) { return config.book(shop.Arabic), config.book(shop.English) })
	for _, route := range []string{PrivacyRoute, QuestionsRoute} {
		serve := func(w http.ResponseWriter, r *http.Request) {
			arabic, english := books()
			p := page{Route: route, Support: config.Support, Style: template.CSS(pageCSS), book: arabic, Other: english}
			if shop.Language(r.URL.Query().Get("lang")) == shop.English {
				p.book, p.Other = english, arabic
			}
			p.show(w)
		}
		router.Get(route, serve)
		router.Head(route, serve)
	}
}

type page struct {
	book
	Other   book
	Route   string
	Support shop.Address
	Style   template.CSS
}

func (p page) show(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", pagePolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "public, max-age=60")
	_ = pageTemplate.Execute(w, p) // a failure means that the client has gone
}
