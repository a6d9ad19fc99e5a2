package retention_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func keepingLeast(c *app.Config) { c.KeepCarts = 90 * day }

// prunedAfter skips some days, and two more: one day's pruning has ended once the next has begun.
func prunedAfter(w *world.World, days int) {
	later(w, days)
	for range 2 {
		w.Skip(day + time.Minute)
		w.Await("a day's pruning", func() bool {
			return query[bool](w, `SELECT bool_and(pruned_at > $1 IS TRUE) FROM stores`, w.Clock.Now().Add(-day))[0]
		})
	}
}

func erase(s *world.Store, address string) {
	s.World.Must(http.MethodPost, s.Path("/shoppers/erase"), `{"address": "`+address+`"}`)
}

func TestAnOptOutOutlastsTheCartThatShowedWhoseItWas(t *testing.T) {
	w := worldtest.New(t, keepingLeast)
	s := w.LiveStore("Store", worldtest.Policy("", "1h"))
	sara := s.Consenting("Sara")
	first := s.Abandon(fakesalla.Cart{Shopper: sara})
	w.Pass(2 * time.Hour)
	s.Revoke(fakesalla.Shopper{Phone: sara.Phone})
	if prunedAfter(w, 91); s.View(first).State != "" {
		t.Fatalf("the first cart is still %s", s.View(first).State)
	}

	sara.Phone = s.Consenting("Her new number").Phone
	w.Deliver(s.CustomerUpdated(sara, true))
	next := s.Abandon(fakesalla.Cart{Shopper: sara})
	if w.Pass(2 * time.Hour); s.View(next).Reason != "opted_out" || s.SMS.Count() != 1 {
		t.Errorf("the next cart is %s, after %d messages", s.View(next).State, s.SMS.Count())
	}
}

func TestAStopThatQuotesAMessagePastKeepingOptsOut(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	s.ConnectWhatsApp()
	sara := s.Consenting("Sara")
	s.GrantWhatsApp(sara)
	s.Abandon(fakesalla.Cart{Shopper: sara})
	w.Pass(2 * time.Hour)
	if prunedAfter(w, 45); query[int](w, `SELECT count(sealed_content) FROM outbox`)[0] > 0 {
		t.Fatal("a message is still kept")
	}

	s.CallBack(shop.WhatsApp, s.WhatsApp.Quoted(s.Received(sara)[0], "STOP"))
	next := s.Abandon(fakesalla.Cart{Shopper: sara})
	if w.Settle(); s.View(next).Reason != "opted_out" {
		t.Errorf("the next cart is %s", s.View(next).State)
	}
}

func TestACartStaysWhileThePolicyCouldRemindOfIt(t *testing.T) {
	w := worldtest.New(t, keepingLeast)
	s := w.LiveStore("Store", worldtest.Policy(`"max_cart_age": "4800h"`, "1h", "24h"))
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Pass(2 * time.Hour)
	s.Decide(cart, "stop")
	prunedAfter(w, 91)
	s.Sweep()
	if w.Pass(2 * time.Hour); s.View(cart).State != "suppressed" || s.SMS.Count() != 1 {
		t.Errorf("the cart is %s, after %d messages", s.View(cart).State, s.SMS.Count())
	}
}

func TestAnErasedCartIsNotRemindedOfAgainUnderANewNumber(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", worldtest.Policy("", "1h"))
	cart := s.Abandon(fakesalla.Cart{Shopper: fakesalla.Shopper{Phone: s.Consenting("Guest").Phone}})
	w.Pass(2 * time.Hour)
	erase(s, cart.Shopper.Phone)
	s.Abandon(fakesalla.Cart{ID: cart.ID, Shopper: fakesalla.Shopper{Phone: s.Consenting("Guest").Phone}})
	w.Skip(time.Hour)
	if w.Skip(time.Hour); s.SMS.Count() != 1 || s.View(cart).State == "" {
		t.Errorf("the cart is %q, after %d messages", s.View(cart).State, s.SMS.Count())
	}
}

func TestErasureTakesOrdersDrawsAndEveryAddressOfTheCartsThatGo(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", worldtest.Policy("", "1h"))
	sara, oldPhone := s.Consenting("Sara"), s.Consenting("Sara").Phone
	s.Abandon(fakesalla.Cart{Shopper: fakesalla.Shopper{Phone: oldPhone, Email: sara.Email}})
	w.Pass(2 * time.Hour)
	cart := s.Abandon(fakesalla.Cart{Shopper: sara})
	w.Pass(2 * time.Hour)
	s.Abandon(fakesalla.Cart{ID: cart.ID, Shopper: sara})
	w.Deliver(s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: sara, Cart: cart.ID, Total: "300"})))
	w.Settle()
	rows := func() (counts []int) {
		for _, table := range []string{"carts", "orders", "order_people", "entries", "past_activity", "arms", "details WHERE kind = 'customer'"} {
			counts = append(counts, min(worldtest.Rows(w, table), 1))
		}
		return counts
	}
	before := rows()

	erase(s, oldPhone)
	if got := fmt.Sprint(before, rows(), tablesContaining(s, sara.Phone[4:])); got != "[1 1 1 1 1 1 1] [0 0 0 0 0 0 0] []" {
		t.Errorf("got %s, want rows in each table, then none, and the other number nowhere", got)
	}
	next := s.Abandon(fakesalla.Cart{Shopper: fakesalla.Shopper{Phone: sara.Phone}})
	if w.Settle(); s.View(next).Reason != "opted_out" {
		t.Errorf("a cart under the other number is %s", s.View(next).State)
	}
}

// Rows are erased by cart and by identifier, so a new table with either column must bring its index.
func TestEveryTableCanBeSearchedByCartAndByIdentifier(t *testing.T) {
	var lacking string
	err := pgtest.Pool(t).QueryRow(t.Context(), `
		SELECT string_agg(c.relname || '.' || a.attname, ' ') FROM pg_class c
		JOIN pg_attribute store ON store.attrelid = c.oid AND store.attname = 'store_id'
		JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname IN ('cart_id', 'identifier')
		WHERE c.relkind = 'r' AND NOT EXISTS (
			SELECT FROM pg_index WHERE indrelid = c.oid AND indkey[0] = store.attnum AND indkey[1] = a.attnum AND indpred IS NULL)`).Scan(&lacking)
	if err != nil || lacking != "cart_people.cart_id" {
		t.Errorf("got %q, %v; only cart_people is searched through its cart's identifiers", lacking, err)
	}
}
