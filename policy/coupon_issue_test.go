package policy_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

var couponDay = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)

// withMinimum is a document whose one step has a coupon, a wording for it, and least values by currency.
func withMinimum(coupon, wording, least string) string {
	return strings.Replace(withOffer(coupon, couponSMS(wording)), `"coupon":`, `"when":{"min_value":{`+least+`}},"coupon":`, 1)
}

func shippingWith(terms string) string { return `{"kind":"free_shipping",` + terms + `}` }

func TestMinimumSpendIsTheStepsUnlessStated(t *testing.T) {
	for _, test := range []struct{ coupon, least, currency, want string }{
		{freeShipping, `"SAR":"300","AED":"250"`, "SAR", "300"},
		{freeShipping, `"SAR":"300","AED":"250"`, "AED", "250"},
		{freeShipping, `"SAR":"300"`, "", "300"},
		{freeShipping, `"SAR":"300"`, "KWD", ""},
		{freeShipping, `"SAR":"0.00"`, "SAR", ""},
		{freeShipping, ``, "SAR", ""},
		{shippingWith(`"min_spend":"450.50"`), `"SAR":"300"`, "SAR", "450.50"},
		{shippingWith(`"min_spend":"0"`), `"SAR":"300"`, "SAR", ""},
	} {
		d := mustParse(t, withMinimum(test.coupon, showsCode, test.least))
		want := shop.CouponTerms{MinSpend: test.want, ExcludeSaleItems: true}
		assert.Equal(t, test.coupon+test.least+test.currency, d.Steps[0].Offer(test.currency).Terms, want)
		checkRoundTrip(t, d)
	}
}

func TestStoredCouponKeepsItsMeaningWhenPublishedAgain(t *testing.T) {
	stored := policy.Default()
	stored.Steps = nil
	assert.NoError(t, json.Unmarshal([]byte(withMinimum(shippingWith(`"valid_for":"72h"`), showsCode, `"SAR":"300"`)), &stored))
	again := mustParse(t, string(marshal(t, stored)))
	assert.Equal(t, "as stored", stored.Steps[0].Offer("SAR").Terms, shop.CouponTerms{})
	assert.Equal(t, "published again", again.Steps[0].Offer("SAR").Terms, shop.CouponTerms{})
	assert.Equal(t, "differences", len(stored.Compare(&again)), 0)
}

func TestOwnCodeIsServedWithoutTerms(t *testing.T) {
	const own = `{"kind":"own_code","code":"Eid20"}`
	d := mustParse(t, withCoupon(own))
	assert.Equal(t, "the coupon", strings.Contains(string(marshal(t, d)), own), true)
	checkRoundTrip(t, d)
}

func TestCouponIsReusedOnlyOnTheSameTerms(t *testing.T) {
	offerOf := func(coupon, least string) policy.Offer {
		return mustParse(t, withMinimum(coupon, showsCode, least)).Steps[0].Offer("SAR")
	}
	const scope = `"include":{"categories":["1","2"]}`
	earlier := offerOf(shippingWith(scope), `"SAR":"300"`).Issue("AW7", couponDay, time.UTC)
	for _, test := range []struct {
		coupon, least string
		reused        bool
	}{
		{shippingWith(scope), `"SAR":"300"`, true},
		{shippingWith(`"min_spend":"300.00","include":{"categories":["2","1"]}`), ``, true},
		{shippingWith(scope), `"SAR":"200"`, false},
		{shippingWith(scope), ``, false},
		{shippingWith(scope + `,"exclude_sale_items":false`), `"SAR":"300"`, false},
		{shippingWith(scope + `,"exclude":{"products":["9"]}`), `"SAR":"300"`, false},
		{freeShipping, `"SAR":"300"`, false},
		{`{"kind":"own_code","code":"EID"}`, ``, false},
	} {
		assert.Equal(t, test.coupon+test.least, offerOf(test.coupon, test.least).Reuses(earlier, couponDay), test.reused)
	}
}

func TestCouponThatGivesACartNothingIsWithheld(t *testing.T) {
	facts := policy.Facts{
		Cart: &shop.Cart{Person: shop.Person{Customer: "5"}, Items: []shop.Item{
			{Product: "1", Quantity: 1}, {Product: "2", Quantity: 1}, {Product: "3", Quantity: 1},
		}},
		Products: []policy.Product{
			{ID: "1", Categories: []shop.CategoryID{"10"}},
			{ID: "2", Categories: []shop.CategoryID{"20"}},
			{ID: "3", Categories: []shop.CategoryID{"30"}, Stock: shop.SoldOut},
		},
		Groups: []shop.GroupID{"7"},
	}
	unknown := policy.Facts{Cart: facts.Cart}
	for scope, misses := range map[string]bool{
		`"include":{"categories":["20"]}`:                              false,
		`"include":{"categories":["30"]}`:                              true,
		`"exclude":{"categories":["10"]}`:                              false,
		`"exclude":{"categories":["10","20"]}`:                         true,
		`"include":{"categories":["10"]},"exclude":{"products":["1"]}`: true,
		`"include":{"groups":["7"]}`:                                   false,
		`"include":{"groups":["8"]}`:                                   true,
		`"exclude":{"groups":["7"]}`:                                   true,
	} {
		coupon := mustParse(t, withCoupon(shippingWith(scope))).Steps[0].Coupon
		assert.Equal(t, scope, coupon.Misses(&facts), misses)
		assert.Equal(t, scope+", with nothing known", coupon.Misses(&unknown), false)
	}
}

