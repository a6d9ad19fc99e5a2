package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/awda/awda/shop"
)

// The patterns read text as [simplified] leaves it. Arabic joins prefixes and
// suffixes to a word, so its stems match anywhere.
var (
	promisePattern = regexp.MustCompile(
		`\b(reserved|reserving|reservation|held|holding|on hold|(set|put) aside|locked|guaranteed|price guarantee|` +
			`(we|we.ll|will) (reserve|hold|guarantee))\b|` +
			`محجوز|حجزنا|نحجز|تم (ال)?حجز|مضمون|نضمن|ضمان السعر|(ثبتنا|تثبيت)( لك)? السعر|سعر\S* (ثابت|مثبت|محفوظ)`)
	offerPattern = regexp.MustCompile(`\b(discount(s|ed)?|coupons?|vouchers?|promo|(use|with) code|free (shipping|delivery))\b|` +
		`[0-9%] ?(sar )?off\b|` +
		`خصم|خصوم|كوبون|قسيم[ةت]|تخفيض|(شحن|توصيل) (ال)?مجان`)

	harmlessPhrases = strings.NewReplacer("rights reserved", "", "holding you back", "", "held you back", "")
)

// Warnings lists what is allowed in a valid document but probably a mistake. It
// knows common words only, and cannot read the body of a WhatsApp template.
func (d *Document) Warnings() []shop.FieldError {
	var w warnings
	for place, step := range d.EveryStep() {
		for j, message := range step.Messages {
			at := path(place).field("messages").index(j)
			w.review(at, message)
			if !step.Coupon.IsZero() {
				w.find(at, message, offerPattern, errPromisesDiscount)
			}
			if couponed, ok := message.Couponed(); ok {
				w.review(at.field("with_coupon"), couponed)
				w.compareLanguages(at.field("with_coupon"), message, couponed)
			}
		}
	}
	return w
}

type warnings []shop.FieldError

func (w *warnings) review(at path, m Message) {
	w.find(at, m, promisePattern, errPromisesStock)
	if m.LinkButton || m.Channel == shop.WhatsApp && m.Text != (Localized{}) {
		return
	}
	for _, lacking := range m.fieldsWithout(at, cartLink) {
		w.add(lacking, errNoCartLink(cartLink))
	}
}

func (w *warnings) compareLanguages(at path, plain, couponed Message) {
	has := func(m Message, language shop.Language) bool { return cmp.Or(m.Text, m.Template).In(language) != "" }
	for _, language := range languages() {
		if has(plain, language) && !has(couponed, language) {
			w.add(at, errCouponLanguage(fmt.Sprintf("%q", language)))
		}
	}
}

func (w *warnings) find(at path, m Message, pattern *regexp.Regexp, problem *shop.Problem) {
	for _, field := range m.textFields(at) {
		if pattern.MatchString(simplified(field.text)) {
			w.add(field.at, problem)
		}
	}
}

func (w *warnings) add(at path, problem *shop.Problem) {
	*w = append(*w, shop.FieldError{Field: string(at), Problem: problem})
}

// simplified lowers a text's case, and drops vowel marks, stretched letters,
// extra spaces and the phrases that only sound like a promise.
func simplified(text string) string {
	const tatweel = 'ـ'
	text = strings.Map(func(r rune) rune {
		if r == tatweel || unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	return harmlessPhrases.Replace(strings.Join(strings.Fields(text), " "))
}
