package shop

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsText reports whether a string can be stored as text, and is short enough.
func IsText(text string, maxRunes int) bool {
	return utf8.RuneCountInString(text) <= maxRunes && utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}

// Label fits a store's or a product's name on one short line.
func Label(name string) string {
	const maxRunes = 80
	name = OneLine(name)
	if utf8.RuneCountInString(name) > maxRunes {
		return string([]rune(name)[:maxRunes]) + "..."
	}
	return name
}

// OneLine drops what cannot be seen, direction marks included, and leaves single plain spaces between words.
func OneLine(text string) string {
	visible := strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, text)
	return strings.Join(strings.Fields(visible), " ")
}
