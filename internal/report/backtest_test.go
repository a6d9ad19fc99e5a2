package report_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/report/backtest"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func runBacktest(s *world.Store, draft string) report.Backtest {
	s.World.Settle()
	return world.Decode[report.Backtest](s.World, s.World.Must(http.MethodPost, s.Path("/policies/backtests"), draft))
}

// month is a store whose shoppers do a little of everything. They act on the
// half hour and reminders fall due on the hour, so that no second decides.
type month struct {
	*world.Store
	random *rand.Rand
	carts  []fakesalla.Cart
	bought map[shop.CartID]bool
}

func (m *month) leaveCart() {
	cart := fakesalla.Cart{Shopper: m.NewShopper("سارة"), Total: []string{"20", "150", "300", "900"}[m.random.IntN(4)]}
	switch luck := m.random.IntN(10); {
	case luck < 3 && len(m.carts) > 0:
		cart.Shopper = m.carts[m.random.IntN(len(m.carts))].Shopper
	case luck == 3: // no consent
	case luck == 4:
		m.SMS.Script(shop.Address(cart.Shopper.Phone), fakeproviders.Behaviour{Reply: fakeproviders.BadRecipient})
		fallthrough
	default:
		m.Grant(cart.Shopper)
	}
	m.carts = append(m.carts, m.Abandon(cart))
}

func (m *month) disturbCart() {
	cart := &m.carts[len(m.carts)-1-m.random.IntN(min(len(m.carts), 12))]
	if m.bought[cart.ID] {
		return
	}
	switch m.random.IntN(8) {
	case 0:
		buy(m.Store, *cart, "100")
		m.bought[cart.ID] = true
	case 1:
		m.PutOrder(fakesalla.Order{Shopper: cart.Shopper}) // its event is lost
	case 2:
		cart.Status, m.bought[cart.ID] = shop.CartPurchased, true
		m.PutCart(*cart)
	case 3:
		m.Revoke(cart.Shopper)
	case 4:
		m.Grant(cart.Shopper)
	case 5:
		m.World.Deliver(m.CartStatusChanged(*cart, "cancelled"))
	default:
		cart.UpdatedAt, cart.Total = m.World.Clock.Now(), "400"
		*cart = m.PutCart(*cart)
		m.World.Deliver(m.CartUpdated(*cart))
	}
}

// sent is what the engine really did with a cart.
func (m *month) sent(cart fakesalla.Cart) (messages []string) {
	for _, message := range m.View(cart).Messages {
		for _, change := range message.History {
			if change.To == "sent" {
				sent := backtest.PlannedMessage{Step: message.Step, Channel: shop.Channel(message.Channel), At: change.At}
				messages = append(messages, describe(sent))
			}
		}
	}
	return messages
}

// gave reports whether the engine had a reason not to remind a cart.
func (m *month) gave(cart shop.CartID, reason string) bool {
	view := m.View(fakesalla.Cart{ID: cart})
	return reason == view.Arm || reason == "bought_first" && view.State == "converted" || reason == "waiting" && view.State == "scheduled" ||
		slices.ContainsFunc(view.History, func(change world.ChangeView) bool { return change.Reason == reason })
}

func describe(m backtest.PlannedMessage) string {
	return fmt.Sprint(m.Step, " ", m.Channel, " ", m.At.Round(30*time.Minute).UTC())
}

func TestABacktestOfTheLivePolicyReproducesTheEnginesMonth(t *testing.T) {
	w, s := liveStore(t, `"settle": "15m", "min_gap": "16h", "quiet_hours": [{"from": "20:00", "to": "09:00"}], "holdout_percent": 15,
		"frequency_cap": {"messages": 3, "per": "168h"}, "sequence_cap": {"sequences": 2, "per": "720h"}, "min_cart_value": {"SAR": "50"}, `+
		variant("slow", worldtest.Policy("", "4h30m", "47h30m")), "1h30m", "23h30m", "71h30m")
	m := &month{Store: s, random: rand.New(rand.NewPCG(5, 6)), bought: map[shop.CartID]bool{}}
	moment := worldtest.Monday.Add(30 * time.Minute)
	for range 9 {
		for _, wait := range []time.Duration{time.Hour, 8 * time.Hour, 67 * time.Hour} {
			w.Pass(moment.Sub(w.Clock.Now()))
			for range 3 {
				m.leaveCart()
			}
			w.Skip(time.Minute)
			for range 2 {
				m.disturbCart()
			}
			moment = moment.Add(wait)
		}
	}
	w.Pass(day)

	calls, messages := len(s.Calls()), s.SMS.Count()+s.Email.Count()
	got := runBacktest(s, worldtest.Policy(`"max_cart_age": "0s"`, "1h")) // under which every cart differs
	assert.Equal(t, "calls and messages", []int{len(s.Calls()), s.SMS.Count() + s.Email.Count()}, []int{calls, messages})
	planned := map[shop.CartID][]string{}
	for _, difference := range got.Differences {
		if reason := string(difference.Live.Reason); reason != "" && !m.gave(difference.Cart, reason) {
			t.Errorf("the engine never said %s of cart %s", reason, difference.Cart)
		}
		for _, message := range difference.Live.Messages {
			planned[difference.Cart] = append(planned[difference.Cart], describe(message))
		}
	}
	for _, cart := range m.carts {
		assert.Equal(t, "cart "+string(cart.ID), planned[cart.ID], m.sent(cart))
	}
	assert.Equal(t, "totals",
		[]int{got.Carts, got.Live.Messages.Count, got.Draft.Messages.Count}, []int{len(m.carts), summary(s).Harm.Messages, 0})
	t.Logf("%d carts, %d messages, and %v", got.Carts, got.Live.Messages.Count, reasons(got.Live.NotReminded))
}

