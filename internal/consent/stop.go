package consent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/awda/awda/internal/consent/words"
)

const maxStopBytes = 500

// The patterns are spelled as words.Fold leaves them.
const (
	englishMessages = `(messages?|messaging|msgs?|texts?|texting|sms|emails?|emailing|sending|contacting|spam|spamming|` +
		`promotions?|promos?|offers|ads|marketing|reminders?|notifications?)`
	englishFiller = `(me|us|it|all|from|to|any|more|anymore|again|the|this|these|your|promotional|list|` + englishMessages + `)`
	englishStop   = `(i (want|would like) to )?(stop|stopall|unsubscribe|unsubscrib|unsub|opt ?(me )?out|remove me|take me off)( ` + englishFiller + `)*` +
		`|(dont|do not) (message|text|sms|email|contact|send)( ` + englishFiller + `)*` +
		`|no more( ` + englishFiller + `)* ` + englishMessages +
		`|cancel( my)? subscription|cancel|end|quit|revoke|remove`

	arabicMessages = `(ال)?(رسايل|رساله|رسايلكم|ارسال|مراسله|عروض|عروضكم|اعلانات|اعلاناتكم|تنبيهات|اشعارات|تذكير|تذكيرات|اشتراك|اشتراكي|ازعاج)`
	arabicFiller   = `(عن|عني|من|لي|الي|كل|الكل|جميع|هذه|هذي|اي|شي|مره|اخري|ثانيه|القايمه|(ال)?(ترويجيه|تسويقيه|دعاييه)|` + arabicMessages + `)`
	arabicStop     = `((اريد|ابغي|ابغا|ابي) )?((ال)?ايقاف|(ال)?توقف|توقفوا?|ا?وقف|ا?وقفوا?|قف|ستوب|(احذف|احذفوا?|شيل|شيلوا?) رقمي)( ` + arabicFiller + `)*` +
		`|((اريد|ابغي|ابغا|ابي) )?(الغا|الغ|الغي|الغوا?|كفي|كفايه|(لا|ما) ?(اريد|ابغي|ابغا|ابي))( ` + arabicFiller + `)* ` + arabicMessages + `( ` + arabicFiller + `)*` +
		`|لا ?(ترسل|ترسلوا?|ترسلون|ترسلي|تراسلني|تراسلوني)( ` + arabicFiller + `)*` +
		`|الغا|انها`
)

var (
	stop     = regexp.MustCompile(`^(` + englishStop + `|` + arabicStop + `)$`)
	courtesy = strings.Fields(words.Fold(`please pls plz kindly thanks thank you just now hi hello
		رجاء رجاءا الرجاء أرجو يرجى برجاء لو سمحت سمحتم سمحتوا فضلا شكرا وشكرا لطفا الآن فورا خلاص السلام عليكم مرحبا`))
	ofYourKindness = strings.NewReplacer("من فضلكم", "", "من فضلك", "")
)

// IsStop reports whether a shopper's reply asks for no more messages. The whole
// reply must say so, courtesies aside: "cancel my order" does not.
func IsStop(text string) bool {
	if len(text) > maxStopBytes {
		return false
	}
	said := slices.DeleteFunc(strings.Fields(ofYourKindness.Replace(words.Fold(text))), func(word string) bool {
		return slices.Contains(courtesy, word)
	})
	return stop.MatchString(strings.Join(slices.Compact(said), " "))
}
