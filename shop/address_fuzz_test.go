package shop_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/awda/awda/shop"
)

// An opt-out finds its shopper only if every spelling of a number, and the result itself, give one address.
func FuzzPhones(f *testing.F) {
	for _, text := range []string{
		"0551234567", "+966 (0)55-123-4567", "\u200e٠٠٩٦٦٥٥١٢٣٤٥٦٧", "971501234567", "+39 06 6988 3712", "+54 9 11 2345 6789",
		"055***4567",
	} {
		f.Add(text)
	}
	e164 := regexp.MustCompile(`^\+[1-9][0-9]{4,18}$`)
	arabic := strings.NewReplacer("0", "٠", "1", "١", "5", "٥", "6", "٦", "9", "٩")
	f.Fuzz(func(t *testing.T, text string) {
		phone, err := shop.ParsePhone(text)
		if (err == nil) != e164.MatchString(string(phone)) {
			t.Fatalf("got %q, %v", phone, err)
		}
		if err != nil || len(text) > 40 { // longer spellings would pass the limit
			return
		}
		for _, spelling := range []string{string(phone), "00" + string(phone[1:]), "\u200f " + text + " ", arabic.Replace(text)} {
			if again, err := shop.ParsePhone(spelling); again != phone {
				t.Errorf("%q is %s, but %q is %q: %v", text, string(phone), spelling, string(again), err)
			}
		}
	})
}

func FuzzEmails(f *testing.F) {
	for _, text := range []string{" Sara.Ali+x@Example.COM\u200f", "نورة@مثال.السعودية", `"a b"@c.co`, "s***@example.com", "İ@ẞ.co"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		email, err := shop.ParseEmail(text)
		if err != nil {
			return
		}
		if strings.Count(string(email), "@") != 1 || strings.ContainsAny(string(email), " \t\r\n\x00<>,;\"") {
			t.Errorf("%q is not safe in a header", string(email))
		}
		if again, err := shop.ParseEmail(string(email)); again != email {
			t.Errorf("%q is read again as %q: %v", string(email), string(again), err)
		}
	})
}
