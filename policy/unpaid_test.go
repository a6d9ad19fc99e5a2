package policy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// remindingToPay is the default policy with the two ready reminders to pay.
func remindingToPay() policy.Document {
	document := policy.Default()
	document.UnpaidSteps = policy.ReadyUnpaidSteps()
	return document
}

// unpaidFacts are those of an order that was placed at the time of a ready cart's activity, and has 48 hours to be paid.
func unpaidFacts() policy.Facts {
	facts := readyFacts()
	facts.Payment = &policy.Payment{Order: "5", Progress: shop.OrderUnpaid}
	facts.Cart.ID, facts.Cart.Items, facts.Cart.CreatedAt = shop.OrderID("5").CartID(), nil, activity
	facts.Cart.Bill = shop.Bill{Unpaid: true, Deadline: activity.Add(48 * time.Hour)}
	return facts
}

func TestAnUnpaidOrderIsRemindedOnlyIfAllAgrees(t *testing.T) {
	type facts = policy.Facts
	other := func(after time.Duration, change func(*policy.Order)) func(*facts) {
		return func(f *facts) {
			f.Orders = []policy.Order{{ID: "4", PlacedAt: activity.Add(after)}}
			change(&f.Orders[0])
		}
	}
	paid, unpaid := func(*policy.Order) {}, func(o *policy.Order) { o.Unpaid = true }
	misdated := func(o *policy.Order) { o.PlacedBy = o.PlacedAt.Add(3 * time.Hour) }
	for _, c := range []struct {
		name   string
		change func(*facts)
		want   string
	}{
		{"as it is", func(*facts) {}, "send"},
		{"paid", func(f *facts) { f.Payment.Progress, f.Payment.Paid = shop.OrderAccepted, true }, "convert paid"},
		{"moved on by hand", func(f *facts) { f.Payment.Progress = shop.OrderAccepted }, "convert no_longer_pending"},
		{"in a status that Awda does not know", func(f *facts) { f.Payment.Progress = shop.OrderPlaced }, "convert no_longer_pending"},
		{"cancelled", func(f *facts) { f.Payment.Progress = shop.OrderCancelled }, "stop cancelled_unpaid"},
		{"once shown as paid", func(f *facts) { f.Payment.MayBePaid = true }, "stop may_be_paid"},
		{"not flagged as pending", func(f *facts) { f.Cart.Bill.Unpaid = false }, "skip may_be_paid"},
		{"cash on delivery", func(f *facts) { f.Cart.Bill.PayOnDelivery = true }, "skip pay_on_delivery"},
		{"a draft", func(f *facts) { f.Cart.Bill.Draft = true }, "skip draft_order"},
		{"a total of zero", func(f *facts) { f.Cart.Total.Amount = "0.00" }, "skip nothing_to_pay"},
		{"no total", func(f *facts) { f.Cart.Total = shop.Money{} }, "skip nothing_to_pay"},
		{"no link", func(f *facts) { f.Cart.CheckoutURL = "" }, "skip no_link"},
		{"no deadline", func(f *facts) { f.Cart.Bill.Deadline = time.Time{} }, "skip no_deadline"},
		{"no time left", func(f *facts) { f.Cart.Bill.Deadline = activity }, "expire payment_deadline"},
		{"too little time left", func(f *facts) { f.Cart.Bill.Deadline = activity.Add(33 * time.Minute) }, "rest payment_deadline"},
		{"opted out", func(f *facts) { f.OptedOut = true }, "stop opted_out"},
		{"no consent", func(f *facts) { f.Consented = nil }, "skip no_consent"},
		{"from before they were on", func(f *facts) { f.StartedAt = activity.Add(time.Second) }, "skip before_go_live"},
		{"a later order", other(time.Minute, paid), "stop ordered_again"},
		{"a later one that is unpaid too", other(time.Minute, unpaid), "stop ordered_again"},
		{"an earlier order", other(-time.Minute, paid), "send"},
		{"an earlier one that may be misdated", other(-time.Hour, misdated), "stop ordered_again"},
		{"an earlier try at paying", other(-time.Minute, func(o *policy.Order) { unpaid(o); misdated(o) }), "send"},
		{"a try in the same second, with a lower id", other(0, unpaid), "send"},
	} {
		document, f := remindingToPay(), unpaidFacts()
		c.change(&f)
		decision := document.For(shop.UnpaidOrder).Plan(f, activity)
		assert.Equal(t, c.name, strings.TrimSpace(fmt.Sprint(decision.Verdict, " ", decision.Reason)), c.want)
	}
}