func TestACouponMissesACartOfSaleItemsByDefault(t *testing.T) {
	coupon, facts := mustParse(t, withMinimum(freeShipping, offerSaying("Use"), "")).Steps[0].Coupon, readyFacts()
	facts.Products = []policy.Product{{ID: "p1", Discounted: true}}
	assert.Equal(t, "with one other product", coupon.Misses(&facts), false)
	facts.Products = append(facts.Products, policy.Product{ID: "p2", Discounted: true})
	assert.Equal(t, "with none", coupon.Misses(&facts), true)
	coupon.ExcludeSaleItems = false
	assert.Equal(t, "if it covers sale items", coupon.Misses(&facts), false)
}

func warningCodes(warnings []shop.FieldError) string {
	var codes []string
	for _, w := range warnings {
		if strings.Contains(w.Field, "coupon") {
			codes = append(codes, string(w.Problem.Code()))
		}
	}
	return strings.Join(codes, " ")
}

func offerSaying(words string) string {
	return `{"text":{"en":"` + words + ` {{coupon_code}} {{cart_link}} {{unsubscribe_link}}"}}`
}

func TestWordingThatHidesTheTermsIsWarnedOf(t *testing.T) {
	const someProducts = `"include":{"categories":["1"]}`
	for _, test := range []struct{ coupon, words, least, want string }{
		{freeShipping, "Use", ``, ""},
		{freeShipping, "Use", `"SAR":"1300"`, "terms_unstated"},
		{freeShipping, "Above SAR 200", `"SAR":"1300"`, "terms_unstated"},
		{freeShipping, "Above SAR 1,300", `"SAR":"1300"`, ""},
		{freeShipping, "{{coupon_terms}}", `"SAR":"1300"`, ""},
		{freeShipping, "Use", `"AED":"300"`, "no_minimum_here"},
		{shippingWith(someProducts), "Above SAR 300", `"SAR":"300"`, "terms_unstated"},
		{shippingWith(someProducts), "{{coupon_terms}}", ``, ""},
	} {
		d := mustParse(t, withMinimum(test.coupon, offerSaying(test.words), test.least))
		got := d.Warnings(shop.Store{Zone: time.UTC}, couponDay)
		assert.Equal(t, test.coupon+test.words+test.least, warningCodes(got), test.want)
	}
}

func TestOwnCodeIsJudgedByWhatTheStoreSays(t *testing.T) {
	d := mustParse(t, withOffer(`{"kind":"own_code","code":"EID"}`, couponSMS(offerSaying("20% off"))))
	for _, test := range []struct {
		change func(*shop.ListedCoupon)
		err    error
		want   string
	}{
		{change: func(*shop.ListedCoupon) {}},
		{change: func(c *shop.ListedCoupon) { c.StartsAt, c.ExpiresAt = couponDay, couponDay.Add(time.Hour) }},
		{change: func(c *shop.ListedCoupon) { *c = shop.ListedCoupon{} }, want: "code_missing"},
		{change: func(c *shop.ListedCoupon) { c.Active = false }, want: "code_inactive"},
		{change: func(c *shop.ListedCoupon) { c.UsedUp = true }, want: "code_used_up"},
		{change: func(c *shop.ListedCoupon) { c.StartsAt = couponDay.Add(time.Minute) }, want: "code_not_started"},
		{change: func(c *shop.ListedCoupon) { c.ExpiresAt = couponDay.Add(59 * time.Minute) }, want: "code_expired"},
		{change: func(c *shop.ListedCoupon) { c.Discount.Percent = 15 }, want: "other_offer"},
		{change: func(c *shop.ListedCoupon) { c.Terms.MinSpend = "200" }, want: "terms_unstated"},
		{change: func(*shop.ListedCoupon) {}, err: errors.New("no answer"), want: "code_unread"},
	} {
		listed := shop.ListedCoupon{Active: true, Coupon: shop.Coupon{Code: "EID", Discount: shop.Discount{Kind: shop.Percentage, Percent: 20}}}
		test.change(&listed)
		got := d.CodeWarnings(func(string) (shop.ListedCoupon, error) { return listed, test.err }, couponDay)
		assert.Equal(t, "the warnings", warningCodes(got), test.want)
	}
}
