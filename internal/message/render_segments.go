package message

import (
	"strings"
	"unicode/utf16"
)

// Encoding is the alphabet in which an SMS travels.
type Encoding string

// The encodings. One character outside GSM-7 makes a whole text UCS-2.
const (
	GSM7 Encoding = "gsm7"
	UCS2 Encoding = "ucs2"
)

// The default alphabet of 3GPP TS 23.038, and its extension table, whose
// characters each follow an escape.
const (
	gsmBasic = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?" +
		"¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
	gsmExtension = "\f^{}\\[~]|€"
)

// SMSSize is what a text takes to send.
type SMSSize struct {
	Encoding Encoding `json:"encoding" enum:"gsm7,ucs2"`
	Units    int      `json:"units" doc:"Septets in GSM-7, and UTF-16 units in UCS-2."`
	Segments int      `json:"segments" doc:"Each is billed as one SMS."`
}

// Segments measures a text as an SMS.
func Segments(text string) SMSSize {
	if strings.ContainsFunc(text, func(r rune) bool { return septets(r) == 0 }) {
		return packing{encoding: UCS2, alone: 70, joined: 67, width: utf16.RuneLen}.measure(text)
	}
	return packing{encoding: GSM7, alone: 160, joined: 153, width: septets}.measure(text)
}

// packing says how many units a segment holds, alone and behind the header that joins several.
type packing struct {
	encoding      Encoding
	alone, joined int
	width         func(rune) int
}

// measure never divides a character between segments, so one may be left a unit short.
func (p packing) measure(text string) SMSSize {
	size, room := SMSSize{Encoding: p.encoding}, 0
	for _, r := range text {
		width := p.width(r)
		if width > room {
			size.Segments++
			room = p.joined
		}
		size.Units += width
		room -= width
	}
	if size.Units <= p.alone {
		size.Segments = min(size.Segments, 1)
	}
	return size
}

// septets returns 0 for a character that GSM-7 lacks.
func septets(r rune) int {
	switch {
	case strings.ContainsRune(gsmBasic, r):
		return 1
	case strings.ContainsRune(gsmExtension, r):
		return 2
	default:
		return 0
	}
}