func TestTheReadyRemindersToPayAllGoBeforeTheUsualDeadline(t *testing.T) {
	document := remindingToPay()
	for _, date := range []time.Time{time.Date(2027, 1, 4, 0, 0, 0, 0, riyadh), time.Date(2027, 2, 15, 0, 0, 0, 0, riyadh)} { // and in Ramadan
		for hour := range 24 {
			for _, channel := range shop.Channels() {
				placed, only := date.Add(time.Duration(hour)*time.Hour), []shop.Channel{channel}
				journey := document.Journey(policy.SampleCart{
					Kind: shop.UnpaidOrder, LeftAt: placed, Total: shop.Money{Amount: "10", Currency: "SAR"}, Zone: riyadh,
					Reachable: only, Connected: only,
				})
				assert.Equal(t, fmt.Sprint("messages by ", channel, " for an order of ", placed), len(journey.Messages), 2)
			}
		}
	}
	encoded, _ := json.Marshal(document)
	parsed := mustParse(t, string(encoded))
	assert.Equal(t, "warnings", fmt.Sprint(parsed.Warnings(shop.Store{}, activity)), "[]")
}

func TestAStepThatCannotGoBeforeTheDeadlineSaysSo(t *testing.T) {
	document := remindingToPay()
	journey := document.Journey(policy.SampleCart{
		Kind: shop.UnpaidOrder, LeftAt: time.Date(2027, 1, 4, 10, 0, 0, 0, riyadh), TimeToPay: policy.Duration(21 * time.Hour),
		Total: shop.Money{Amount: "10", Currency: "SAR"}, Zone: riyadh, Reachable: shop.Channels(), Connected: shop.Channels(),
	})
	assert.Equal(t, "sent", sliceutil.Map(journey.Messages, func(m policy.JourneyMessage) int { return m.Step }), []int{1})
	assert.Equal(t, "dropped", journey.Dropped, []policy.PassedStep{{Step: 2, Reason: policy.PaymentDeadline, HeldBy: policy.QuietHours}})

	document.UnpaidSteps[1].After = policy.Duration(72 * time.Hour)
	warnings := document.Warnings(shop.Store{}, activity)
	assert.Equal(t, "warnings", sliceutil.Map(warnings, func(w shop.FieldError) string { return w.Field + " " + string(w.Problem.Code()) }),
		[]string{"unpaid_steps[1] step_after_deadline"})
}

func TestEachKindOfStepRefusesWhatItCannotFill(t *testing.T) {
	sms := func(text string) string {
		return `"messages": [{"channel": "sms", "text": {"en": "` + text + ` {{unsubscribe_link}}"}}]`
	}
	unpaid := func(step string) string { return `{"unpaid_steps": [{"after": "1h", ` + step + `}]}` }
	for document, want := range map[string]string{
		unpaid(sms("{{order_number}} {{order_total}} {{payment_deadline}} {{payment_link}}")): "",
		unpaid(`"when": {"min_value": {"SAR": "100"}}, ` + sms("Pay")):                        "",
		`{"unpaid_steps": []}`: "",

		unpaid(sms("{{cart_link}}")):                                                          "unpaid_steps[0].messages[0].text.en",
		`{"steps": [{"after": "1h", ` + sms("{{payment_link}}") + `}]}`:                       "steps[0].messages[0].text.en",
		unpaid(`"coupon": {"kind": "free_shipping"}, ` + sms("Pay")):                          "unpaid_steps[0].coupon",
		unpaid(`"when": {"products": ["1"]}, ` + sms("Pay")):                                  "unpaid_steps[0].when.products",
		unpaid(`"messages": [{"channel": "whatsapp", "text": {"en": "Please pay for it."}}]`): "unpaid_steps[0].messages[0].text.en",
	} {
		assert.Equal(t, document, refusedFields(document), want)
	}
}

func TestOnlyAFactThatHoldsRemindersIsRequired(t *testing.T) {
	document := policy.Default()
	document.Steps[0].Coupon.Include.Categories, document.Steps[1].When.Groups = []shop.CategoryID{"1"}, []shop.GroupID{"2"}
	assert.Equal(t, "needs", document.Needs(), policy.Needs{Categories: policy.Wanted, Groups: policy.Required})
}
