package conversation

import (
	"slices"
	"strings"

	"github.com/awda/awda/internal/consent/words"
	"github.com/awda/awda/providers"
)

// asksForAnswer reports whether a shopper's message opens a conversation. Only a bare thanks, emoji, a sticker and a reaction
// do not. Anything in doubt does, since it may be a question, or a request to stop that Awda did not recognise.
func asksForAnswer(kind providers.ContentKind, text string) bool {
	switch kind {
	case providers.ContentReaction, providers.ContentSticker, providers.ContentRevoke:
		return false
	case providers.ContentText, providers.ContentEdit:
		return strings.ContainsAny(text, "?؟❓❔⁉") || !onlyThanks(strings.Fields(words.Fold(text)))
	default:
		return true
	}
}

// A bare thanks has one of thanks, and otherwise only courtesies. Neither list has "no" or "yes": "no thanks" may be a
// stop, and "yes" is waiting for the next move.
var (
	thanks = wordSet(`thanks thank thankyou thanx thx ty tysm tnx cheers appreciated appreciate shukran
		شكرا شكر أشكرك أشكركم مشكور مشكورة مشكورين شاكر شاكرة تسلم تسلمي تسلموا تسلمو تسلمون يسلمو يسلموا
		العافية جزاك جزاكم جزاكي بارك ثانكس ثانكيو ميرسي مرسي`)
	courtesies = wordSet(`you u so very much many a lot it all for the reminder reminding me ok okay great dear
		لك لكم لكي جزيلا كثير مرة ألف الله يعطيك يعطيكم يعطيكي خير خيرا فيك فيكم على التذكير تمام طيب أوكي حبيبي حبيبتي أخوي`)
)

// onlyThanks reports whether some folded words say nothing but thanks, or are none at all.
func onlyThanks(said []string) bool {
	thanked := len(said) == 0
	for _, word := range said {
		word = withoutRepeats(word)
		if !thanks[word] && !courtesies[word] {
			return false
		}
		thanked = thanked || thanks[word]
	}
	return thanked
}

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words.Fold(list)) {
		set[withoutRepeats(word)] = true
	}
	return set
}

// withoutRepeats undoes the stretching of a word, as in "thanksss".
func withoutRepeats(word string) string { return string(slices.Compact([]rune(word))) }
