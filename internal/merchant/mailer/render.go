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
	Table        Table
	Notes        []string // beneath the table
	Footer       string
	Link, Action string
	Detail       string // may be empty
}

// Mail programs drop the attributes of html and body, so the direction is on a div.
var htmlLayout = template.Must(template.New("").Parse(`<!doctype html>
<div lang="{{.Language}}" dir="{{if eq .Language "ar"}}rtl{{else}}ltr{{end}}"
	style="max-width: 560px; margin: auto; font: 16px/1.7 system-ui, Tahoma, sans-serif">
<h1 style="font-size: 20px">{{.Title}}</h1>
{{range .Paragraphs}}<p>{{.}}</p>
{{end -}}
{{if .Table.Rows}}{{$end := "right"}}{{$start := "left"}}{{if eq .Language "ar"}}{{$end = "left"}}{{$start = "right"}}{{end -}}
<table style="width: 100%; border-collapse: collapse; font-size: 15px; line-height: 1.4; text-align: {{$end}}">
<tr style="color: #57534e; font-size: 13px"><td></td><th scope="col" style="padding: 6px">{{.Table.Now}}</th>
{{- with .Table.Before}}<th scope="col">{{.}}</th>{{end}}</tr>
{{range .Table.Rows}}<tr style="border-top: 1px solid #e7e5e4">
<th scope="row" style="padding: 7px 0; font-weight: 400; text-align: {{$start}}">{{.Label}}</th>
<td style="padding: 0 6px; font-weight: 600">{{.Now}}</td>{{if $.Table.Before}}<td style="color: #57534e">{{.Before}}</td>{{end}}</tr>
{{end}}</table>
{{end -}}
{{range .Notes}}<p style="margin: 10px 0; font-size: 14px; line-height: 1.5">{{.}}</p>
{{end -}}
<p><a href="{{.Link}}" style="display: inline-block; padding: 10px 20px; border-radius: 8px;
	background: #0f766e; color: #fff; text-decoration: none">{{.Action}}</a></p>
{{with .Detail}}<p style="color: #57534e; font-size: 14px; white-space: pre-line">{{.}}</p>{{end}}
{{with .Footer}}<p style="color: #57534e; font-size: 13px; line-height: 1.5">{{.}}</p>{{end}}
</div>`))

// Some mail programs draw Unicode's direction isolates as boxes when they are in a subject.
var withoutIsolates = strings.NewReplacer("\u2068", "", "\u2069", "")

func (s Service) render(language shop.Language, p content) providers.Message {
	p.Language = language
	var html strings.Builder
	_ = htmlLayout.Execute(&html, p) // it reads only strings, and writes to memory
	parts := slices.Concat([]string{p.Title}, p.Paragraphs, []string{p.Table.text()}, p.Notes, []string{p.Link, p.Detail, p.Footer})
	text := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	return providers.Message{
		Language: language, StoreName: s.Words.Say(language, "app.name"),
		Subject: withoutIsolates.Replace(p.Title), Text: withoutIsolates.Replace(strings.TrimSpace(text)), HTML: html.String(),
	}
}
