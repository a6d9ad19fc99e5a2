package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
	percentPattern = regexp.MustCompile(`([0-9]+) ?[%٪]|[%٪] ?([0-9]+)`)
	amountPattern  = regexp.MustCompile(`([0-9]+(?:\.[0-9]+)?) ?(?:sar|sr\b|riyal|ريال|ر\.س)|(?:sar|\bsr) ?([0-9]+(?:\.[0-9]+)?)`)

	harmlessPhrases = strings.NewReplacer("rights reserved", "", "holding you back", "", "held you back", "")
)

// reviewWording knows common words only, and cannot read the body of a WhatsApp template.
func (w *warnings) reviewWording(at path, step Step, kind shop.Kind) {
	for i, message := range step.Messages {
		at := at.field("messages").index(i)
		if kind == shop.UnpaidOrder {
			w.find(at, message, offerPattern, errOfferInPayment)
			w.reviewLink(at, message, paymentLink, errNoPaymentLink(paymentLink))
			continue
		}
		w.review(at, message)
		if !step.Coupon.IsZero() {
			w.find(at, message, offerPattern, errPromisesDiscount)
		}
		if couponed, ok := message.Couponed(); ok {
			w.review(at.field("with_coupon"), couponed)
			w.compareOffer(at.field("with_coupon"), couponed, step.Coupon.Discount())
			w.compareLanguages(at.field("with_coupon"), message, couponed)
		}
	}
}

func (w *warnings) review(at path, m Message) {
	w.find(at, m, promisePattern, errPromisesStock)
	w.reviewLink(at, m, cartLink, errNoCartLink(cartLink))
}

func (w *warnings) reviewLink(at path, m Message, link string, missing *shop.Problem) {
	if m.LinkButton || m.Channel == shop.WhatsApp && m.Text != (Localized{}) {
		return
	}
	for _, lacking := range m.fieldsWithout(at, link) {
		w.add(lacking, missing)
	}
}

// compareOffer warns of a wording whose figures are all other than its coupon's. A further figure beside the right one may
// be a least spend, so it passes.
func (w *warnings) compareOffer(at path, couponed Message, discount shop.Discount) {
	for _, field := range couponed.textFields(at) {
		text := shop.LatinDigits(simplified(field.text))
		percents, amounts := figuresIn(text, percentPattern), figuresIn(text, amountPattern)
		states := func(figures []float64, figure string) bool {
			number, _ := strconv.ParseFloat(figure, 64) // the document is valid
			return slices.Contains(figures, number)
		}
		switch discount.Kind {
		case shop.Percentage:
			if percents != nil && !states(percents, strconv.Itoa(discount.Percent)) {
				w.add(field.at, errOtherOffer)
			}
		case shop.FixedAmount:
			if (percents != nil || amounts != nil) && !states(amounts, discount.Amount) {
				w.add(field.at, errOtherOffer)
			}
		case shop.FreeShipping:
			if percents != nil {
				w.add(field.at, errOtherOffer)
			}
		case shop.OwnCode: // CodeWarnings compares it with what the store says
		}
	}
}

// figuresIn returns the numbers that a pattern finds, in either of its two groups.
func figuresIn(text string, pattern *regexp.Regexp) (figures []float64) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		figure, _ := strconv.ParseFloat(match[1]+match[2], 64) // the pattern admits only numbers
		figures = append(figures, figure)
	}
	return figures
}

// reviewRepeats warns of each step that says what an earlier one has said, as a copied step does until it is reworded.
func (w *warnings) reviewRepeats(at path, steps []Step) {
	for i, step := range steps {
		repeats := func(earlier Step) bool { return equal(earlier.When, step.When) && step.sharesTextWith(earlier) }
		if slices.ContainsFunc(steps[:i], repeats) {
			w.add(at.index(i), errTextRepeated)
		}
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
