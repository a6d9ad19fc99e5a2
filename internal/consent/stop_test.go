package consent_test

import (
	"strings"
	"testing"

	"github.com/awda/awda/internal/consent"
)

func TestIsStop(t *testing.T) {
	for want, replies := range map[bool][]string{
		true: {
			"STOP", " stop.\n", "Stop!!! 🛑", "ＳＴＯＰ", "stop stop STOP", "STOPALL", "Stop all", "stop please", "Please stop, thank you",
			"Unsubscribe", "unsubscribe me", "I want to unsubscribe", "opt-out", "OPTOUT", "CANCEL", "End", "quit", "Stop promotions",
			"stop sending me these messages", "Don’t text me again", "remove me from your list", "no more messages",
			"إيقاف", "ايقاف", "أيقاف", "إيقـــاف", "إِيقَاف", "\u200fإيقاف؟", "ﺇﻳﻘﺎﻑ", "توقف", "قف", "وقف", "ستوب", "إلغاء", "الغاء الاشتراك",
			"أوقفوا الرسائل", "وقفو الرسايل لو سمحتوا", "إيقاف العروض الترويجية", "الرجاء إيقاف الرسائل، وشكراً", "من فضلك توقف عن الإرسال",
			"لا ترسلوا لي مرة أخرى", "لا أريد رسائل", "ما أبغى رسايل", "ألغوا اشتراكي", "احذفوا رقمي",
		},
		false: {
			"", "🛑", "please", "no", "yes", "START", "don't stop", "stop by tomorrow", "stop my order", "Is there a bus stop near you?",
			"cancel my order", "cancel it", "remove the item", "nonstop", "no more", "Resume promotions", "how do I unsubscribe later?",
			"لا", "شكرا", "إلغاء الطلب", "أريد إلغاء طلبي", "أوقفوا الشحنة", "لا توقفوا الرسائل", "الموقع توقف", "لا أريد", "لا ترسلوا الطلب",
			"استئناف العروض الترويجية", "stop" + strings.Repeat(" it", 500),
		},
	} {
		for _, reply := range replies {
			if got := consent.IsStop(reply); got != want {
				t.Errorf("IsStop(%q) = %t", reply, got)
			}
		}
	}
}

// How a reply is typed, and its courtesies, change nothing; other words do.
func FuzzStopWords(f *testing.F) {
	for _, reply := range []string{"Stop all", "ＳＴＯＰ 🛑", "Don’t text me", "من فضلك أوقفوا الرسائل", "إيقـــاف", "لا أريد", "cancel my order", "\xff"} {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		if len(reply) > 100 { // it must stay within the limit when it is dressed
			return
		}
		want := consent.IsStop(reply)
		for _, dressed := range []string{
			"Please, " + reply + " !! 🙏", "\u200f" + reply + "\nشكرًا", strings.NewReplacer("s", "S", "o", "O", "ي", "يـ", "ق", "قَ", " ", "  ").Replace(reply),
		} {
			if consent.IsStop(dressed) != want {
				t.Errorf("IsStop(%q) = %t, but not for %q", reply, want, dressed)
			}
		}
		if consent.IsStop(reply+" my order") || consent.IsStop(reply+" الطلب") {
			t.Errorf("%q about an order is an opt-out", reply)
		}
	})
}
