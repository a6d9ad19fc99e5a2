package view

import (
	"regexp"
	"strings"
)

const dots = "•••"

// A dead letter is often not valid JSON, so these patterns work on its text.
var (
	secretValue = regexp.MustCompile(`(?i)((?:token|secret|password)\w*[\\"'\s]*[:=][\\"'\s]*)[^\\"'&\s,}]+`)
	// jsonPiece matches a string (with its colon if it is a key, and even if it is unclosed), or else a bare word or
	// number.
	jsonPiece = regexp.MustCompile(`"(?:[^"\\]|\\.)*(?:"(?:\s*:)?|\\?$)|[^\s{}\[\],:"]+`)
	// A viewer sees a value only if its key is known to identify nobody, and the value is short and plain.
	impersonalKey   = regexp.MustCompile(`^"(event|type|kind|status|slug|id|cart_id|merchant|total|amount|currency|quantity|\w+_at|date)"`)
	impersonalValue = regexp.MustCompile(`^"?[\w .:+-]{0,48}"?$`)
	plainKey        = regexp.MustCompile(`^"[a-zA-Z_]\w*"\s*:$`)
)

func maskBody(body string, seesAddresses bool) string {
	body = strings.ToValidUTF8(secretValue.ReplaceAllString(body, "${1}"+dots), "\uFFFD")
	if seesAddresses {
		return body
	}
	var key string
	return jsonPiece.ReplaceAllStringFunc(body, func(piece string) string {
		before := key
		key = ""
		switch {
		case plainKey.MatchString(piece):
			key = piece
			return piece
		case impersonalKey.MatchString(before) && impersonalValue.MatchString(piece):
			return piece
		default:
			return dots
		}
	})
}
