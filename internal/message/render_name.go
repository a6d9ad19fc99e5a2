package message

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/awda/awda/shop"
)

const maxFirstNameLength = 30 // characters

var (
	// A name is words of letters. Nothing else is let through, so it cannot hold
	// a link, a domain, a number to call, markup or a placeholder.
	plainName = regexp.MustCompile(`^\p{L}[\p{L}\p{M}]*(['’ -]\p{L}[\p{L}\p{M}]*)*$`)

	honorific = regexp.MustCompile(`^(?i:(mr|mrs|ms|dr|eng)[. ]|[أادم] ?[./]) ?`)

	// The first word, with those that make one name with it: عبد الله, أبو فهد, نور الدين.
	leadingName = regexp.MustCompile(`^(?i:(عبد|[أا]بو|[أا]م|abd|abdul|abdel|abu|abo|umm?|al|el) )*[^ ]+` +
		`( (?i:الدين|الله|الرحمن|ال[إا]سلام|allah|[ae]l[ -]?din)( |$))?`)
)

// firstName returns what to greet a shopper by, or "" if the name will not do.
// The shopper typed it, and it may reach someone else's phone in the store's name.
func firstName(name string) string {
	name = shop.OneLine(strings.Map(blankOrnament, name))
	name = strings.TrimSpace(leadingName.FindString(honorific.ReplaceAllString(name, "")))
	if utf8.RuneCountInString(name) > maxFirstNameLength || !plainName.MatchString(name) {
		return ""
	}
	return name
}

// blankOrnament turns the emoji and commas that people put around a name into spaces.
func blankOrnament(r rune) rune {
	if unicode.In(r, unicode.So, unicode.Sk) || r == ',' || r == '،' {
		return ' '
	}
	return r
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }
