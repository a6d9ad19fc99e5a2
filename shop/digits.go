package shop

import "strings"

// LatinDigits writes Arabic and Persian digits, and the Arabic decimal mark, as Latin ones.
func LatinDigits(text string) string {
	return strings.Map(func(r rune) rune {
		for _, zero := range [...]rune{'٠', '۰'} {
			if zero <= r && r <= zero+9 {
				return '0' + r - zero
			}
		}
		if r == '٫' {
			return '.'
		}
		return r
	}, text)
}
