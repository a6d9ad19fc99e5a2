// Package words makes English and Arabic comparable, however they were typed.
package words

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/awda/awda/shop"
)

// Fold returns the words of a text in lower case, one space apart. It drops
// punctuation, emoji, diacritics, hamzas and tatweel, and spells ة as ه and ى as ي.
func Fold(text string) string {
	// Decomposing parts a hamza from its seat, and undoes presentation forms.
	return strings.Join(strings.Fields(strings.Map(fold, norm.NFKD.String(shop.LatinDigits(text)))), " ")
}

func fold(r rune) rune {
	switch {
	case r == 'ة':
		return 'ه'
	case r == 'ى', r == 'ی':
		return 'ي'
	case r == 'ـ', r == 'ء', r == '\'', r == '’', r > unicode.MaxASCII && unicode.In(r, unicode.Mark, unicode.Cf):
		return -1
	case unicode.IsLetter(r), unicode.IsDigit(r):
		return unicode.ToLower(r)
	}
	return ' '
}

// Plain returns a text with Latin digits, and without direction marks or the
// space around it.
func Plain(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, shop.LatinDigits(text)))
}

// Clause is the words between two marks of punctuation, as Fold leaves them.
type Clause struct {
	Words    []string
	Question bool
}

// Clauses splits a text at punctuation, emoji and line breaks. A hyphen, an underscore or
// an asterisk only parts two words, unless it is a hyphen with a space on each side.
func Clauses(text string) (clauses []Clause) {
	text = strings.ReplaceAll(norm.NFKC.String(text), " - ", ",")
	for text != "" {
		end := strings.IndexFunc(text, endsClause)
		if end < 0 {
			end = len(text)
		}
		rest := strings.TrimLeftFunc(text[end:], func(r rune) bool { return fold(r) == ' ' })
		if said := strings.Fields(Fold(text[:end])); len(said) > 0 {
			clauses = append(clauses, Clause{Words: said, Question: strings.ContainsAny(text[end:len(text)-len(rest)], "?؟")})
		}
		text = rest
	}
	return clauses
}

func endsClause(r rune) bool {
	return r == '\n' || fold(r) == ' ' && !unicode.IsSpace(r) && !strings.ContainsRune("-_*\"“”«»‘", r)
}
