package shop

import (
	"strings"
	"unicode/utf8"
)

// IsText reports whether a string can be stored as text, and is short enough.
func IsText(text string, maxRunes int) bool {
	return utf8.RuneCountInString(text) <= maxRunes && utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}