func TestABacktestShowsWhatADraftWouldChange(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	setPrices(s)
	carts := abandon(s, 3)
	small := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة"), Total: "20"})
	w.Pass(2 * time.Hour)
	buy(s, carts[0], "10")
	w.Skip(2 * day)

	assert.Equal(t, "the live policy beside itself", runBacktest(s, worldtest.Policy("", "1h")).Differing, 0)
	got := runBacktest(s, worldtest.Policy(`"min_cart_value": {"SAR": "50"}`, "1h", "5h"))
	assert.Equal(t, "messages",
		[]any{got.Live.Messages.Count, got.Draft.Messages.Count, sums(got.Draft.Messages.Cost.Total)}, []any{4, 5, "1.00 SAR"})
	assert.Equal(t, "differences", []any{got.Differing, got.Differences[0].Cart, string(got.Differences[0].Draft.Reason)},
		[]any{3, small.ID, "below_min_value"})

	capped := runBacktest(s, worldtest.Policy(`"daily_cap": 1`, "1h"))
	assert.Equal(t, "one a day for three days", capped.Draft.Messages.Count, 3)
	assert.Equal(t, "the version in force", get[struct{ Version int }](s, "/policies/current").Version, got.LiveVersion)
}

func TestABacktestInPartsCountsEveryCartAndSharesADailyCap(t *testing.T) {
	const carts = 600
	s := seeded(t, carts)
	got := runBacktest(s, worldtest.Policy("", "30m"))
	assert.Equal(t, "carts, reminded and differing", []int{got.Carts, got.Draft.Reminded.Count, got.Differing, len(got.Differences)},
		[]int{carts, carts, carts, 200})
	if capped := runBacktest(s, worldtest.Policy(`"daily_cap": 1`, "30m")).Draft.Messages.Count; capped == 0 || capped > 30 {
		t.Errorf("a cap of one a day let %d messages through in four weeks", capped)
	}
}

func TestABacktestCountsOnlyTheCouponsThatShoppersWouldSee(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	abandon(s, 1)
	w.Pass(2 * time.Hour)
	w.Skip(day)

	const (
		sms    = `"channel": "sms", "text": {"en": "{{cart_link}} {{unsubscribe_link}}"}`
		email  = `"channel": "email", "subject": {"en": "Hello"}, "text": {"en": "{{cart_link}}"}`
		onSMS  = `{` + sms + `, "with_coupon": {"text": {"en": "{{coupon_code}} {{unsubscribe_link}}"}}}`
		onMail = `{` + sms + `}, {` + email + `, "with_coupon": {"subject": {"en": "Hello"}, "text": {"en": "{{coupon_code}}"}}}`
	)
	step := func(after, amount, messages string) string {
		return `{"after": "` + after + `", "coupon": {"kind": "fixed", "amount": "` + amount + `"}, "messages": [` + messages + `]}`
	}
	for name, c := range map[string]struct {
		steps string
		want  int
	}{
		"worded for another channel only":   {step("1h", "25", onMail) + "," + step("2h", "25", onMail), 0},
		"the same coupon again":             {step("1h", "25", onSMS) + "," + step("2h", "25", onSMS), 2},
		"a second coupon within the period": {step("1h", "25", onSMS) + "," + step("2h", "50", onSMS), 1},
		"the same discount on other terms": {
			step("1h", "25", onSMS) + "," + strings.Replace(step("2h", "25", onSMS), `"kind"`, `"min_spend": "900", "kind"`, 1), 1,
		},
	} {
		got := runBacktest(s, worldtest.Policy(`"steps": [`+c.steps+`]`)).Draft
		assert.Equal(t, name+": messages, and those with a coupon", []int{got.Messages.Count, got.WithCoupon}, []int{2, c.want})
	}
}
