package salla

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const (
	maxIDBytes   = 64
	maxCodeRunes = 64
	maxNameRunes = 200
	maxURLBytes  = 2048
)

// isEmpty reports whether v is absent, or one of Salla's five ways to say nothing.
func isEmpty(v gjson.Result) bool {
	switch v.Type {
	case gjson.Null:
		return true
	case gjson.String:
		return v.Str == "" || v.Str == "null"
	case gjson.JSON:
		return strings.Trim(v.Raw, "[]{} \t\r\n") == ""
	default:
		return false
	}
}

// first returns the first of the object's fields that is not empty.
func first(object gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if v := object.Get(path); !isEmpty(v) {
			return v
		}
	}
	return gjson.Result{}
}

// scalar returns a string's text or a number's own digits, and "" for anything else.
func scalar(v gjson.Result) string {
	switch {
	case v.Type == gjson.Number:
		return v.Raw
	case v.Type == gjson.String && !isEmpty(v):
		return v.Str
	default:
		return ""
	}
}

// readID returns "" for no id, and false for something that is not an id.
func readID[ID ~string](v gjson.Result) (ID, bool) {
	text := scalar(v)
	switch {
	case isEmpty(v), text == "0": // as an id, 0 would make all guests one person
		return "", true
	case !isPlainID(text), v.Type == gjson.Number && strings.ContainsFunc(text, notDigit):
		return "", false
	default:
		return ID(strings.Clone(text)), true // a copy, so that an id does not keep its whole body alive
	}
}

// readIDs reads a list of ids, or of objects that have one. It returns nil unless it can read them all, since a list that
// lacks one could let an excluded cart through.
func readIDs[ID ~string](v gjson.Result) []ID {
	if !v.Exists() || !v.IsArray() && !isEmpty(v) {
		return nil
	}
	ids := []ID{}
	if isEmpty(v) {
		return ids
	}
	for _, entry := range v.Array() {
		if entry.IsObject() {
			entry = entry.Get("id")
		}
		id, _ := readID[ID](entry)
		if id == "" {
			return nil
		}
		ids = append(ids, id)
	}
	return ids
}

func requireID[ID ~string](object gjson.Result, field string) (ID, error) {
	id, _ := readID[ID](object.Get(field))
	if id == "" {
		return "", unreadableError(field)
	}
	return id, nil
}

func isPlainID(text string) bool {
	return text != "" && len(text) <= maxIDBytes && !strings.ContainsFunc(text, func(r rune) bool {
		return notDigit(r) && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && r != '_' && r != '-'
	})
}

func notDigit(r rune) bool { return r < '0' || r > '9' }

func readCode(v gjson.Result) string { return cleanText(scalar(v), maxCodeRunes) }
func readName(v gjson.Result) string { return cleanText(scalar(v), maxNameRunes) }

// cleanText makes text fit to store: one bounded line of valid UTF-8, without NUL.
func cleanText(text string, maxRunes int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.Join(words, " "))
	return strings.TrimSpace(string(runes[:min(len(runes), maxRunes)]))
}

// readURL returns an absolute http(s) URL unchanged, and "" for anything else.
func readURL(v gjson.Result) string {
	text := scalar(v)
	if len(text) > maxURLBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return ""
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return ""
	}
	return text
}

// readMoney reads {amount, currency}, or a bare amount of the given currency.
// It returns the zero Money for anything else.
func readMoney(v gjson.Result, currency string) shop.Money {
	if v.IsObject() {
		v, currency = v.Get("amount"), cmp.Or(scalar(v.Get("currency")), currency)
	}
	money, err := shop.NewMoney(scalar(v), strings.ToUpper(currency))
	if err != nil {
		return shop.Money{}
	}
	return money
}

// Salla writes booleans as themselves, as strings and as digits. A value may be neither.
func isTrue(v gjson.Result) bool  { return v.String() == "true" || v.String() == "1" }
func isFalse(v gjson.Result) bool { return v.String() == "false" || v.String() == "0" }
