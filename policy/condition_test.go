package policy_test

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func sar(amount string) map[string]string { return map[string]string{"SAR": amount} }

func TestConditions(t *testing.T) {
	first := func(when policy.Condition) func(*scene) { return func(s *scene) { s.Steps[0].When = when } }
	forReturning := policy.Condition{Customers: policy.Returning}
	passedOver, last := send(2, 24, ""), send(2, 24, "")
	last.Next.Final = true

	runPlanTests(t, []planTest{
		{"both bounds are included", first(policy.Condition{MinValue: sar("50"), MaxValue: sar("50")}), firstStep},
		{"below", first(policy.Condition{MinValue: sar("50.01")}), passedOver},
		{"above", first(policy.Condition{MaxValue: sar("49.99")}), passedOver},
		{"an unlisted currency", first(policy.Condition{MinValue: map[string]string{"AED": "1"}}), passedOver},
		{"a currency in one bound", first(policy.Condition{MinValue: map[string]string{"AED": "99"}, MaxValue: sar("60")}), firstStep},
		{"no total", func(s *scene) { s.Cart.Total, s.Steps[0].When.MaxValue = shop.Money{}, sar("60") }, passedOver},
		{"a newcomer's step", first(policy.Condition{Customers: policy.FirstTime}), firstStep},
		{"not a newcomer", func(s *scene) { s.EarlierOrders, s.Steps[0].When.Customers = new(1), policy.FirstTime }, passedOver},
		{"a regular's step", func(s *scene) { s.EarlierOrders, s.Steps[0].When = new(1), forReturning }, firstStep},
		{"not a regular", first(forReturning), passedOver},
		{"every part must hold", first(policy.Condition{Customers: policy.FirstTime, MinValue: sar("60")}), passedOver},
		{"the last that applies is final", func(s *scene) { s.use(1); s.Steps[2].When = forReturning }, last},
		{"an overdue step that does not apply displaces none", func(s *scene) { s.now, s.Steps[1].When = at(30), forReturning }, send(1, 30, "")},
		{"none that remains applies", func(s *scene) { s.use(2); s.Steps[2].When = forReturning }, finished},
		{"none applies at all", func(s *scene) { s.Steps = s.Steps[:1]; s.Steps[0].When = forReturning }, skip(policy.Excluded, 1)},
		{"its channels are not counted", func(s *scene) {
			s.Addressed, s.Steps = only(shop.Email), s.Steps[:2]
			s.Steps[0].Messages, s.Steps[1].When = s.Steps[0].Messages[:1], forReturning
		}, skip(policy.NoAddress, 1)},
	})
}

func TestAsksHistory(t *testing.T) {
	d := policy.Default()
	if d.Steps[0].When.MinValue = sar("1"); d.Needs().Orders != 0 {
		t.Error("a bound on value asks for the person's history")
	}
	if d.Steps[2].When.Customers = policy.FirstTime; d.Needs().Orders != 1 {
		t.Error("a step for newcomers does not ask for the person's history")
	}
}

func TestASequenceIsTheStepsThatApply(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		s := scene{policy.Default(), readyFacts(), activity}
		s.EarlierOrders = new(rapid.IntRange(0, 1).Draw(t, "orders"))
		barred := map[bool]policy.Audience{true: policy.FirstTime, false: policy.Returning}[*s.EarlierOrders > 0]
		var want, got []int
		for i := range s.Steps {
			least := rapid.IntRange(47, 51).Draw(t, "least")
			audience := rapid.SampledFrom([]policy.Audience{"", policy.FirstTime, policy.Returning}).Draw(t, "audience")
			s.Steps[i].When = policy.Condition{MinValue: sar(strconv.Itoa(least)), Customers: audience}
			if least <= 50 && audience != barred {
				want = append(want, i+1)
			}
		}
		for d := s.Plan(s.Facts, s.now); d.Verdict == policy.Send && len(got) <= len(want); d = s.Plan(s.Facts, s.now) {
			got = append(got, d.Next.Step)
			s.now, s.Used = d.Next.At, policy.UsedStep{Position: d.Next.Step, After: d.Next.After, Final: d.Next.Final}
		}
		if !slices.Equal(got, want) || s.Used.Final != (len(want) > 0) {
			t.Fatalf("sent steps %v, ending with %+v; want %v", got, s.Used, want)
		}
	})
}
