package report_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestAnOrderIsNeverCountedForBothACartAndAPayment(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t, worldtest.UnpaidSteps("1h"), "1h")
	setPrices(s)
	carts := abandon(s, 4)
	w.Pass(90 * time.Minute)
	leave := func(cart fakesalla.Cart, total string) fakesalla.Order {
		return s.LeaveUnpaid(fakesalla.Order{Shopper: cart.Shopper, Cart: cart.ID, Total: total})
	}
	reminded, prompt, dropped := leave(carts[0], "100"), leave(carts[1], "20"), leave(carts[2], "3")
	leave(carts[3], "4")
	s.LeaveUnpaid(fakesalla.Order{Shopper: s.NewShopper("هند"), Total: "5"})
	w.Pass(10 * time.Minute)
	s.ChangeOrder(prompt.Paid())
	w.Pass(time.Hour)
	s.ChangeOrder(reminded.Paid())
	s.ChangeOrder(dropped.Cancelled())
	w.Pass(time.Minute)

	got := summary(s)
	assert.Equal(t, "carts", fmt.Sprint(got.Totals.Abandoned, " left, ", got.Totals.Sent, " sent"), "4 left, 4 sent")
	assert.Equal(t, "recovered by cart reminders", tally(got.Totals.Recovered), "1: 20.00 SAR")
	u := got.Unpaid
	assert.Equal(t, "unpaid orders", sliceutil.Map([]report.Tally{u.Orders, u.Recovered, u.PaidUnaided, u.Cancelled, u.StillUnpaid}, tally),
		[]string{"5: 132.00 SAR", "1: 100.00 SAR", "1: 20.00 SAR", "1: 3.00 SAR", "2: 9.00 SAR"})
	assert.Equal(t, "reminded, and messages", [2]int{u.Reminded, u.Sent}, [2]int{3, 3})
	assert.Equal(t, "not reminded", reasons(u.NotReminded), map[string]int{"paid_first": 1, "no_consent": 1})
	byClick := get[report.Summary](s, "/reports/summary?attribution=click").Unpaid
	assert.Equal(t, "recovered, if a click is required", byClick.Recovered.Count, 0)

	export := func(table string) []string {
		return strings.Split(strings.TrimSpace(w.Must(http.MethodGet, s.Path("/exports/"+table), "").Body), "\n")[1:]
	}
	for table, rows := range map[string]int{"carts": 4, "messages": 4, "orders": 5, "unpaid_orders": 5, "payment_messages": 4} {
		assert.Equal(t, "the rows of "+table, len(export(table)), rows)
	}
	for table, want := range map[string]string{"orders": ",reminded_to_pay,", "unpaid_orders": ",converted,paid,"} {
		rows := export(table)
		row := rows[slices.IndexFunc(rows, func(row string) bool { return strings.Contains(row, string(reminded.ID)) })]
		assert.Equal(t, row, strings.Contains(row, want), true)
	}

	type event struct {
		Type string
		Data struct{ Cart, Order string }
	}
	var told []string
	for _, e := range get[struct{ Events []event }](s, "/events?limit=200").Events {
		assert.Equal(t, "an order is named as the cart of "+e.Type, shop.CartID(e.Data.Cart).Kind(), shop.AbandonedCart)
		if e.Data.Order == string(reminded.ID) && e.Data.Cart == "" {
			told = append(told, e.Type)
		}
	}
	assert.Equal(t, "the order's last events", told[len(told)-3:],
		[]string{"payment_message.sent", "unpaid_order.dispatched", "unpaid_order.converted"})

	// Her export has the order, and after her erasure its events bring nothing back.
	her := `{"address": "` + reminded.Shopper.Phone + `"}`
	dossier := world.Decode[struct {
		Unpaid []struct{ ID shop.OrderID } `json:"unpaid_orders"`
	}](w, w.Must(http.MethodPost, s.Path("/shoppers/export"), her))
	assert.Equal(t, "her export", dossier.Unpaid[0].ID, reminded.ID)
	w.Must(http.MethodPost, s.Path("/shoppers/erase"), her)
	s.ChangeOrder(reminded)
	w.Pass(2 * time.Hour)
	assert.Equal(t, "her order", w.Call(http.MethodGet, s.Path("/unpaid-orders/"+string(reminded.ID)), "").Status, http.StatusNotFound)
	assert.Equal(t, "her messages in all", len(s.Received(reminded.Shopper)), 2)
}

