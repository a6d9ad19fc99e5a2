package retention_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const day = 24 * time.Hour

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func query[T any](w *world.World, sql string, args ...any) []T {
	w.Host.Helper()
	rows, err := db.Collect(w.Host.Context(), w.Pool, pgx.RowTo[T], sql, args...)
	if err != nil {
		w.Host.Fatalf("%v", err)
	}
	return rows
}

// tablesContaining returns the tables in which one of a store's rows has a text, in clear or sealed.
func tablesContaining(s *world.Store, text string) (tables []string) {
	w := s.World
	ring := assert.Must(seal.Unlock(w.Host.Context(), w.Pool, assert.Must(seal.ParseKeys(w.Config.SecretKey))))
	for _, table := range pgtest.TablesWith(w.Host, w.Pool, "store_id") {
		content := query[string](w, `SELECT to_jsonb(r)::text FROM `+table+` r WHERE store_id = $1`, s.StoreID())
		for _, sealed := range query[[]byte](w, `
			SELECT f.value::bytea FROM `+table+` r, jsonb_each_text(to_jsonb(r)) f
				WHERE store_id = $1 AND f.key ^@ 'sealed_' AND f.value IS NOT NULL`, s.StoreID()) {
			plain, err := ring.Open(s.StoreID(), sealed)
			if err != nil {
				w.Host.Fatalf("%s: %v", table, err)
			}
			content = append(content, string(plain))
		}
		if table == "cart_history" {
			for _, packed := range query[pack.JSON](w, `SELECT unnest(ARRAY[plan, snapshot]) FROM cart_history WHERE store_id = $1`, s.StoreID()) {
				content = append(content, string(packed))
			}
		}
		if strings.Contains(strings.Join(content, "\n"), text) {
			tables = append(tables, table)
		}
	}
	return tables
}

// later skips some days, keeping the store's token fresh.
func later(w *world.World, days int) {
	for ; days > 0; days -= 10 {
		w.Skip(time.Duration(min(days, 10)) * day)
	}
}

func TestErasureLeavesOnlyAHashedOptOut(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", worldtest.Policy("", "1h", "24h"))
	leaving, staying := s.Consenting("Zumurruda"), s.Consenting("Staying")
	cart, other := s.Abandon(fakesalla.Cart{Shopper: leaving}), s.Abandon(fakesalla.Cart{Shopper: staying})
	w.Deliver(s.CustomerUpdated(leaving, true))
	order := fakesalla.Order{Shopper: leaving, Total: "731.50", CouponCode: "ZUM10", PlacedAt: w.Clock.Now().Add(-9 * day)}
	w.Deliver(s.OrderCreated(s.PutOrder(order)))
	w.Pass(2 * time.Hour)
	w.Fetch(http.MethodGet, w.CartLink(s.Received(leaving)[0]), "", "")
	w.Must(http.MethodPost, s.Path("/carts/"+string(cart.ID)+"/decisions"), `{"action": "stop", "note": "Zumurruda called"}`)
	s.Decide(cart, "resume")
	w.Settle()
	personal, byEmail := []string{leaving.Name, leaving.Phone[4:], leaving.Email, "ZUM10"}, `{"address": "`+leaving.Email+`"}`
	dossier := w.Must(http.MethodPost, s.Path("/shoppers/export"), byEmail).Body
	for _, text := range append(personal, string(cart.ID), "Zumurruda called", "marketing box", "731.5") {
		if !strings.Contains(dossier, text) || tablesContaining(s, text) == nil || strings.Contains(dossier, string(other.ID)) {
			t.Fatalf("%q is not in the export or not found in a table, or the export has another's cart: %s", text, dossier)
		}
	}

	w.Must(http.MethodPost, s.Path("/shoppers/erase"), byEmail)
	if view := s.View(cart); view.State != "" {
		t.Errorf("the cart is still %s", view.State)
	}
	s.Sweep()
	w.Pass(2 * day)
	for _, text := range personal {
		if tables := tablesContaining(s, text); tables != nil {
			t.Errorf("%q is still in %v", text, tables)
		}
	}
	if got := fmt.Sprint(s.View(cart).Reason, " ", len(s.Received(leaving)), " ", len(s.Received(staying))); got != "opted_out 1 2" {
		t.Errorf("got %s, want an opted-out cart, no second message, and both of the other shopper's", got)
	}
}

