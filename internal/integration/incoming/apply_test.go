package incoming_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

// stops are the ways in which a source can stop a cart, by the reason that each gives.
func stops(from sender, s *world.Store) (carts []fakesalla.Cart, events []event, reasons []string) {
	for range 4 {
		carts = append(carts, s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")}))
	}
	s.World.Settle()
	return carts, []event{
		from.event("placed", `"cart": %q`, carts[0].ID),
		from.event("placed", `"phone": %q, "email": "none"`, "0"+carts[1].Shopper.Phone[4:]),
		from.event("placed", `"email": %q`, strings.ToUpper(carts[2].Shopper.Email)),
		from.event("left", `"phone": %q`, carts[3].Shopper.Phone),
	}, []string{"ordered", "ordered", "ordered", "opted_out"}
}

func TestStopHoldsARemindersPermitWhileItWaitsInTheInbox(t *testing.T) {
	w, s := liveStore(t)
	from, other := open(t, s, "notpanel", mapping), w.LiveStore("Other", "")
	carts, events, reasons := stops(from, s)
	bystander := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Hind")})
	elsewhere := other.Abandon(fakesalla.Cart{Shopper: carts[1].Shopper})
	w.Settle()

	stall, err := w.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stall.Rollback(context.Background()) }()
	if _, err := stall.Exec(t.Context(), `SELECT pg_advisory_xact_lock($1)`, db.LockKey("inbox", string(s.StoreID()))); err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, "the answer", from.post(from.request(time.Now(), events...)), http.StatusOK)
	w.Clock.Skip(time.Hour + time.Second)
	w.Await("the bystander's reminder", func() bool { return len(s.Received(bystander.Shopper)) == 1 })
	for _, cart := range carts {
		w.Await("the gate to hold a reminder", func() bool { return s.View(cart).Messages[0].Reason == "stop_waiting" })
	}
	if err := stall.Rollback(t.Context()); err != nil {
		t.Fatal(err)
	}
	w.Pass(time.Hour)
	for i, cart := range carts {
		assert.Equal(t, "the reason", s.View(cart).Reason, reasons[i])
		assert.Equal(t, "reminders", len(s.Received(cart.Shopper)), 0)
	}
	history := s.View(carts[0]).History
	assert.Equal(t, "who told of the order", strings.HasPrefix(history[len(history)-1].Actor, "source:"), true)
	assert.Equal(t, "the same shopper in another store", other.View(elsewhere).State != "converted", true)
}

func TestSourceMakesNoCartButItsOrderWaitsForOne(t *testing.T) {
	w, s := liveStore(t)
	from, cart := open(t, s, "taketheme", mapping), s.PutCart(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	from.send(from.event("placed", `"cart": %q, "phone": %q`, cart.ID, cart.Shopper.Phone))
	assert.Equal(t, "the cart's state", s.View(cart).State, "")
	w.Deliver(s.CartAbandoned(cart))
	w.Settle()
	assert.Equal(t, "once the store names it", s.View(cart).State, "converted")
}

func TestLateEventNeverReplacesANewerStateOfAnOrder(t *testing.T) {
	w, s := liveStore(t)
	from, shopper := open(t, s, "notpanel", mapping), s.Consenting("Sara")
	placed := func(order int) event {
		return from.event("placed", `"order": %d, "phone": %q, "total": 99.50, "currency": "sar"`, order, shopper.Phone)
	}
	first := []event{placed(1), placed(2), placed(3), placed(4)}
	w.Skip(time.Hour)
	cancelled := from.event("cancelled", `"order": 4`)
	w.Skip(time.Hour)
	from.send(from.event("cancelled", `"order": 1`))
	from.send(first[0], first[1], from.event("refunded", `"order": 3`), first[2], from.event("refunded", `"order": 4`), first[3])
	from.send(cancelled)

	w.Skip(48 * time.Hour)
	newer := s.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Skip(time.Minute)
	from.send(placed(1), placed(2))
	orders, err := db.Collect(t.Context(), w.Pool, pgx.RowTo[string],
		`SELECT concat_ws(' ', number, standing, status, total, currency) FROM orders WHERE placed_at BETWEEN $1 AND $2 ORDER BY id`,
		first[0].at, first[3].at)
	if err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, "orders, each at its first time", orders, []string{
		"1 cancelled canceled 99.50 SAR", "2 payment_not_shown 99.50 SAR", "3 refunded restored 99.50 SAR", "4 refunded restored 99.50 SAR",
	})
	assert.Equal(t, "a newer cart, after news of old orders", s.View(newer).State, "scheduled")
}

func TestOrderNumberThatIsUsedAgainStopsItsNewBuyer(t *testing.T) {
	w, s := liveStore(t)
	from := open(t, s, "x-ds", mapping)
	from.send(from.event("placed", `"order": 17, "phone": %q`, s.NewShopper("Hind").Phone))
	w.Skip(5 * 24 * time.Hour)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Skip(time.Minute)
	from.send(from.event("placed", `"order": 17, "phone": %q`, cart.Shopper.Phone))
	assert.Equal(t, "the cart", s.View(cart).State, "converted")
}

