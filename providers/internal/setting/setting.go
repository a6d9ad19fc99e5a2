// Package setting checks the settings of a provider's account.
package setting

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/awda/awda/shop"
)

var errNotASettingLine = shop.NewProblem("not_a_setting_line", "must be one line of at most 1024 bytes")

const maxLineBytes = 1024

// Problems collects what is wrong with a merchant's settings. No problem quotes a value, which may be a secret.
type Problems struct{ found shop.FieldErrors }

// Require notes the problem unless ok.
func (p *Problems) Require(field string, ok bool, problem *shop.Problem) {
	p.found.Require(ok, field, problem)
}

// Line requires one line of text.
func (p *Problems) Line(field, value string) {
	if strings.TrimSpace(value) == "" {
		p.Require(field, false, shop.ErrRequired)
		return
	}
	p.OptionalLine(field, value)
}

// OptionalLine requires one line of text, or none.
func (p *Problems) OptionalLine(field, value string) {
	p.Require(field, IsLine(value), errNotASettingLine)
}

// Err returns the problems as shop.FieldErrors, or nil.
func (p *Problems) Err() error { return p.found.Err() }

// IsLine reports whether the text is short, and cannot break out of a header.
func IsLine(text string) bool {
	return len(text) <= maxLineBytes && !strings.ContainsFunc(text, unicode.IsControl)
}

// IsBaseURL reports whether the text is an http or https URL that a query can follow.
func IsBaseURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https") &&
		!strings.ContainsAny(text, "?#")
}
