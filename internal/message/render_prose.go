package message

import (
	"regexp"
	"slices"
	"strings"
)

// The placeholders that become links.
const (
	cartPlaceholder        = "{{cart_link}}"
	paymentPlaceholder     = "{{payment_link}}"
	unsubscribePlaceholder = "{{unsubscribe_link}}"
)

const termsPlaceholder = "{{coupon_terms}}"

// prose is the merchant's text, laid out around the cart and its button.
type prose struct {
	Before, After []paragraph
	Footer        paragraph // always has the link to unsubscribe
}

type (
	paragraph []line
	line      []span
)

var (
	blankLines   = regexp.MustCompile(`\n\s*\n`)
	loneCartLink = regexp.MustCompile(`(?m)^[ \t]*` + regexp.QuoteMeta(cartPlaceholder) + `[ \t]*$`)
)

// prose lays the merchant's text out. The cart goes where its link has a line to itself, or else after the text. The
// text is divided before its placeholders are filled, so that no value can change the layout.
func (r rendering) prose() prose {
	body, footer := cutFooter(strings.ReplaceAll(r.text(), "\r\n", "\n"))
	before, after := body, ""
	if at := loneCartLink.FindStringIndex(body); at != nil {
		before, after = body[:at[0]], body[at[1]:]
	}
	return prose{Before: r.paragraphs(before), After: r.paragraphs(after), Footer: r.paragraph(footer)}
}

// cutFooter splits off the last paragraph as the footer, if it has the unsubscribe link and not the cart's.
func cutFooter(text string) (body, footer string) {
	parts := splitParagraphs(text)
	if last := len(parts) - 1; last > 0 && strings.Contains(parts[last], unsubscribePlaceholder) &&
		!strings.Contains(parts[last], cartPlaceholder) {
		return strings.Join(parts[:last], "\n\n"), parts[last]
	}
	return text, unsubscribePlaceholder
}

// beforeFooter adds a paragraph to a text: above its footer if it has one, and otherwise at its end.
func beforeFooter(text, added string) string {
	body, footer := cutFooter(text)
	if body == text {
		return strings.TrimSpace(text) + "\n\n" + added
	}
	return body + "\n\n" + added + "\n\n" + footer
}

func splitParagraphs(text string) []string {
	return slices.DeleteFunc(blankLines.Split(strings.TrimSpace(text), -1), func(part string) bool { return part == "" })
}

func (r rendering) paragraphs(text string) (all []paragraph) {
	for _, part := range splitParagraphs(text) {
		all = append(all, r.paragraph(part))
	}
	return all
}

func (r rendering) paragraph(text string) (lines paragraph) {
	for part := range strings.SplitSeq(text, "\n") {
		lines = append(lines, r.line(part))
	}
	return lines
}

// line shows each of our two links as words.
func (r rendering) line(text string) line {
	say := r.phrases()
	return r.spans(text, span{Text: say.CartLink, URL: r.Links.Cart}, span{Text: say.Unsubscribe, URL: r.Links.Unsubscribe})
}
