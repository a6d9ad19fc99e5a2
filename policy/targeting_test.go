package policy_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// withSteps returns a document whose steps are each given as a delay and a condition, such as `1h {"min_orders": 2}`.
func withSteps(exclude string, steps ...string) (policy.Document, error) {
	for i, step := range steps {
		after, when, _ := strings.Cut(step, " ")
		steps[i] = fmt.Sprintf(`{"after": %q, "when": %s, "messages": [{"channel": "email", "subject": {"en": "s"}, "text": {"en": "t%d"}}]}`,
			after, when, i)
	}
	return policy.Parse(fmt.Appendf(nil, `{"exclude": %s, "steps": [%s]}`, exclude, strings.Join(steps, ",")))
}

func brief(d policy.Decision) string {
	words := []string{string(d.Verdict), string(d.Reason)}
	if d.Verdict == policy.Send {
		words[1] = fmt.Sprint(d.Next.Step)
	}
	for i, word := range []string{"final", "unsure", "watch"} {
		if []bool{d.Next.Final, d.Unsure, d.Watch}[i] {
			words = append(words, word)
		}
	}
	for _, passed := range d.Passed {
		words = append(words, fmt.Sprint(passed.Step, ":", passed.Reason))
	}
	return strings.Join(words, " ")
}

func TestTargeting(t *testing.T) {
	const vip, rest = `1h {"groups": ["vip"]}`, `1h {}`
	products := func(p1, p2 policy.Product) func(*policy.Facts) {
		p1.ID, p2.ID = "p1", "p2"
		return func(f *policy.Facts) { f.Products = []policy.Product{p1, p2} }
	}
	in := func(categories ...shop.CategoryID) policy.Product {
		return policy.Product{Asked: true, Stock: shop.InStock, Categories: append([]shop.CategoryID{}, categories...)}
	}
	groups := func(ids ...shop.GroupID) func(*policy.Facts) {
		return func(f *policy.Facts) { f.Groups = append([]shop.GroupID{}, ids...) }
	}
	afterFirst := func(clickedAt float64) func(*policy.Facts) {
		return func(f *policy.Facts) {
			if f.Used = (policy.UsedStep{Position: 1, After: hours(1)}); clickedAt > 0 {
				f.ClickedAt = at(clickedAt)
			}
		}
	}
	out, failed := policy.Product{Asked: true, Stock: shop.SoldOut, Categories: []shop.CategoryID{"c"}}, policy.Product{Asked: true}
	orders := func(count int) func(*policy.Facts) { return func(f *policy.Facts) { f.EarlierOrders = &count } }
	used := func(step policy.UsedStep) func(*policy.Facts) { return func(f *policy.Facts) { f.Used = step } }
	guest := func(f *policy.Facts) { f.Cart.Person.Customer = "" }
	unwilling := func(f *policy.Facts) { products(out, out)(f); f.Consented = nil }
	asIs, groupsFailed := func(*policy.Facts) {}, func(f *policy.Facts) { f.GroupsAsked = true }

	for _, test := range []struct {
		name, exclude string
		steps         []string
		arrange       func(*policy.Facts)
		want          string
	}{
		{"all sold out", `{}`, []string{rest}, products(out, out), "skip sold_out watch"},
		{"unknown is not sold out", `{}`, []string{rest}, products(out, failed), "send 1 final"},
		{"no consent comes before stock", `{}`, []string{rest}, unwilling, "skip no_consent final"},

		{"an excluded category, even sold out", `{"categories": ["c"]}`, []string{rest}, products(in(), out), "skip excluded"},
		{"no excluded category", `{"categories": ["c"]}`, []string{rest}, products(in(), in("d")), "send 1 final"},
		{"an exclusion waits for every product", `{"categories": ["c"]}`, []string{rest}, products(in(), failed), "send 1 final unsure"},
		{"an excluded group", `{"groups": ["staff"]}`, []string{rest}, groups("staff"), "skip excluded"},
		{"an exclusion waits for the groups", `{"groups": ["staff"]}`, []string{rest}, groupsFailed, "send 1 final unsure"},
		{"a guest is in no group", `{"groups": ["staff"]}`, []string{rest}, guest, "send 1 final"},

		{"the first alternative that holds", `{}`, []string{vip, rest}, groups("vip"), "send 1 final"},
		{"the rest", `{}`, []string{vip, rest}, groups(), "send 2 final 1:condition_not_met"},
		{"not asked yet", `{}`, []string{vip, rest}, asIs, "send 1 final unsure"},
		{"not answered, so the plainer one", `{}`, []string{vip, rest}, groupsFailed, "send 2 final 1:condition_unknown"},
		{"not answered, and no other", `{}`, []string{vip, `24h {}`}, groupsFailed, "send 1 unsure"},
		{"only one alternative is sent", `{}`, []string{vip, rest, `24h {}`}, afterFirst(0), "send 3 final 2:alternative"},
		{
			"a new alternative and a longer delay do not repeat a step", `{}`,
			[]string{vip, rest, `25h {}`, `72h {}`},
			used(policy.UsedStep{Position: 2, After: hours(24)}), "send 4 final",
		},
		{
			"after a later alternative", `{}`,
			[]string{vip, rest, `24h {}`},
			used(policy.UsedStep{Position: 2, After: hours(1), Alternatives: 1}), "send 3 final",
		},

		{"a product or a category", `{}`, []string{`1h {"products": ["x"], "categories": ["c"]}`}, products(in(), in("c")), "send 1 final"},
		{"and a group", `{}`, []string{`1h {"products": ["p1"], "groups": ["vip"]}`}, groups(), "skip excluded"},
		{"not in stock", `{}`, []string{`1h {"categories": ["c"]}`}, products(in(), out), "rest awaits_change watch 1:condition_not_met"},
		{"enough orders", `{}`, []string{`1h {"min_orders": 2, "max_orders": 3}`}, orders(3), "send 1 final"},
		{"too many", `{}`, []string{`1h {"max_orders": 3}`}, orders(4), "skip excluded"},
		{"a country", `{}`, []string{`1h {"countries": ["AE"]}`}, func(f *policy.Facts) { f.Country = "AE" }, "send 1 final"},
		{"no phone, so no country", `{}`, []string{`1h {"countries": ["AE"]}`}, asIs, "skip excluded"},

		{"a click may come", `{}`, []string{rest, `24h {"last_reminder": "clicked"}`}, asIs, "send 1"},
		{"none has", `{}`, []string{rest, `24h {"last_reminder": "clicked"}`}, afterFirst(0), "rest awaits_change 2:condition_not_met"},
		{"one has", `{}`, []string{rest, `24h {"last_reminder": "clicked"}`}, afterFirst(2), "send 2 final"},
		{"a price may drop", `{}`, []string{rest, `24h {"price_dropped": true}`}, asIs, "send 1 watch"},
		{
			"back, but another product", `{}`,
			[]string{`1h {"products": ["p2"], "back_in_stock": true}`},
			products(policy.Product{Back: true}, in()), "rest awaits_change watch 1:condition_not_met",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			d, err := withSteps(test.exclude, test.steps...)
			if err != nil {
				t.Fatal(err)
			}
			f := readyFacts()
			test.arrange(&f)
			assert.Equal(t, "the decision", brief(d.Plan(f, activity)), test.want)
		})
	}
}

