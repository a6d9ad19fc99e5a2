package shop_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/awda/awda/shop"
)

func TestParsePhone(t *testing.T) {
	for want, spellings := range map[shop.Address][]string{
		"+966551234567": {
			"0551234567", "551234567", "966551234567", "00966551234567", "+966551234567", "+966 55 123 4567",
			"+9660551234567", "+966 (0) 55-123-4567", "(055) 123.4567", " 0551234567\n", "055\t123\t4567",
			"٠٥٥١٢٣٤٥٦٧", "+٩٦٦٥٥١٢٣٤٥٦٧", "۰۵۵۱۲۳۴۵۶۷", "\u202a+966 55 123 4567\u202c", "055\u00a0123\u20114567",
			"055\u202f123\u202f4567",
		},
		"+971501234567": {"+971 50 123 4567", "00971501234567", "971501234567"},
		"+201001234567": {"+20 100 123 4567", "201001234567"},
		"+12025550123":  {"+1 (202) 555-0123", "12025550123"},
		"+5016221234":   {"+501 622 1234"},
		"": {
			"", "+", "null", "055123456", "05512345678", "+96655***4567", "05512345XX", "055123••67", "0551234567 ext 2",
			"9.66501E+11", "9.66551234567E11", "966551234567.0", "0551234567,0551234568", "055\x001234567", "sara@example.com",
			"5016221234", // a Saudi mobile with a digit too many, not a number in Belize
			strings.Repeat(" ", 100) + "0551234567",
		},
	} {
		for _, text := range spellings {
			if got, err := shop.ParsePhone(text); got != want || (err != nil) != (want == "") {
				t.Errorf("ParsePhone(%q) = %q, %v; want %q", text, got, err, want)
			}
		}
	}
}

func TestParseEmail(t *testing.T) {
	for want, spellings := range map[shop.Address][]string{
		"sara@example.com":             {"sara@example.com", " Sara@Example.COM\n", "\u200fsara@example.com\u200e"},
		"o'neil+cart@mail.example.com": {"O'Neil+cart@mail.example.com"},
		"سارة@مثال.example":            {"سارة@مثال.example"},
		"": {
			"", "sara", "sara@", "@example.com", "sara@localhost", "sara@example.", "sara@example..com", "sa ra@example.com",
			"Sara <sara@example.com>", "sara@example.com, huda@example.com", "sara@example.com\r\nBcc: huda@example.com",
			`"sa ra"@example.com`, "s***@example.com", "s•••@example.com", "sara@[192.0.2.1]",
			"sa\x00ra@example.com", "sa\xffra@example.com", "sa\u00a0ra@example.com", strings.Repeat("s", 250) + "@example.com",
		},
	} {
		for _, text := range spellings {
			if got, err := shop.ParseEmail(text); got != want || (err != nil) != (want == "") {
				t.Errorf("ParseEmail(%q) = %q, %v; want %q", text, got, err, want)
			}
		}
	}
}

func TestParseAddressFollowsTheChannel(t *testing.T) {
	for _, channel := range shop.Channels() {
		_, phoneErr := shop.ParseAddress(channel, "0551234567")
		_, emailErr := shop.ParseAddress(channel, "sara@example.com")
		if wantsEmail := channel == shop.Email; (emailErr == nil) != wantsEmail || (phoneErr == nil) == wantsEmail {
			t.Errorf("%s: a phone gave %v and an email %v", channel, phoneErr, emailErr)
		}
	}
}

func TestDomain(t *testing.T) {
	for address, want := range map[shop.Address]string{"sara@example.com": "example.com", "+966551234567": ""} {
		if got := address.Domain(); got != want {
			t.Errorf("domain of %s = %q, want %q", address, got, want)
		}
	}
}

func TestAddressStaysOutOfLogs(t *testing.T) {
	var log strings.Builder
	slog.New(slog.NewJSONHandler(&log, nil)).Info("sent", "to", shop.Address("sara@example.com"))
	if !strings.Contains(log.String(), `"to":"[address]"`) {
		t.Errorf("logged %s", log.String())
	}
}
