package links

import (
	"regexp"
	"testing"
)

func FuzzTokens(f *testing.F) {
	for _, text := range []Token{"aZ09aZ09aZ09", SampleToken, "", "aZ09aZ.9aZ09", "aZ09aZ09aZ0\x00", "aZ09aZ09aZع", "aZ09aZ09aZ09/"} {
		f.Add(string(text))
	}
	spelling := regexp.MustCompile(`^[0-9A-Za-z]{12}$`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := string(tokenIn(text)); got != "" && !spelling.MatchString(got) {
			t.Errorf("%q is taken for the token in %q", got, text)
		}
		if made := NewToken(); tokenIn(UnsubscribeRoute+string(made)+text) != made {
			t.Errorf("the new token %q is lost when %q follows it", made, text)
		}
	})
}
