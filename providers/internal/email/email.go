// Package email holds what the providers of email share: addresses and headers.
package email

import (
	"net/mail"
	"strings"
	"unicode"

	"github.com/awda/awda/providers/internal/setting"
	"github.com/awda/awda/shop"
)

var errNotAFromAddress = shop.NewProblem1[string]("not_a_from_address", "must be one email address in Latin letters, such as $example")

// MaxHeaderRunes is short enough that even a header of one unbroken word fits SMTP's limit of 1,000 bytes to a line.
const MaxHeaderRunes = 400

// From reads the "from" setting: an address, with or without a display name.
func From(problems *setting.Problems, text string) mail.Address {
	from, err := mail.ParseAddress(text)
	if err != nil || !setting.IsLine(text) || !IsAddress(from.Address) || !IsASCII(from.Address) {
		problems.Require("from", false, errNotAFromAddress("Store <hello@example.com>"))
		return mail.Address{}
	}
	return *from
}

// IsAddress reports whether the text is one bare address.
func IsAddress(text string) bool {
	normal, err := shop.ParseEmail(text)
	return err == nil && strings.EqualFold(string(normal), text)
}

// CanReplyTo reports whether an address may stand in Reply-To, which is optional.
func CanReplyTo(address shop.Address) bool {
	return address == "" || IsAddress(string(address)) && IsASCII(string(address))
}

// IsASCII reports whether the text can travel without SMTPUTF8.
func IsASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// OneLine makes any text fit to be a header's value.
func OneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	return string(line[:min(len(line), MaxHeaderRunes)])
}

// FitsBrackets reports whether the text can stand as it is between < and > in a header.
func FitsBrackets(text string) bool {
	return !strings.ContainsAny(text, "<> ") && !strings.ContainsFunc(text, unicode.IsControl)
}
