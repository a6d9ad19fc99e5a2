package message

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Lengths in characters.
const (
	maxFirstNameLength = 30
	maxLabelLength     = 80
)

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
	name = oneLine(strings.Map(blankOrnament, name))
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

// label fits a store's or a product's name on one short line.
func label(name string) string {
	name = oneLine(name)
	if utf8.RuneCountInString(name) > maxLabelLength {
		return string([]rune(name)[:maxLabelLength]) + "..."
	}
	return name
}

// oneLine drops what cannot be seen, direction marks included, and leaves single
// plain spaces between words.
func oneLine(text string) string { return singleSpaced(strings.Map(dropInvisible, text)) }

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

func dropInvisible(r rune) rune {
	if !unicode.IsSpace(r) && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
		return -1
	}
	return r
}
