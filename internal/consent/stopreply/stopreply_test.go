package stopreply_test

import (
	"os"
	"strings"
	"testing"

	"github.com/awda/awda/internal/consent/stopreply"
)

// replies reads one half of the model-labelled table.
func replies(tb testing.TB, name string) (all []string) {
	tb.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			all = append(all, line)
		}
	}
	return all
}

// Each reply must also keep its meaning between a greeting and thanks.
func TestIsStop(t *testing.T) {
	for name, want := range map[string]bool{"stops.txt": true, "others.txt": false} {
		for _, reply := range replies(t, name) {
			for _, text := range []string{reply, "Hello, " + reply + " 🙏 thanks", "\u200fالسلام عليكم\n" + reply + "\nشكرًا"} {
				if got := stopreply.IsStop(text); got != want {
					t.Errorf("IsStop(%q) = %t", text, got)
					break
				}
			}
		}
	}
}

// How a reply is typed, and a courtesy in a clause of its own, change nothing.
func FuzzStopWords(f *testing.F) {
	for _, reply := range []string{"", "ＳＴＯＰ 🛑", "Don’t text me", "من فضلك أوقفوا الرسائل", "لا أريد", "cancel my order", "\xff"} {
		f.Add(reply)
	}
	retype := strings.NewReplacer("s", "S", "o", "O", "ي", "يـ", "ق", "قَ", " ", "  ")
	f.Fuzz(func(t *testing.T, reply string) {
		want := stopreply.IsStop(reply)
		for _, dressed := range []string{"Please," + reply + "!! 🙏", "\u200f" + reply + "\nشكرًا", retype.Replace(reply)} {
			if stopreply.IsStop(dressed) != want {
				t.Errorf("IsStop(%q) = %t, but not for %q", reply, want, dressed)
			}
		}
		if !stopreply.IsStop(reply + "\nStop") {
			t.Errorf("%q hides the stop that follows it", reply)
		}
	})
}

func TestOneSlipInALongWordIsForgiven(t *testing.T) {
	for before, word := range map[string]string{"": "unsubscribe", "cancel my ": "subscription", "إلغاء ": "الاشتراك"} {
		letters := []rune(word)
		for i := range len(letters) - 1 {
			head, this, next, tail := string(letters[:i]), string(letters[i]), string(letters[i+1]), string(letters[i+2:])
			for _, slip := range []string{next, "x" + next, "x" + this + next, next + this} {
				if reply := before + head + slip + tail; !stopreply.IsStop(reply) {
					t.Errorf("%q is missed", reply)
				}
			}
		}
	}
}
