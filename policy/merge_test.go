package policy_test

import (
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

type edit func(*policy.Document)

func defaultWith(edits ...edit) *policy.Document {
	d := policy.Default()
	for _, change := range edits {
		change(&d)
	}
	return &d
}

func TestMergeKeepsBothEditsAndPrefersOneWhereTheyClash(t *testing.T) {
	sms := func(step int, text string) edit {
		return func(d *policy.Document) { d.Steps[step].Messages[1].Text.English = text }
	}
	coupon := func(c policy.Coupon) edit { return func(d *policy.Document) { d.Steps[0].Coupon = c } }
	exclude := func(id shop.ProductID) edit {
		return func(d *policy.Document) { d.Exclude.Products = append(d.Exclude.Products, id) }
	}
	wakeAt := func(hour policy.TimeOfDay) edit { return func(d *policy.Document) { d.QuietHours[0].To = hour * 60 } }
	var (
		arabic     edit = func(d *policy.Document) { d.Steps[0].Messages[1].Text.Arabic = "أهلًا" }
		dailyCap   edit = func(d *policy.Document) { d.DailyCap = 5 }
		reorder    edit = func(d *policy.Document) { slices.Reverse(d.Steps[0].Messages) }
		dropSMS    edit = func(d *policy.Document) { d.Steps[0].Messages = slices.Delete(d.Steps[0].Messages, 1, 2) }
		dropSecond edit = func(d *policy.Document) { d.Steps = slices.Delete(d.Steps, 1, 2) }
		addVariant edit = func(d *policy.Document) { d.Variants = []policy.Variant{{Name: "B", Steps: policy.Default().Steps}} }
		addSecond  edit = func(d *policy.Document) {
			d.Steps = slices.Insert(d.Steps, 1, policy.Step{After: policy.Duration(4 * time.Hour)})
		}
	)
	for name, c := range map[string]struct {
		first, second edit
		clash         bool
	}{
		"a text and a rule":                {sms(0, "a"), dailyCap, false},
		"two languages of one text":        {sms(0, "a"), arabic, false},
		"a text and the order of channels": {sms(0, "a"), reorder, false},
		"a text and an earlier new step":   {sms(2, "a"), addSecond, false},
		"a text and an earlier step gone":  {sms(2, "a"), dropSecond, false},
		"a text and a new variant":         {sms(0, "a"), addVariant, false},
		"one text":                         {sms(0, "a"), sms(0, "b"), true},
		"a text and its step gone":         {sms(1, "a"), dropSecond, true},
		"a text and its channel gone":      {sms(0, "a"), dropSMS, true},
		"one quiet window":                 {wakeAt(7), wakeAt(10), true},
		"two coupons": {
			coupon(policy.Coupon{Kind: shop.FixedAmount, Amount: "20"}), coupon(policy.Coupon{Kind: shop.Percentage, Percent: 5}), true,
		},
	} {
		first, second := defaultWith(c.first), defaultWith(c.second)
		for _, sides := range [][2]*policy.Document{{first, second}, {second, first}} {
			want := sides[0]
			if !c.clash {
				want = defaultWith(c.first, c.second)
			}
			got := defaultWith().Merge(sides[0], sides[1])
			if differences := want.Compare(&got); len(differences) > 0 {
				t.Errorf("%s: %.200s", name, differences)
			}
		}
	}

	got := defaultWith().Merge(defaultWith(exclude("1")), defaultWith(exclude("2")))
	if !slices.Equal(got.Exclude.Products, []shop.ProductID{"1", "2"}) {
		t.Errorf("two excluded products became %v", got.Exclude.Products)
	}
}
