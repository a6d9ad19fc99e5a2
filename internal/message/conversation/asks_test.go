package conversation

import (
	"testing"

	"github.com/awda/awda/providers"
)

func TestAsksForAnswer(t *testing.T) {
	for want, texts := range map[bool][]string{
		false: {
			"Thanks", "thank you so much!", "THANKSSS 🙏", "ok thanks", "Thanks for the reminder.", "👍", "❤️❤️", "👍🏽", "...",
			"شكرا", "شكرًا لك", "شكــراااا جزيلا", "مشكورين 🌹", "الله يعطيك العافية", "جزاك الله خيرًا", "تمام تسلم", "ألف شكر",
		},
		true: {
			"Is size 54 in stock?", "Thanks, do you deliver to Abha", "thanks?", "?", "❓", "no thanks", "ok", "yes", "54", "you",
			"المقاس 54 متوفر؟", "؟؟", "شكرا بس السعر غالي", "لا شكرا", "السلام عليكم", "تمام", "الله", "谢谢",
		},
	} {
		for _, text := range texts {
			if got := asksForAnswer(providers.ContentText, text); got != want {
				t.Errorf("%q: got %t", text, got)
			}
		}
	}
	for kind, want := range map[providers.ContentKind]bool{
		providers.ContentReaction: false, providers.ContentSticker: false, providers.ContentRevoke: false, providers.ContentEdit: false,
		providers.ContentImage: true, providers.ContentVoice: true, providers.ContentDocument: true, providers.ContentUnknown: true,
	} {
		if got := asksForAnswer(kind, "thanks"); got != want {
			t.Errorf("%s: got %t", kind, got)
		}
	}
}
