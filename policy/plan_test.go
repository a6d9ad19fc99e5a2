package policy_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

var (
	riyadh   = time.FixedZone("Riyadh", 3*60*60)
	activity = time.Date(2026, time.June, 1, 10, 0, 0, 0, riyadh)
)

func hours(n float64) policy.Duration { return policy.Duration(n * float64(time.Hour)) }

// at returns the time some hours after the cart's last activity.
func at(n float64) time.Time { return activity.Add(time.Duration(hours(n))) }

func only(channels ...shop.Channel) []shop.Channel { return channels }

// readyFacts describe a cart that nothing stops or delays.
func readyFacts() policy.Facts {
	return policy.Facts{
		Zone:         riyadh,
		StartedAt:    at(-1000),
		HeardAt:      activity,
		LastActivity: activity,
		Cart: &shop.Cart{
			ID:          "this",
			Person:      shop.Person{Customer: "c1"},
			Total:       shop.Money{Amount: "50.00", Currency: "SAR"},
			Items:       []shop.Item{{Product: "p1", Quantity: 1}, {Product: "p2", Quantity: 2}},
			CheckoutURL: "https://shop.example/cart",
			CreatedAt:   at(-1),
		},
		EmailDomain:   "mail.example.com",
		EarlierOrders: new(0),
		Addressed:     shop.Channels(),
		Consented:     shop.Channels(),
		Connected:     shop.Channels(),
	}
}

// scene is the input of one plan: at first the default policy and a ready cart,
// at the moment of its last activity.
type scene struct {
	policy.Document
	policy.Facts
	now time.Time
}

type planTest struct {
	name    string
	arrange func(s *scene)
	want    policy.Decision // without ExpiresAt, which is always checked, and Passed, which TestPlanNamesEachPassedStep does
}

