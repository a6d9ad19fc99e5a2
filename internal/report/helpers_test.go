package report_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const day = 24 * time.Hour

// liveStore starts a world with a store that reminds after each delay.
func liveStore(tb testing.TB, fields string, delays ...string) (*world.World, *world.Store) {
	tb.Helper()
	w := worldtest.New(tb)
	return w, w.LiveStore("متجر النخبة", worldtest.Policy(fields, delays...))
}

func get[T any](s *world.Store, path string) T {
	s.World.Host.Helper()
	s.World.Settle()
	return world.Decode[T](s.World, s.World.Must(http.MethodGet, s.Path(path), ""))
}

func summary(s *world.Store) report.Summary { return get[report.Summary](s, "/reports/summary") }

// abandon has some new shoppers, who have consented, each leave a cart.
func abandon(s *world.Store, shoppers int) (carts []fakesalla.Cart) {
	people := make([]fakesalla.Shopper, shoppers)
	for i := range people {
		people[i] = s.NewShopper("سارة")
	}
	s.Grant(people...)
	for _, shopper := range people {
		carts = append(carts, s.Abandon(fakesalla.Cart{Shopper: shopper}))
	}
	return carts
}

func place(s *world.Store, order fakesalla.Order) {
	s.World.Deliver(s.OrderCreated(s.PutOrder(order)))
}

func buy(s *world.Store, cart fakesalla.Cart, total string) {
	place(s, fakesalla.Order{Shopper: cart.Shopper, Cart: cart.ID, Total: total})
}

func setPrices(s *world.Store) {
	s.World.Must(http.MethodPut, s.Path("/prices"), `{"currency": "SAR", "sms": "0.10", "email": "0.01"}`)
}

func sums(amounts report.Amounts) string {
	var parts []string
	for _, money := range amounts.Money() {
		parts = append(parts, money.Amount+" "+money.Currency)
	}
	return strings.Join(parts, ", ")
}

func tally(t report.Tally) string { return fmt.Sprintf("%d: %s", t.Count, sums(t.Value)) }

func reasons(rows []report.ReasonTally) map[string]int {
	counts := map[string]int{}
	for _, row := range rows {
		counts[string(row.Reason)] = row.Count
	}
	return counts
}

// variant returns a policy's field for a test in which half of people get another document's steps.
func variant(name, document string) string {
	var other struct{ Steps json.RawMessage }
	if err := json.Unmarshal([]byte(document), &other); err != nil {
		panic(err)
	}
	return fmt.Sprintf(`"variants": [{"name": %q, "percent": 50, "steps": %s}]`, name, other.Steps)
}
