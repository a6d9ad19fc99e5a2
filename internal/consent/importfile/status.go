package importfile

import (
	"strings"
	"unicode"

	"github.com/awda/awda/internal/consent/words"
)

// Status is what a row says of its address, in the ledger's words.
type Status string

// The statuses.
const (
	Granted      Status = "granted"
	Declined     Status = "declined" // a plain no to the list's channel
	Bounced      Status = "bounced"
	Unsubscribed Status = "unsubscribed" // from the list's channel
	Revoked      Status = "revoked"      // from every channel
)

// weight ranks the statuses: of two for one address, the heavier counts. The empty status weighs zero.
var weight = map[Status]int{Granted: 1, Declined: 2, Bounced: 3, Unsubscribed: 4, Revoked: 5}

// answer is what a cell says about consent.
type answer int

const (
	unclear answer = iota
	blank
	yes
	active     // which may as well be said of an account
	joined     // consent in so many words
	no         // which only its column's name makes an answer about consent
	inactive   // the opposite of active
	withheld   // no consent, in so many words
	ended      // such as "cancelled", which may as well be said of an order
	suspended  // an opt-out, or the state of an account
	left       // an opt-out in so many words
	suppressed // a stop that no channel escapes
	returned   // mail
	never      // neither subscribed nor left
)

const maxAnswerBytes = 60

var answers = vocabulary(map[answer]string{
	yes:       `yes y true 1 accepted agreed allowed نعم صحيح يقبل يرغب يوافق`,
	active:    `active enabled confirmed نشط نشطة مفعل فعال`,
	joined:    `granted subscribed subscribe subscriber opted_in opt_in optin consented مشترك مشتركة موافق موافقة`,
	no:        `no n false 0 declined refused denied rejected not_allowed لا كلا رفض رافض مرفوض خطأ لا_يقبل لا_يرغب لا_يوافق`,
	inactive:  `inactive disabled غير_مفعل غير_نشط غير_نشطة غير_فعال معطل`,
	withheld:  `not_subscribed غير_موافق غير_موافقة`,
	ended:     `cancelled canceled ملغي ملغاة إلغاء`,
	suspended: `stopped موقوف`,
	left: `unsubscribed unsubscribe unsub opted_out opt_out optout withdrawn
		غير_مشترك غير_مشتركة إلغاء_الاشتراك ألغى_الاشتراك ملغي_الاشتراك تم_إلغاء_الاشتراك اشتراك_ملغي منسحب`,
	suppressed: `revoked stop suppressed complained complaint spam spam_complaint blocked blocklisted blacklisted do_not_contact
		إيقاف محظور`,
	returned: `bounced bounce hard_bounce hard_bounced cleaned مرتد`,
	never: `never_subscribed non_subscribed nonsubscribed pending unconfirmed transactional archived
		لم_يشترك معلق قيد_الانتظار بانتظار_التأكيد`,
	blank: `null none n/a nan`,
})

// refuses reports whether an answer speaks against consent whatever its column is called.
func (a answer) refuses() bool {
	return a == withheld || a == suspended || a == left || a == suppressed
}

var ticks = strings.NewReplacer("✓", "yes", "✔", "yes", "✅", "yes", "✗", "no", "✘", "no", "❌", "no")

func readAnswer(cell string) answer {
	if len(cell) > maxAnswerBytes || cell == "-1" { // folding would drop the sign
		return unclear
	}
	if strings.TrimFunc(cell, isFiller) == "" {
		return blank
	}
	return answers[words.Fold(ticks.Replace(strings.TrimSuffix(cell, ".0")))]
}

// isFiller reports whether r may be used to mark an empty cell, as in "-" and "[]". Other
// signs, as in "###" and "???", mean that the cell had a value which can no longer be read.
func isFiller(r rune) bool {
	return unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Pd, unicode.Ps, unicode.Pe) || strings.ContainsRune(`._'"`, r)
}
