package importfile

import (
	"regexp"
	"strings"

	"github.com/awda/awda/internal/consent/words"
	"github.com/awda/awda/shop"
)

// A heading is the set of things that a column's name mentions. So "SMS Marketing
// Consent Timestamp" and "تاريخ الموافقة" are understood without a list of phrases.
type heading uint

const (
	ofPhone heading = 1 << iota
	ofSMS
	ofWhatsApp
	ofEmail
	ofAddress
	ofConsent
	ofJoining
	ofStatus
	ofOptOut
	ofBlock // an opt-out that no channel escapes
	ofBounce
	ofDate
	ofCode
	ofCountry
	ofChannel
	ofMarketing
	ofWish      // such as "agreed" or "offers", which may be about consent or anything else
	ofParticle  // such as "by", which joins the words of a question
	ofHaving    // "Has WhatsApp" does not ask whether one may write there
	ofNegation  // it turns a yes into a no
	ofUnrelated // such as "orders", which is not about consent
	ofNothing   // a word that changes no meaning
	ofOther     // a word that is not known, and so may change it all
	ofAnswers   // not a word: the column's cells hold answers such as yes and no

	ofNamedChannel = ofSMS | ofWhatsApp | ofEmail
	ofMedium       = ofPhone | ofNamedChannel
	ofPermission   = ofConsent | ofMarketing | ofWish
)

var headingWords = vocabulary(map[heading]string{
	ofPhone: `phone phones mobile mobiles cell cellphone telephone tel msisdn phonenumber mobilenumber mobilephone
		جوال جوالات هاتف هواتف موبايل محمول تلفون تليفون`,
	ofSMS:                 `sms text texts نصية`,
	ofWhatsApp:            `whatsapp واتساب واتس`,
	ofEmail:               `email emails mail emailaddress بريد إيميل إيميلات`,
	ofAddress:             `address addresses recipient عنوان`,
	ofConsent:             `consent consented accepts permission موافقة موافق`,
	ofConsent | ofJoining: `optin subscribed subscribe subscription اشتراك مشترك`,
	ofJoining:             `signup joined join added registered registration تسجيل انضمام`,
	ofStatus:              `status حالة`,
	ofOptOut:              `optout unsub unsubscribe unsubscribed إلغاء ملغي`,
	ofOptOut | ofBlock:    `revoked suppressed suppression suppressions blocked blacklisted dnd محظور`,
	ofBounce:              `clean cleaned bounce bounced`,
	ofDate:                `date time timestamp datetime at on since تاريخ وقت`,
	ofCode:                `code prefix رمز مفتاح كود`,
	ofCountry:             `country dial dialing calling دولة`,
	ofChannel:             `channel قناة`,
	ofMarketing:           `marketing newsletter تسويق تسويقية نشرة`,
	ofWish: `agree agrees agreed accept accepted allow allows allowed want wants receive receives send can may ok okay enabled
		disturb message messages offers promo promos promotions promotional notifications reminders
		يوافق توافق يرغب ترغب يقبل تقبل قبول يسمح سماح يريد يستقبل استقبال استلام إرسال عروض إعلانات إشعارات`,
	ofParticle:           `to by via for عبر`,
	ofHaving:             `has is`,
	ofNegation | ofOther: `not dont never stop without refuses refused declined لا عدم بدون رفض يرفض إيقاف`,
	ofUnrelated | ofOther: `name gender city note notes id order orders purchases paid spent total balance points cart vip verified tax
		guest wholesale rating
		اسم جنس مدينة ملاحظات طلب طلبات مشتريات مدفوع إجمالي رصيد نقاط سلة مميز موثق ضريبة زائر جملة تقييم
		force dated imported`, // the last three are in the ledger's own export
	ofNothing: `customer client contact subscriber member user primary number numbers no num of the e utc 1 2 3
		رقم أرقام عميل إلكتروني تواصل رسائل على في`,
})

// vocabulary gives each of a meaning's words, folded, that meaning.
func vocabulary[Meaning comparable](lists map[Meaning]string) map[string]Meaning {
	meanings := map[string]Meaning{}
	for meaning, list := range lists {
		for word := range strings.FieldsSeq(list) {
			meanings[words.Fold(word)] = meaning
		}
	}
	return meanings
}

var (
	camelHump = regexp.MustCompile(`([a-z])([A-Z0-9])`)
	compounds = strings.NewReplacer("opt in", "optin", "opted in", "optin", "opt out", "optout", "opted out", "optout",
		"whats app", "whatsapp", "واتس اب", "واتساب", "sign up", "signup", "signed up", "signup", "do not contact", "blocked",
		"do not sms", "optout sms", "do not text", "optout sms", "do not email", "optout email",
		"not subscribed", "optout", "غير مشترك", "optout",
		"no sms", "not sms", "no text", "not text", "no whatsapp", "not whatsapp", "no email", "not email",
		"no marketing", "not marketing", "no promo", "not promo", "no offers", "not offers")
)

