package subscribers

import (
	"regexp"
	"strings"

	"github.com/awda/awda/internal/consent/words"
	"github.com/awda/awda/workflow/shop"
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
	ofWish    // such as "agreed", which may be about consent or anything else
	ofNothing // a word that changes no meaning
	ofOther   // a word that is not known, and so may change it all

	ofMedium = ofPhone | ofSMS | ofWhatsApp | ofEmail
)

var headingWords = vocabulary(map[heading]string{
	ofPhone: `phone phones mobile mobiles cell cellphone telephone tel msisdn phonenumber mobilenumber mobilephone
		جوال جوالات هاتف هواتف موبايل محمول تلفون تليفون`,
	ofSMS:                 `sms text نصية`,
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
	ofWish | ofOther:      `agree agrees agreed accept accepted allow allows allowed wants receive يوافق يرغب استقبال`,
	ofNothing: `customer client contact subscriber member user primary number numbers no num of is has the e utc 1 2 3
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
		"not subscribed", "optout", "غير مشترك", "optout")
)

func readHeading(name string) (h heading) {
	if len(name) > maxHeadingBytes {
		return ofOther
	}
	for word := range strings.FieldsSeq(compounds.Replace(words.Fold(camelHump.ReplaceAllString(name, "$1 $2")))) {
		meaning, known := headingWords[word]
		if !known {
			meaning, known = headingWords[strings.TrimPrefix(word, "ال")]
		}
		if !known {
			meaning = ofOther
		}
		h |= meaning
	}
	return h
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
	case h.mentions(ofOther):
		return unused
	case h.mentions(ofOptOut):
		return optOutMarks
	case h.mentions(ofBounce):
		return bounceMarks
	case h.mentions(ofDate):
		return dates
	case h.mentions(ofConsent | ofStatus | ofMarketing):
		return statuses
	case h.mentions(ofCode) && h.mentions(ofPhone|ofCountry):
		return dialCodes
	case h.mentions(ofChannel):
		return channels
	case h.mentions(ofMedium|ofAddress) && !h.mentions(ofCode|ofCountry|ofJoining):
		return addresses
	}
	return unused
}

var media = map[shop.Channel]heading{shop.SMS: ofSMS | ofPhone, shop.WhatsApp: ofWhatsApp | ofPhone, shop.Email: ofEmail}

// concerns reports whether a column is for the channel, or for none in particular.
func (h heading) concerns(channel shop.Channel) bool {
	return !h.mentions(ofMedium) || h.mentions(media[channel])
}

// sharesAddress is concerns, but counts SMS and WhatsApp as one.
func (h heading) sharesAddress(channel shop.Channel) bool {
	return h.concerns(channel) || channel != shop.Email && h.mentions(ofSMS|ofWhatsApp)
}

// optOut is what a mark in an opt-out column means. Unless the column is plainly about
// unsubscribing from one channel, it is a suppression list, which covers them all.
func (h heading) optOut() Status {
	if h.mentions(ofSMS|ofWhatsApp|ofEmail) && !h.mentions(ofBlock) {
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
	return fit
}