func TestErasureDuringTheLastReadStopsTheSend(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", worldtest.Policy("", "1h"))
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Settle()
	s.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if call.Kind == fakesalla.OrderList {
			w.Call(http.MethodPost, s.Path("/shoppers/erase"), `{"address": "`+cart.Shopper.Phone+`"}`)
		}
		return nil
	})
	w.Pass(2 * time.Hour)
	if w.StopProcesses(); len(s.Received(cart.Shopper)) > 0 || tablesContaining(s, string(cart.ID)) != nil {
		t.Errorf("%d messages, and the cart is in %v", len(s.Received(cart.Shopper)), tablesContaining(s, string(cart.ID)))
	}
}

func TestWhatIsPastKeepingGoes(t *testing.T) {
	w := worldtest.New(t, keepingLeast)
	s := w.LiveStore("Store", worldtest.Policy("", "1h"))
	closed := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Closed")})
	doubtful := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Doubtful")})
	s.SMS.Script(shop.Address(doubtful.Shopper.Phone), fakeproviders.Behaviour{Reply: fakeproviders.LoseAndDrop})
	w.Deliver(s.Event("abandoned.cart", []byte(`"A dead letter"`)))
	w.Pass(3 * time.Hour)
	s.Revoke(closed.Shopper)

	later(w, 20)
	w.Await("a day's pruning", func() bool {
		return query[bool](w, `SELECT pruned_at > $1 IS TRUE FROM stores`, w.Clock.Now().Add(-day))[0]
	})
	if tables := tablesContaining(s, "Closed"); len(tables) != 2 {
		t.Errorf("after 20 days the name is in %v, want its event and its message", tables)
	}
	later(w, 12)
	w.Await("the event and the message to go", func() bool { return tablesContaining(s, "Closed") == nil })
	kept := fmt.Sprint(tablesContaining(s, "Doubtful"), tablesContaining(s, "A dead letter"))
	if s.View(closed).State == "" || kept != "[outbox] [inbox_events]" {
		t.Error("a closed cart, a doubtful message or a dead letter went too soon")
	}
	w.Must(http.MethodGet, s.Path("/carts/"+string(closed.ID)+"/contents"), "")

	later(w, 60)
	w.Await("the closed cart to go", func() bool { return tablesContaining(s, string(closed.ID)) == nil })
	again := s.Abandon(fakesalla.Cart{Shopper: closed.Shopper})
	w.Settle()
	if got := fmt.Sprint(s.View(doubtful).State, " ", s.View(again).Reason); got != "review_required opted_out" {
		t.Errorf("got %s, want the review and the opt-out to stay", got)
	}
	if totals := fmt.Sprint(query[int](w, `SELECT sum(carts) FROM state_totals`)); totals != "[2]" {
		t.Errorf("got %s, want two carts counted", totals)
	}
}

func TestStoreThatLeftKeepsOnlyItsOptOuts(t *testing.T) {
	w := worldtest.New(t)
	left, lost, staying := w.LiveStore("Left", worldtest.Policy("", "1h")), w.LiveStore("Lost", ""), w.LiveStore("Staying", "")
	gone := left.Consenting("Gone")
	left.Abandon(fakesalla.Cart{Shopper: left.Consenting("Sara")})
	left.Key("viewer")
	left.Revoke(gone)
	w.Pass(2 * time.Hour)
	lost.RefuseUser(fakesalla.UserDeleted)
	lost.Sweep()
	w.Deliver(left.Uninstalled())
	if w.Settle(); tablesContaining(left, "app_sid") != nil || tablesContaining(staying, "app_sid") == nil {
		t.Error("a provider's secret outlasted the uninstall, or another store's went")
	}

	connection := func(s *world.Store) string {
		return world.Decode[struct{ Connection string }](w, w.Call(http.MethodGet, s.Path(""), "")).Connection
	}
	later(w, 32)
	w.Await("the store to go", func() bool { return connection(left) == "" })
	tables := fmt.Sprint(tablesContaining(left, string(left.StoreID())), tablesContaining(left, gone.Phone), connection(lost))
	if tables != "[consents] []reauthorize" {
		t.Errorf("got %s, want only opt-outs without addresses, and the other store still awaited", tables)
	}
	later(w, 60)
	w.Await("the lost store to count as uninstalled", func() bool { return connection(lost) == "uninstalled" })

	left.Install()
	cart := left.Abandon(fakesalla.Cart{Shopper: gone})
	if w.Settle(); left.View(cart).Reason != "opted_out" || connection(staying) != "ok" {
		t.Errorf("after a new install the cart is %+v", left.View(cart))
	}
}
