package message

import (
	"net/url"
	"regexp"
	"testing"
)

func FuzzTokens(f *testing.F) {
	for _, text := range []token{"aZ09aZ09aZ09", sampleToken, "", "aZ09aZ.9aZ09", "aZ09aZ09aZ0\x00", "aZ09aZ09aZع", "aZ09aZ09aZ09/"} {
		f.Add(string(text))
	}
	spelling := regexp.MustCompile(`^[0-9A-Za-z]{12}$`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := token(text).wellFormed(); got != spelling.MatchString(text) || got && url.PathEscape(text) != text {
			t.Errorf("%q is taken for a token: %t", text, got)
		}
		if made := newToken(); !made.wellFormed() {
			t.Errorf("the new token %q would be refused", made)
		}
	})
}
