package message

import (
	"net/url"
	"regexp"
	"strings"

	"mvdan.cc/xurls/v2"
)

var (
	awdasLink      = regexp.MustCompile(regexp.QuoteMeta(cartPlaceholder) + "|" + regexp.QuoteMeta(unsubscribePlaceholder))
	anyPlaceholder = regexp.MustCompile(`\{\{\w+\}\}`)

	merchantsLink, _ = xurls.StrictMatchingScheme(`\bhttps?://|\bwww\.`) // the expression is valid
)

// span is a run of words, or one link.
type span struct {
	Text, URL string
	IsAddress bool // the text spells the link out, so it reads left to right
}

// spans fills a text in and divides it into words and links. It looks for links before it fills the placeholders, so
// only what the merchant wrote can become one, and never a product's or a shopper's name.
func (r rendering) spans(text string, cart, unsubscribe span) []span {
	return divide(text, awdasLink, r.merchantsSpans, func(placeholder string) span {
		if placeholder == cartPlaceholder {
			return cart
		}
		return unsubscribe
	})
}

func (r rendering) merchantsSpans(text string) []span {
	return divide(text, merchantsLink, func(words string) []span { return []span{{Text: r.values.Fill(words)}} }, r.link)
}

// link makes a link of an address that the merchant wrote. A placeholder may fill a part of its path or query. An address
// with one in its host does not parse, and stays text, so no value can choose the site.
func (r rendering) link(written string) span {
	scheme := ""
	if strings.HasPrefix(strings.ToLower(written), "www.") {
		scheme = "https://"
	}
	if !isWebAddress(scheme + written) {
		return span{Text: r.values.Fill(written)}
	}
	filled := anyPlaceholder.ReplaceAllStringFunc(written, func(placeholder string) string {
		return strings.ReplaceAll(url.QueryEscape(r.values.Fill(placeholder)), "+", "%20") // a path has no + for a space
	})
	return span{Text: filled, URL: scheme + filled, IsAddress: true}
}

// divide makes spans of a text, in order: one of each match of a pattern, and any number of what lies between.
func divide(text string, pattern *regexp.Regexp, between func(string) []span, match func(string) span) (spans []span) {
	from := 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		spans = append(append(spans, between(text[from:at[0]])...), match(text[at[0]:at[1]]))
		from = at[1]
	}
	return append(spans, between(text[from:])...)
}