func TestAStepForAClickLetsTheShopperPayFirst(t *testing.T) {
	d, _ := withSteps(`{}`, `1h {}`, `2h {"last_reminder": "clicked"}`)
	f := readyFacts()
	f.Used, f.ClickedAt = policy.UsedStep{Position: 1, After: hours(1)}, at(5)
	assert.Equal(t, "its time", d.Plan(f, at(5)).Next.At, at(5.25))
}

func TestMistakesInConditions(t *testing.T) {
	for want, steps := range map[string][]string{
		"steps[1].after after_catch_all":                 {`1h {"products": []}`, `1h {"min_orders": 1}`},
		"steps[1].after step_order":                      {`2h {"min_orders": 1}`, `1h {}`},
		"steps[0].when.max_orders no_orders_as_max":      {`1h {"max_orders": 0}`},
		"steps[0].when.max_orders max_orders_too_low":    {`1h {"min_orders": 3, "max_orders": 2}`},
		"steps[0].when.min_orders orders_for_first_time": {`1h {"min_orders": 1, "customers": "first_time"}`},
		"steps[0].when.countries[1] not_a_country":       {`1h {"countries": ["SA", "KSA"]}`},
		"steps[0].when.last_reminder no_earlier_step":    {`1h {"last_reminder": "clicked"}`},
		"steps[0].when.groups[0] not_an_id":              {`1h {"groups": ["my VIPs"]}`},
	} {
		_, err := withSteps(`{}`, steps...)
		found, _ := errors.AsType[shop.FieldErrors](err)
		assert.Equal(t, "the mistakes", fieldsAndCodes(found), want)
	}
	_, err := policy.Parse([]byte(`{"steps": [{"after": "1h", "messages": [
		{"channel": "sms", "text": {"en": "{{old_price}} {{unsubscribe_link}}"}}]}]}`))
	found, _ := errors.AsType[shop.FieldErrors](err)
	assert.Equal(t, "a price without a drop", fieldsAndCodes(found), "steps[0].messages[0].text.en price_placeholder")
}

func fieldsAndCodes(found []shop.FieldError) string {
	return strings.Join(sliceutil.Map(found, func(e shop.FieldError) string { return fmt.Sprint(e.Field, " ", e.Problem.Code()) }), "; ")
}

func TestOnlyAnAlternativeThatNobodyGetsIsWarnedOf(t *testing.T) {
	const large, small = `1h {"min_value": {"SAR": "300"}}`, `1h {"max_value": {"SAR": "300"}}`
	for _, test := range []struct {
		exclude, want string
		steps         []string
	}{
		{`{}`, "", []string{`1h {"customers": "first_time"}`, small, `1h {"countries": ["SA"]}`, `1h {}`}},
		{`{}`, "", []string{`1h {}`, `24h {"last_reminder": "not_clicked"}`, `24h {}`, `48h {"price_dropped": true}`}},
		{`{}`, "", []string{`1h {"groups": ["a"]}`, `1h {"groups": ["a", "b"]}`}},
		{`{}`, "steps[1] step_never_chosen", []string{large, `1h {"min_value": {"SAR": "500"}}`}},
		{`{}`, "steps[2] step_never_chosen", []string{`1h {"customers": "first_time"}`, `1h {"customers": "returning"}`, `1h {}`}},
		{`{"categories": ["c"]}`, "steps[0] step_excluded", []string{`1h {"categories": ["c"]}`, `1h {}`}},
	} {
		d, err := withSteps(test.exclude, test.steps...)
		if err != nil {
			t.Fatal(err)
		}
		found := sliceutil.WithoutFunc(d.Warnings(shop.Store{}, activity), func(e shop.FieldError) bool { return strings.Contains(e.Field, ".") })
		assert.Equal(t, fmt.Sprint(test.steps), fieldsAndCodes(found), test.want)
	}
}