func TestLateEventNeverReplacesANewerConsent(t *testing.T) {
	w, s := liveStore(t)
	from := open(t, s, "x-ds", mapping)
	reminded := func(events func(granted, left event) []event) bool {
		shopper := s.NewShopper("Sara")
		w.Skip(time.Minute)
		for _, e := range events(from.event("subscribed", `"phone": %q`, shopper.Phone), from.event("left", `"phone": %q`, shopper.Phone)) {
			from.send(e)
		}
		s.Abandon(fakesalla.Cart{Shopper: shopper})
		w.Pass(time.Hour)
		return len(s.Received(shopper)) > 0
	}
	moved := func(e event, by time.Duration) event { e.at = e.at.Add(by); return e }
	assert.Equal(t, "after a grant", reminded(func(granted, _ event) []event { return []event{granted} }), true)
	assert.Equal(t, "a late grant", reminded(func(granted, left event) []event { return []event{left, moved(granted, -time.Hour)} }), false)
	assert.Equal(t, "a grant dated ahead",
		reminded(func(granted, left event) []event { return []event{left, moved(granted, time.Hour)} }), false)
	assert.Equal(t, "a late opt-out", reminded(func(granted, left event) []event { return []event{granted, moved(left, -time.Hour)} }), true)
}

func TestPresetsStopOnlyWhereTheirPayloadsNameAShopper(t *testing.T) {
	w, s := liveStore(t)
	const defaults = `"description": ""`
	theme, panel, parcels := open(t, s, "taketheme", defaults), open(t, s, "notpanel", defaults), open(t, s, "x-ds", defaults)
	bought, waiting := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")}), s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Hind")})
	theme.send(theme.event("order.placed", `"id": "ord_1", "customer": {"email": %q}`, bought.Shopper.Email))
	panel.send(panel.event("order.completed", `"order": 7001, "status_key": "completed", "buyer": [{"mobile": %q}]`, waiting.Shopper.Phone))
	parcels.send(parcels.event("ping", ""))
	assert.Equal(t, "outcomes",
		[][]string{theme.outcomes(), panel.outcomes(), parcels.outcomes()}, [][]string{{"applied"}, {"names_nobody"}, {"unmapped"}})
	assert.Equal(t, "filtered", len(panel.log("outcome=applied")), 0)

	type trial struct {
		Outcome, Phone, Order string
		Unread                []string
	}
	path := panel.path("/events/" + panel.log("")[0].ID + "/trial")
	own := w.Must(http.MethodPost, path, "")
	assert.Equal(t, "by its own mapping", world.Decode[trial](w, own), trial{Outcome: "names_nobody", Order: "7001"})
	assert.Equal(t, "the event is shown", strings.Contains(own.Body, "status_key"), true)
	draft := w.Must(http.MethodPost, path,
		`{"mapping": [{"event": "order.completed", "action": "order", "phone": "data.phone|data.buyer.0.mobile", "email": "data.email"}]}`)
	assert.Equal(t, "by a draft",
		world.Decode[trial](w, draft), trial{Outcome: "applied", Phone: waiting.Shopper.Phone, Unread: []string{"email"}})
	assert.Equal(t, "through another source",
		w.Call(http.MethodPost, strings.Replace(path, panel.path(""), theme.path(""), 1), "").Status, http.StatusNotFound)
	w.Settle()
	assert.Equal(t, "carts", []string{s.View(bought).State, s.View(waiting).State}, []string{"converted", "scheduled"})

	w.Skip(31 * 24 * time.Hour)
	w.Await("old events to go", func() bool { return len(panel.log("")) == 0 })
}

func TestQuietSourceRaisesAnAlertUntilItSpeaks(t *testing.T) {
	w, s := liveStore(t)
	from := open(t, s, "x-ds", `"silence_hours": 6`)
	open(t, s, "x-ds", `"silence_hours": 0`)
	quiet := []string{"source_quiet"}
	for i, step := range []struct {
		act  func()
		want []string
	}{
		{func() { w.Pass(5 * time.Hour); from.send(from.event("ping", "")); w.Pass(5 * time.Hour) }, []string{}},
		{func() { w.Pass(time.Hour) }, quiet},
		{func() { w.Must(http.MethodPatch, from.path(""), `{"description": "Parcels"}`) }, quiet},
		{func() { from.send(from.event("ping", "")) }, []string{}},
		{func() { w.Pass(6 * time.Hour) }, quiet},
		{func() { w.Must(http.MethodPatch, from.path(""), `{"silence_hours": 7}`) }, []string{}},
		{func() { w.Pass(time.Hour) }, quiet},
		{func() { w.Must(http.MethodDelete, from.path(""), "") }, []string{}},
	} {
		step.act()
		w.Settle()
		assert.Equal(t, fmt.Sprint("alerts after step ", i), s.Alerts(), step.want)
	}
}
