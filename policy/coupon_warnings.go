package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/awda/awda/shop"
)

var (
	errTermsUnstated = shop.NewProblem1[string]("terms_unstated", "does not say what limits the coupon; $placeholder would")
	errNoMinimumHere = shop.NewProblem1[string]("no_minimum_here", "has no minimum spend, since the step has no min_value in $currency")

	errCodeUnread = shop.NewProblem("code_unread", "could not be checked with the store")
	errCodeFaults = map[NoCoupon]*shop.Problem{
		CodeMissing:    shop.NewProblem("code_missing", "is not among the store's coupons, so the plain wording is sent"),
		CodeInactive:   shop.NewProblem("code_inactive", "is switched off in the store, so the plain wording is sent"),
		CodeNotStarted: shop.NewProblem("code_not_started", "has yet to start, so the plain wording is sent until it does"),
		CodeExpired:    shop.NewProblem("code_expired", "has expired or is about to, so the plain wording is sent"),
		CodeUsedUp:     shop.NewProblem("code_used_up", "has reached its limit of uses, so the plain wording is sent"),
	}
)

// numberPattern has the two groups that figuresIn reads.
var numberPattern = regexp.MustCompile(`([0-9]+)(\.[0-9]+)?`)

// reviewTerms warns of the terms of a coupon that Awda makes.
func (w *warnings) reviewTerms(at path, step Step, currency string) {
	currency = cmp.Or(currency, shop.HomeCurrency)
	c, least := step.Coupon, step.When.MinValue
	if c.Kind != shop.OwnCode && c.MinSpend == StepsMinimum && len(least) > 0 && least[currency] == "" {
		w.add(at.field("coupon"), errNoMinimumHere(currency))
	}
	w.findUnstatedTerms(at, step, step.Offer(currency).Terms)
}

// findUnstatedTerms warns of a wording that is silent on a minimum spend or on a limit to some products. An email is
// spared, since it states the terms by itself.
func (w *warnings) findUnstatedTerms(at path, step Step, terms shop.CouponTerms) {
	limitsProducts := terms.Include.NamesProducts() || terms.Exclude.NamesProducts()
	if terms.MinSpend == "" && !limitsProducts {
		return
	}
	least, _ := strconv.ParseFloat(terms.MinSpend, 64) // zero if there is none
	states := func(text string) bool {
		figures := figuresIn(strings.ReplaceAll(shop.LatinDigits(simplified(text)), ",", ""), numberPattern)
		return strings.Contains(text, couponTerms) || !limitsProducts && slices.Contains(figures, least)
	}
	for i, message := range step.Messages {
		couponed, ok := message.Couponed()
		if !ok || message.Channel == shop.Email {
			continue
		}
		// The body of a merchant's own template cannot be read, and may state them.
		for _, field := range couponed.Text.textFields(at.field("messages").index(i).field("with_coupon").field("text")) {
			if !states(field.text) {
				w.add(field.at, errTermsUnstated(couponTerms))
			}
		}
	}
}

// OffersCode reports whether any step offers a merchant's own code.
func (d *Document) OffersCode(code string) bool {
	return d.anyStep(func(step *Step) bool { return step.Coupon.Code == code })
}

// CodeWarnings is Warnings for the merchant's own codes, of which only the store knows. It calls read for each, which
// returns the zero value for a code that the store does not have.
func (d *Document) CodeWarnings(read func(code string) (shop.ListedCoupon, error), now time.Time) []shop.FieldError {
	var w warnings
	for place, step := range d.EveryStep() {
		if step.Coupon.Kind != shop.OwnCode {
			continue
		}
		at := path(place)
		listed, err := read(step.Coupon.Code)
		if err != nil {
			w.add(at.field("coupon").field("code"), errCodeUnread)
			continue
		}
		if fault := FaultOfCode(listed, now); fault != "" {
			w.add(at.field("coupon").field("code"), errCodeFaults[fault])
		}
		for i, message := range step.Messages {
			if couponed, ok := message.Couponed(); ok {
				w.compareOffer(at.field("messages").index(i).field("with_coupon"), couponed, listed.Discount)
			}
		}
		w.findUnstatedTerms(at, step, listed.Terms)
	}
	return w
}
