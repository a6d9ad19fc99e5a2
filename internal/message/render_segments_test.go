package message

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSegments(t *testing.T) {
	a, seen := func(n int) string { return strings.Repeat("a", n) }, func(n int) string { return strings.Repeat("س", n) }
	for _, test := range []struct {
		name, text string
		want       SMSSize
	}{
		{"empty", "", SMSSize{GSM7, 0, 0}},
		{"one full", a(160), SMSSize{GSM7, 160, 1}},
		{"one over", a(161), SMSSize{GSM7, 161, 2}},
		{"two full", a(306), SMSSize{GSM7, 306, 2}},
		{"two over", a(307), SMSSize{GSM7, 307, 3}},
		{"accents of the alphabet", "é@£ñΩ\r\n", SMSSize{GSM7, 7, 1}},
		{"the extension table counts twice", "^{}\\[]~|€\f", SMSSize{GSM7, 20, 1}},
		{"an escape tips it over", a(159) + "€", SMSSize{GSM7, 161, 2}},
		{"an escape stays with its character", a(152) + "€" + a(152), SMSSize{GSM7, 306, 3}},

		{"one full in Arabic", seen(70), SMSSize{UCS2, 70, 1}},
		{"one over in Arabic", seen(71), SMSSize{UCS2, 71, 2}},
		{"two full in Arabic", seen(134), SMSSize{UCS2, 134, 2}},
		{"two over in Arabic", seen(135), SMSSize{UCS2, 135, 3}},
		{"one curly quote changes all", a(70) + "’", SMSSize{UCS2, 71, 2}},
		{"a backtick is not in the alphabet", "`€", SMSSize{UCS2, 2, 1}},
		{"an emoji counts twice", "🌸", SMSSize{UCS2, 2, 1}},
		{"an emoji is not divided", seen(66) + "🌸" + seen(66), SMSSize{UCS2, 134, 3}},
		{"a bad byte", "\xff", SMSSize{UCS2, 1, 1}},
	} {
		if got := Segments(test.text); got != test.want {
			t.Errorf("%s: got %+v, want %+v", test.name, got, test.want)
		}
	}
	if got := utf8.RuneCountInString(gsmBasic); got != 127 {
		t.Errorf("the alphabet has %d characters, want all of 128 codes but the escape", got)
	}
}