func TestRemindersToPayHaveALiftOfTheirOwn(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t, worldtest.UnpaidSteps("1h")+`, "holdout_percent": 50`, "1h")
	carts := abandon(s, 24)
	w.Pass(10 * time.Minute)
	orders := sliceutil.Map(carts, func(cart fakesalla.Cart) fakesalla.Order {
		return s.LeaveUnpaid(fakesalla.Order{Shopper: cart.Shopper, Cart: cart.ID})
	})
	w.Pass(90 * time.Minute)
	var reminded, heldOut int
	for _, order := range orders {
		if len(s.Received(order.Shopper)) > 0 {
			reminded++
			s.ChangeOrder(order.Paid())
		} else if heldOut++; heldOut == 1 { // she pays by ordering again
			place(s, fakesalla.Order{Shopper: order.Shopper})
		}
	}
	w.Skip(8 * day)

	got := summary(s)
	people := func(c report.Comparison) [4]int {
		return [4]int{c.Reminded.People, c.Reminded.Orders, c.Holdout.People, c.Holdout.Orders}
	}
	assert.Equal(t, "of payments", people(got.UnpaidLift.Comparison), [4]int{reminded, reminded, heldOut, min(1, heldOut)})
	assert.Equal(t, "of carts", people(got.Lift.Running.Comparison), [4]int{reminded, 0, heldOut, 0})
}

func TestRemindersToPayCanBeBacktestedBeforeTheyAreOn(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("متجر النخبة", "")
	leave := func(shopper fakesalla.Shopper) fakesalla.Order {
		return s.LeaveUnpaid(fakesalla.Order{Shopper: shopper})
	}
	prompt, slow := leave(s.Consenting("سارة")), leave(s.Consenting("نورة"))
	leave(s.Consenting("ريم"))
	leave(s.NewShopper("هند"))
	w.Skip(10 * time.Minute)
	s.ChangeOrder(prompt.Paid())
	w.Skip(5 * time.Hour)
	s.ChangeOrder(slow.Paid())
	w.Skip(3 * day)

	steps, _ := json.Marshal(policy.ReadyUnpaidSteps())
	reply := w.Must(http.MethodPost, s.Path("/policies/backtests"), `{"unpaid_steps": `+string(steps)+`}`)
	got := world.Decode[report.Backtest](w, reply).Unpaid
	assert.Equal(t, "orders, and the live policy's messages", [2]int{got.Orders, got.Live.Messages.Count}, [2]int{4, 0})
	assert.Equal(t, "the draft's orders and messages", [2]int{got.Draft.Reminded.Count, got.Draft.Messages.Count}, [2]int{2, 3})
	assert.Equal(t, "the others", reasons(got.Draft.NotReminded), map[string]int{"paid_first": 1, "no_consent": 1})
}

func TestAReminderToPayIsBilledInMetasOwnCategory(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	steps, _ := json.Marshal(policy.ReadyUnpaidSteps())
	s := w.LiveStore("متجر النخبة", `{"unpaid_steps": `+string(steps)+`}`)
	s.ConnectWhatsApp()
	w.Must(http.MethodPut, s.Path("/prices"), `{"currency": "SAR", "whatsapp": "0.22", "whatsapp_utility": "0.04"}`)
	utility := sliceutil.WithoutFunc(s.WhatsApp.Submitted(), func(t fakeproviders.Template) bool { return t.Category != "UTILITY" })
	assert.Equal(t, "utility templates", len(utility), 4)
	costAfterAReminder := func() string {
		shopper := s.NewShopper("سارة")
		s.GrantWhatsApp(shopper)
		s.LeaveUnpaid(fakesalla.Order{Shopper: shopper})
		w.Pass(time.Hour)
		return sums(summary(s).Unpaid.Cost.Total)
	}
	assert.Equal(t, "as submitted", costAfterAReminder(), "0.04 SAR")

	for i := range utility {
		utility[i].Category = "MARKETING"
	}
	s.CallBack(shop.WhatsApp, s.WhatsApp.Review("APPROVED", "NONE", utility...))
	assert.Equal(t, "with one more after Meta moved them", costAfterAReminder(), "0.26 SAR")
}