func runPlanTests(t *testing.T, tests []planTest) {
	t.Helper()
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := scene{policy.Default(), readyFacts(), activity}
			test.arrange(&s)
			want := test.want
			if !s.LastActivity.IsZero() {
				want.ExpiresAt = s.LastActivity.Add(time.Duration(s.MaxCartAge))
			}
			if diff := cmp.Diff(want, s.Plan(s.Facts, s.now), cmpopts.IgnoreFields(want, "Passed")); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func (s *scene) use(step int) {
	s.Used = policy.UsedStep{Position: step, After: s.Steps[step-1].After, Final: step == len(s.Steps)}
}

func (s *scene) order(id shop.OrderID, hour float64, namesCart bool) {
	s.Orders = append(s.Orders, policy.Order{ID: id, PlacedAt: at(hour), NamesCart: namesCart})
}

func (s *scene) contact(cart shop.CartID, hours ...float64) {
	for _, hour := range hours {
		s.Contacts = append(s.Contacts, policy.Contact{Cart: cart, At: at(hour)})
	}
}

func (s *scene) fail(step int, channel shop.Channel, unreachable bool) {
	s.Failures = append(s.Failures, policy.Failure{Step: step, Channel: channel, Unreachable: unreachable})
}

func reminder(step int, channel shop.Channel, hour float64, heldBy policy.Reason) policy.Reminder {
	after := policy.Default().Steps[step-1].After
	return policy.Reminder{Step: step, After: after, Final: step == 3, Channel: channel, At: at(hour), DelayedBy: heldBy}
}

func send(step int, hour float64, heldBy policy.Reason) policy.Decision {
	return policy.Decision{Verdict: policy.Send, Next: reminder(step, shop.WhatsApp, hour, heldBy)}
}

func sendBy(channel shop.Channel, step int, hour float64) policy.Decision {
	return policy.Decision{Verdict: policy.Send, Next: reminder(step, channel, hour, "")}
}

func skip(reason policy.Reason, hour float64) policy.Decision {
	return policy.Decision{Verdict: policy.Skip, Reason: reason, Next: policy.Reminder{At: at(hour)}}
}

func wouldSend(reason policy.Reason, next policy.Reminder) policy.Decision {
	return policy.Decision{Verdict: policy.Skip, Reason: reason, Next: next}
}

func dropped(hour float64, heldBy policy.Reason) policy.Decision {
	return policy.Decision{Verdict: policy.Rest, Reason: policy.TooOld, Next: policy.Reminder{At: at(hour), DelayedBy: heldBy}}
}

func stop(reason policy.Reason) policy.Decision {
	return policy.Decision{Verdict: policy.Stop, Reason: reason}
}

func convert(order shop.OrderID) policy.Decision {
	return policy.Decision{Verdict: policy.Convert, Reason: policy.Ordered, Order: order}
}

var (
	firstStep = send(1, 1, "")
	verify    = policy.Decision{Verdict: policy.Verify}
	expire    = policy.Decision{Verdict: policy.Expire, Reason: policy.TooOld}
	finished  = policy.Decision{Verdict: policy.Rest, Reason: policy.NoStepsLeft}
	recent    = policy.Decision{Verdict: policy.Stop, Reason: policy.RecentOrder, Order: "recent"}
)

// Each rule is tried together with all the rules that it outranks.
func TestPlanPrecedence(t *testing.T) {
	rules := []planTest{
		{"ordered", func(s *scene) { s.order("new", 1, false) }, convert("new")},
		{"uninstalled", func(s *scene) { s.Uninstalled = true }, stop(policy.Uninstalled)},
		{"opted out", func(s *scene) { s.OptedOut = true }, stop(policy.OptedOut)},
		{"status changed", func(s *scene) { s.StatusChangedAt = activity }, stop(policy.StatusChanged)},
		{"too old", func(s *scene) { s.now = at(168) }, expire},
		{"recent order", func(s *scene) { s.order("recent", -24, false) }, recent},
		{"superseded", func(s *scene) { s.Superseded = true }, stop(policy.Superseded)},
		{"finished", func(s *scene) { s.use(3) }, finished},
		{"before go-live", func(s *scene) { s.StartedAt = activity.Add(time.Second) }, skip(policy.BeforeGoLive, 1)},
		{"empty", func(s *scene) { s.Cart.Items = nil }, skip(policy.EmptyCart, 1)},
		{"excluded", func(s *scene) { s.Exclude.Customers = []shop.CustomerID{"c1"} }, skip(policy.Excluded, 1)},
		{"below the minimum", func(s *scene) { s.MinCartValue["SAR"] = "50.01" }, skip(policy.BelowMinValue, 1)},
		{"no link", func(s *scene) { s.Cart.CheckoutURL = "" }, skip(policy.NoLink, 1)},
		{"no address", func(s *scene) { s.Addressed = nil }, skip(policy.NoAddress, 1)},
		{"nothing in the way", func(*scene) {}, firstStep},
	}
	var tests []planTest
	for i, rule := range rules {
		tests = append(tests, planTest{rule.name, func(s *scene) {
			for _, applied := range rules[i:] {
				applied.arrange(s)
			}
		}, rule.want})
	}
	runPlanTests(t, tests)
}

func TestPlanStops(t *testing.T) {
	unheard := func(s *scene) { s.LastActivity, s.Cart = time.Time{}, nil }
	runPlanTests(t, []planTest{
		{"order at the last activity", func(s *scene) { s.order("a", 0, false) }, convert("a")},
		{"earliest later order", func(s *scene) { s.order("a", 3, false); s.order("b", 2, false); s.order("c", -1, false) }, convert("b")},
		{"naming order preferred", func(s *scene) { s.order("a", 1, false); s.order("b", 2, true) }, convert("b")},
		{"naming order however old", func(s *scene) { s.order("a", -500, true) }, convert("a")},
		{"order before recent_order", func(s *scene) { s.order("a", -24.01, false) }, firstStep},
		{"an earlier order that came to nothing", func(s *scene) { s.order("a", -1, false); s.Orders[0].Void = true }, firstStep},
		{"a later one still converts", func(s *scene) { s.order("a", 1, false); s.Orders[0].Void = true }, convert("a")},
		{"activity after a status change", func(s *scene) { s.StatusChangedAt = at(-0.01) }, firstStep},
		{"no activity, naming order", func(s *scene) { unheard(s); s.order("a", 0, true) }, convert("a")},
		{"no activity, other order", func(s *scene) { unheard(s); s.order("a", 0, false) }, verify},
		{"no activity, status change", func(s *scene) { unheard(s); s.StatusChangedAt = activity }, stop(policy.StatusChanged)},
		{"unread", func(s *scene) { s.Cart = nil }, verify},
		{"unread and finished", func(s *scene) { s.Cart = nil; s.use(3) }, verify},
		{"unread before go-live", func(s *scene) { s.Cart, s.StartedAt = nil, at(1) }, skip(policy.BeforeGoLive, 1)},
		{"unread, finished, before go-live", func(s *scene) { s.Cart, s.StartedAt = nil, at(1); s.use(3) }, skip(policy.BeforeGoLive, 0)},
	})
}

func TestPlanQualifies(t *testing.T) {
	runPlanTests(t, []planTest{
		{"in the second of going live", func(s *scene) { s.StartedAt = activity.Add(999 * time.Millisecond) }, firstStep},
		{"at the edge of the backfill", func(s *scene) { s.StartedAt, s.Backfill = at(5), hours(5) }, firstStep},
		{"beyond the backfill", func(s *scene) { s.StartedAt, s.Backfill = at(5), hours(4.9) }, skip(policy.BeforeGoLive, 1)},
		{"no quantity", func(s *scene) { s.Cart.Items = []shop.Item{{Product: "p1"}} }, skip(policy.EmptyCart, 1)},
		{"excluded product", func(s *scene) { s.Exclude.Products = []shop.ProductID{"p2"} }, skip(policy.Excluded, 1)},
		{"excluded domain", func(s *scene) { s.Exclude.EmailDomains = []string{"mail.example.com"} }, skip(policy.Excluded, 1)},
		{"excluded parent domain", func(s *scene) { s.Exclude.EmailDomains = []string{"example.com"} }, skip(policy.Excluded, 1)},
		{"similar domains", func(s *scene) { s.Exclude.EmailDomains = []string{"ample.com", "a.mail.example.com"} }, firstStep},
		{
			"a crawler", func(s *scene) { s.EmailDomain = "storebotmail.joonix.net" },
			policy.Decision{Verdict: policy.Skip, Reason: policy.Excluded, Crawler: true, Next: policy.Reminder{At: at(1)}},
		},
		{
			"a crawler is marked whatever ends its cart", func(s *scene) { s.EmailDomain, s.Superseded = "joonix.net", true },
			policy.Decision{Verdict: policy.Stop, Reason: policy.Superseded, Crawler: true},
		},
		{"like a crawler", func(s *scene) { s.EmailDomain = "notjoonix.net" }, firstStep},
		{"crawlers let in", func(s *scene) { s.EmailDomain, s.Exclude.Crawlers = "joonix.net", false }, firstStep},
		{"exactly the minimum", func(s *scene) { s.MinCartValue["SAR"] = "50" }, firstStep},
		{"another currency's minimum", func(s *scene) { s.MinCartValue["AED"] = "99" }, firstStep},
		{"no total, no minimum", func(s *scene) { s.Cart.Total = shop.Money{} }, firstStep},
		{"no total, a minimum", func(s *scene) { s.Cart.Total, s.MinCartValue["AED"] = shop.Money{}, "1" }, skip(policy.BelowMinValue, 1)},
		{"skip names the next step's time", func(s *scene) { s.use(1); s.Cart.Items = nil }, skip(policy.EmptyCart, 24)},
		{"skip is not in the past", func(s *scene) { s.now, s.Cart.Items = at(5), nil }, skip(policy.EmptyCart, 5)},
	})
}

func TestPlanChoosesTheStep(t *testing.T) {
	runPlanTests(t, []planTest{
		{"second", func(s *scene) { s.use(1) }, send(2, 24, "")},
		{"last", func(s *scene) { s.use(2) }, send(3, 72, "")},
		{"position must exceed the used one", func(s *scene) { s.Used = policy.UsedStep{Position: 2, After: hours(0.5)} }, send(3, 72, "")},
		{"after must exceed the used one", func(s *scene) { s.Used = policy.UsedStep{Position: 1, After: hours(24)} }, send(3, 72, "")},
		{"neither does", func(s *scene) { s.Used = policy.UsedStep{Position: 1, After: hours(72)} }, finished},
		{"a step after no delay", func(s *scene) { s.Steps[0].After = 0 }, policy.Decision{
			Verdict: policy.Send, Next: policy.Reminder{Step: 1, Channel: shop.WhatsApp, At: at(0.25)},
		}},
		{"settle", func(s *scene) { s.HeardAt = at(2) }, send(1, 2.25, "")},
		{"min_cart_age", func(s *scene) { s.MinCartAge = hours(4) }, send(1, 3, "")},
		{"held past the next one's delay", func(s *scene) { s.contact("other", 9) }, send(1, 25, policy.MinGap)},
		{"due when too old", func(s *scene) { s.use(2); s.MaxCartAge = hours(72) }, dropped(72, "")},
	})
}

func TestPlanChoosesTheChannel(t *testing.T) {
	wouldBe := reminder(1, shop.WhatsApp, 1, "")
	runPlanTests(t, []planTest{
		{"by address", func(s *scene) { s.Addressed = only(shop.Email) }, sendBy(shop.Email, 1, 1)},
		{"by consent", func(s *scene) { s.Consented = only(shop.Email, shop.SMS) }, sendBy(shop.SMS, 1, 1)},
		{"by provider", func(s *scene) { s.Connected = only(shop.SMS) }, sendBy(shop.SMS, 1, 1)},
		{"a failure bars its step", func(s *scene) { s.fail(1, shop.WhatsApp, false) }, sendBy(shop.SMS, 1, 1)},
		{"and no other", func(s *scene) { s.fail(1, shop.WhatsApp, false); s.use(1) }, send(2, 24, "")},
		{"a later step's failure", func(s *scene) { s.fail(2, shop.WhatsApp, false); s.use(1) }, sendBy(shop.SMS, 2, 24)},
		{"unreachable bars all", func(s *scene) { s.fail(1, shop.WhatsApp, true); s.use(1) }, sendBy(shop.SMS, 2, 24)},
		{"a barred step is passed over", func(s *scene) { s.Connected = only(shop.SMS); s.fail(1, shop.SMS, false) }, sendBy(shop.SMS, 2, 24)},
		{"an unusable later step does not displace", func(s *scene) {
			s.now, s.Connected, s.Steps[1].Messages = at(30), only(shop.SMS), s.Steps[1].Messages[:1]
		}, sendBy(shop.SMS, 1, 30)},
		{"undeliverable", func(s *scene) { s.Connected = only(shop.SMS); s.fail(1, shop.SMS, true) }, skip(policy.Undeliverable, 1)},
		{"no address for the remaining steps", func(s *scene) {
			s.use(2)
			s.Addressed, s.Steps[2].Messages = only(shop.Email), s.Steps[2].Messages[:2]
		}, skip(policy.NoAddress, 72)},
		{"no consent", func(s *scene) { s.Consented = nil }, wouldSend(policy.NoConsent, wouldBe)},
		{"attested needs a statement", func(s *scene) { s.Consented, s.Consent = nil, policy.Attested }, wouldSend(policy.NoConsent, wouldBe)},
		{"attested", func(s *scene) { s.Consented, s.Consent, s.Attested = nil, policy.Attested, true }, firstStep},
		{"a statement under explicit", func(s *scene) { s.Consented, s.Attested = nil, true }, wouldSend(policy.NoConsent, wouldBe)},
		{
			"attested, but muted", func(s *scene) { s.Consent, s.Attested, s.Muted = policy.Attested, true, true },
			wouldSend(policy.NoConsent, wouldBe),
		},
		{
			"attested, but opted out", func(s *scene) { s.Consent, s.Attested, s.OptedOut = policy.Attested, true, true },
			policy.Decision{Verdict: policy.Stop, Reason: policy.OptedOut},
		},
		{
			"attested, but one channel refused",
			func(s *scene) {
				s.Consent, s.Attested, s.Consented, s.Refused = policy.Attested, true, nil, only(shop.WhatsApp)
			}, sendBy(shop.SMS, 1, 1),
		},
		{"a bounce bars its channel", func(s *scene) { s.Bounced = only(shop.WhatsApp) }, sendBy(shop.SMS, 1, 1)},
		{
			"the only address bounced", func(s *scene) { s.Addressed, s.Bounced = only(shop.Email), only(shop.Email) },
			skip(policy.Undeliverable, 1),
		},
		{"muted", func(s *scene) { s.Muted = true }, wouldSend(policy.NoConsent, wouldBe)},
		{"no provider", func(s *scene) { s.Connected = nil }, wouldSend(policy.NoChannel, wouldBe)},
		{"neither", func(s *scene) { s.Consented, s.Connected = nil, nil }, wouldSend(policy.NoConsent, wouldBe)},
		{
			"each on another channel", func(s *scene) { s.Consented, s.Connected = only(shop.SMS), only(shop.Email) },
			wouldSend(policy.NoConsent, wouldBe),
		},
		{
			"a provider without an address", func(s *scene) { s.Addressed, s.Connected = only(shop.Email), only(shop.SMS) },
			wouldSend(policy.NoChannel, reminder(1, shop.Email, 1, "")),
		},
		{
			"what would be sent obeys limits and failures", func(s *scene) { s.Consented, s.now = nil, at(11); s.fail(1, shop.WhatsApp, false) },
			wouldSend(policy.NoConsent, reminder(1, shop.SMS, 23, policy.QuietHours)),
		},
		{"nothing would fit", func(s *scene) { s.Consented, s.MinGap = nil, hours(200); s.contact("other", 0) }, skip(policy.NoConsent, 1)},
	})
}

func TestPlanPostpones(t *testing.T) {
	runPlanTests(t, []planTest{
		{"gap since the latest", func(s *scene) { s.contact("other", -12, -40) }, send(1, 4, policy.MinGap)},
		{"gap just over", func(s *scene) { s.contact("other", -15) }, firstStep},
		{"under the frequency cap", func(s *scene) { s.contact("other", -20, -40) }, firstStep},
		{"frequency cap", func(s *scene) { s.contact("other", -20, -166, -165, -40) }, send(1, 3, policy.FrequencyCap)},
		{"frequency window just passed", func(s *scene) { s.contact("other", -20, -167, -40) }, firstStep},
		{"sequence cap counts first contacts", func(s *scene) {
			s.contact("a", -300, -715)
			s.contact("b", -500)
			s.contact("c", -400)
		}, send(1, 5, policy.SequenceCap)},
		{"sequence cap counts carts", func(s *scene) { s.contact("a", -300, -400, -500) }, firstStep},
		{"a begun sequence goes on", func(s *scene) {
			s.SequenceCap.Sequences = 1
			s.use(1)
			s.contact("a", -300)
			s.contact("this", 1)
		}, send(2, 24, "")},
		{"gap, then quiet hours", func(s *scene) { s.contact("other", -3) }, send(1, 23, policy.QuietHours)},
		{"dropped by the gap", func(s *scene) { s.MinGap = hours(180); s.contact("other", 0) }, dropped(180, policy.MinGap)},
		{"dropped by quiet hours", func(s *scene) { s.now, s.MaxCartAge = at(13), hours(23) }, dropped(23, policy.QuietHours)},
		{"the longest durations", func(s *scene) {
			s.MaxCartAge, s.Backfill, s.MinGap, s.Steps[2].After = math.MaxInt64, math.MaxInt64, math.MaxInt64, math.MaxInt64
			s.contact("other", 0)
		}, policy.Decision{
			Verdict: policy.Rest, Reason: policy.TooOld, Next: policy.Reminder{At: activity.Add(math.MaxInt64), DelayedBy: policy.MinGap},
		}},
	})
}

func TestPlanAfterAnOutage(t *testing.T) {
	runPlanTests(t, []planTest{
		{"only the latest overdue step goes", func(s *scene) { s.now = at(30) }, send(2, 30, "")},
		{"the passed step never follows", func(s *scene) { s.now = at(30); s.use(2); s.contact("this", 30) }, send(3, 72, "")},
		{"until the next one's time", func(s *scene) { s.now = at(23.9) }, send(1, 23.9, "")},
		{"and that is its shifted time", func(s *scene) { s.now, s.MinGap = at(30), hours(30) }, send(1, 30, "")},
		{"a step that just missed the evening", func(s *scene) {
			s.Steps[0].After, s.Steps[1].After, s.MinGap, s.now = hours(11.9), hours(14), hours(2), at(12.1)
		}, policy.Decision{Verdict: policy.Send, Next: policy.Reminder{
			Step: 1, After: hours(11.9), Channel: shop.WhatsApp, At: at(23), DelayedBy: policy.QuietHours,
		}}},
		{"the next one would be too late", func(s *scene) {
			s.Steps[1].Messages, s.MaxCartAge, s.now = s.Steps[1].Messages[1:2], hours(40), at(35)
		}, send(1, 35, "")},
		{"all overdue", func(s *scene) { s.now = at(100) }, send(3, 100, "")},
	})
}

func TestPlanNamesEachPassedStep(t *testing.T) {
	for want, arrange := range map[string]func(*scene){
		"[]":                              func(*scene) {},
		"[{1 overtaken } {2 overtaken }]": func(s *scene) { s.now = at(100) },
		"[{1 condition_not_met }]":        func(s *scene) { s.Steps[0].When.Customers = policy.Returning },
		"[{1 before_restore }]":           func(s *scene) { s.RestoredAt = at(2) },
		"[{1 undeliverable }]":            func(s *scene) { s.Connected = only(shop.SMS); s.fail(1, shop.SMS, false) },
		"[{1 no_channel template}]":       func(s *scene) { s.Connected, s.Unapproved = only(shop.WhatsApp), []int{1} },
		"[{1 no_consent }]": func(s *scene) {
			s.Consented, s.Steps[0].Messages = only(shop.Email), s.Steps[0].Messages[:2]
		},
		"[{3 too_old }]": func(s *scene) { s.use(2); s.MaxCartAge = hours(72) },
		"[{2 too_old min_gap} {3 too_old min_gap}]": func(s *scene) { s.use(1); s.contact("this", 1); s.MinGap = hours(200) },
	} {
		s := scene{policy.Default(), readyFacts(), activity}
		arrange(&s)
		if got := fmt.Sprint(s.Plan(s.Facts, s.now).Passed); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPlanStartsARefilledCartAgain(t *testing.T) {
	ended := func(s *scene) {
		s.use(3)
		s.Used.At, s.Reminded = at(-120), []shop.ProductID{"p1"}
		s.contact("this", -192, -168, -120)
	}
	again := func(decision policy.Decision) policy.Decision {
		decision.Refilled, decision.Next.Refill = true, 1
		return decision
	}
	runPlanTests(t, []planTest{
		{"a new product", ended, again(firstStep)},
		{"the same products", func(s *scene) { ended(s); s.Reminded = []shop.ProductID{"p1", "p2", "p3"} }, finished},
		{"a line without a quantity", func(s *scene) { ended(s); s.Cart.Items[1].Quantity = 0 }, finished},
		{"not added by the shopper", func(s *scene) { ended(s); s.Used.At = at(0.1) }, finished},
		{"nothing is known of its reminders", func(s *scene) { ended(s); s.Reminded = nil }, finished},
		{"a sequence under way goes on", func(s *scene) { ended(s); s.use(1) }, send(2, 24, "")},
		{"one whose last step cannot reach her", func(s *scene) {
			ended(s)
			s.use(2)
			s.Addressed, s.Steps[2].Messages = only(shop.WhatsApp), s.Steps[2].Messages[2:]
		}, again(firstStep)},
		{"it counts toward the sequence cap", func(s *scene) {
			ended(s)
			s.SequenceCap = policy.SequenceLimit{Sequences: 1, Per: hours(196)}
		}, again(send(1, 4, policy.SequenceCap))},
		{"an earlier sequence's failure is forgotten", func(s *scene) { ended(s); s.fail(1, shop.WhatsApp, false) }, again(firstStep)},
		{"its own is not", func(s *scene) {
			ended(s)
			s.Failures = []policy.Failure{{Step: 1, Refill: 1, Channel: shop.WhatsApp}}
		}, again(sendBy(shop.SMS, 1, 1))},
	})
}

func TestPlanLeavesOldCartsAlone(t *testing.T) {
	d := policy.Default()
	for days := 1; days <= 700; days++ {
		f := readyFacts()
		f.StartedAt = activity.AddDate(0, 0, days)
		f.HeardAt = f.StartedAt
		want := policy.BeforeGoLive
		if days >= 7 {
			want = policy.TooOld
		}
		if got := d.Plan(f, f.StartedAt); got.Reason != want {
			t.Fatalf("a cart %d days old at installation: %+v, want %s", days, got, want)
		}
	}
	runPlanTests(t, []planTest{
		{"an added step restarts nothing", func(s *scene) { s.Used = policy.UsedStep{Position: 2, After: hours(24), Final: true} }, finished},
	})
}

func busyScene() scene {
	s := scene{policy.Default(), readyFacts(), at(11)}
	s.contact("a", -300, -400)
	s.contact("b", -20)
	s.order("old", -300, false)
	return s
}

func TestPlanDoesNotAllocate(t *testing.T) {
	s := busyScene()
	if n := testing.AllocsPerRun(10, func() { s.Plan(s.Facts, s.now) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkPlan(b *testing.B) {
	s := busyScene()
	b.ReportAllocs()
	for b.Loop() {
		s.Plan(s.Facts, s.now)
	}
}