func readHeading(name string) (h heading) {
	if len(name) > maxHeadingBytes {
		return ofOther
	}
	for word := range strings.FieldsSeq(compounds.Replace(words.Fold(camelHump.ReplaceAllString(name, "$1 $2")))) {
		h |= readHeadingWord(word)
	}
	if h.mentions(ofNegation) && h.mentions(ofMedium|ofPermission) && !h.unrelated() {
		h |= ofOptOut
	}
	return h
}

// arabicPrefixes are the article, alone and after "by" and "for".
var arabicPrefixes = map[string]heading{"ال": 0, "بال": ofParticle, "لل": ofParticle}

func readHeadingWord(word string) heading {
	if meaning, known := headingWords[word]; known {
		return meaning
	}
	for prefix, added := range arabicPrefixes {
		if meaning, known := headingWords[strings.TrimPrefix(word, prefix)]; known {
			return meaning | added
		}
	}
	return ofOther
}

// withAnswers returns the heading as it should be understood once its column is known to contain answers such as yes and no.
func (h heading) withAnswers() heading {
	if h.mentions(ofNamedChannel) {
		h &^= ofPhone // "Mobile WhatsApp" says nothing of SMS
	}
	return h | ofAnswers
}

// asksConsent reports whether a column of answers plainly says who may be sent messages.
func (h heading) asksConsent() bool {
	if !h.mentions(ofAnswers) || h.mentions(ofOther|ofOptOut|ofBounce|ofDate|ofCode) {
		return false
	}
	return h.mentions(ofConsent|ofMarketing) || h.mentions(ofNamedChannel) && !h.mentions(ofHaving|ofStatus|ofJoining)
}

// speaksOfConsent tells a status column such as "Newsletter" or "SMS" from one such as "Email status".
func (h heading) speaksOfConsent() bool { return h.mentions(ofPermission) || h.asksConsent() }

// unrelated reports whether a column is plainly about something other than consent, as "Orders" and "Verified email" are.
func (h heading) unrelated() bool {
	return h.mentions(ofUnrelated|ofCountry) && !h.mentions(ofPermission|ofSMS|ofWhatsApp)
}

func (h heading) mentions(things heading) bool { return h&things != 0 }

// role is what a column holds.
type role int

const (
	unused role = iota
	addresses
	dialCodes
	channels
	statuses
	dates
	optOutMarks // anything in it but a no is an opt-out, as in Mailchimp's UNSUB_TIME
	bounceMarks
)

func (h heading) role() role {
	switch {
	case h.asksConsent():
		return statuses
	case h.mentions(ofOther | ofWish | ofParticle):
		return unused
	case h.mentions(ofOptOut):
		return optOutMarks
	case h.mentions(ofBounce):
		return bounceMarks
	case h.mentions(ofDate) && !h.mentions(ofAnswers):
		return dates
	case h.mentions(ofConsent|ofStatus|ofMarketing) && !h.mentions(ofDate):
		return statuses
	case h.mentions(ofCode) && h.mentions(ofPhone|ofCountry):
		return dialCodes
	case h.mentions(ofChannel):
		return channels
	case h.mentions(ofMedium|ofAddress) && !h.mentions(ofCode|ofCountry|ofJoining|ofAnswers):
		return addresses
	}
	return unused
}

var media = map[shop.Channel]heading{shop.SMS: ofSMS | ofPhone, shop.WhatsApp: ofWhatsApp | ofPhone, shop.Email: ofEmail}

// concerns reports whether a column is for the channel, or for none in particular.
func (h heading) concerns(channel shop.Channel) bool {
	return !h.mentions(ofMedium) || h.mentions(media[channel])
}

// names reports whether a column is for the channel by name.
func (h heading) names(channel shop.Channel) bool { return h.mentions(media[channel] & ofNamedChannel) }

// sharesAddress is like concerns, but treats SMS and WhatsApp as one channel, since they use the same number.
func (h heading) sharesAddress(channel shop.Channel) bool {
	return h.concerns(channel) || channel != shop.Email && h.mentions(ofSMS|ofWhatsApp)
}

// optOut is what a mark in an opt-out column means. Unless the column is plainly about
// unsubscribing from one channel, it is a suppression list, which covers them all.
func (h heading) optOut() Status {
	if h.mentions(ofNamedChannel) && !h.mentions(ofBlock) {
		return Unsubscribed
	}
	return Revoked
}

// fit ranks the columns that have one role. Zero is no fit.
func (h heading) fit(channel shop.Channel) int {
	if !h.concerns(channel) {
		if h.role() == addresses && h.sharesAddress(channel) {
			return 2 // better than a bare "Address", worse than "Mobile"
		}
		return 0
	}
	fit := 1
	if h.mentions(ofConsent | ofMarketing) {
		fit++
	}
	if h.mentions(ofMedium) {
		fit += 2
	}
	if h.role() == statuses && h.names(channel) {
		fit += 2 // "SMS" is better than "Phone consent"
	}
	return fit
}
