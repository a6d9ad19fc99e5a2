package mailer

import (
	"html/template"
	"slices"
	"strings"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// content is what an email says.
type content struct {
	Language     shop.Language
	Title        string
	Paragraphs   []string
	Link, Action string
	Detail       string // in English; may be empty
}

// Mail programs drop the attributes of html and body, so the direction is on a div.
var htmlLayout = template.Must(template.New("").Parse(`<!doctype html>
<div lang="{{.Language}}" dir="{{if eq .Language "ar"}}rtl{{else}}ltr{{end}}"
	style="max-width: 560px; margin: auto; font: 16px/1.7 system-ui, Tahoma, sans-serif">
<h1 style="font-size: 20px">{{.Title}}</h1>
{{range .Paragraphs}}<p>{{.}}</p>
{{end -}}
<p><a href="{{.Link}}" style="display: inline-block; padding: 10px 20px; border-radius: 8px;
	background: #0f766e; color: #fff; text-decoration: none">{{.Action}}</a></p>
{{with .Detail}}<p lang="en" dir="ltr" style="color: #57534e; font-size: 14px; white-space: pre-line">{{.}}</p>{{end}}
</div>`))

// Some mail programs draw Unicode's direction isolates as boxes when they are in a subject.
var withoutIsolates = strings.NewReplacer("\u2068", "", "\u2069", "")

func (s Service) render(language shop.Language, p content) providers.Message {
	p.Language = language
	var html strings.Builder
	_ = htmlLayout.Execute(&html, p) // it reads only strings, and writes to memory
	text := strings.Join(slices.Concat([]string{p.Title}, p.Paragraphs, []string{p.Link, p.Detail}), "\n\n")
	return providers.Message{
		Language: language, StoreName: s.Words.Say(language, "app.name"),
		Subject: withoutIsolates.Replace(p.Title), Text: withoutIsolates.Replace(strings.TrimSpace(text)), HTML: html.String(),
	}
}
