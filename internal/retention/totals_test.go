package retention_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestAMonthsSummaryOutlastsItsMessagesAndItsCarts(t *testing.T) {
	const january = "?from=2027-01-01&to=2027-01-31"
	w := worldtest.New(t, keepingLeast)
	s := w.LiveStore("متجر النخبة", worldtest.Policy(`"variants": [{"name": "B", "percent": 1, "steps": [
		{"after": "1h", "messages": [{"channel": "sms", "text": {"ar": "سلتك بانتظارك {{cart_link}} {{unsubscribe_link}}"}}]}]}]`, "1h"))
	w.Must(http.MethodPut, s.Path("/prices"), `{"currency": "SAR", "sms": "0.10"}`)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة")})
	w.Skip(time.Minute)
	s.Abandon(fakesalla.Cart{ID: cart.ID, Shopper: cart.Shopper})
	w.Pass(2 * time.Hour)
	order := s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: cart.Shopper, Total: "300"}))
	w.Deliver(order)
	w.Deliver(order)
	s.Publish(worldtest.Policy("", "1h"))
	summary := func() map[string]any {
		return world.Decode[map[string]any](w, w.Must(http.MethodGet, s.Path("/reports/summary"+january), ""))
	}
	rows := func() string {
		return fmt.Sprint(query[[]int](w, `SELECT ARRAY[(SELECT count(sealed_content) FROM outbox), (SELECT count(*) FROM past_activity),
			(SELECT count(*) FROM inbox_repeats), (SELECT count(*) FROM carts), (SELECT count(*) FROM orders)]`)[0],
			strings.Count(w.Must(http.MethodGet, s.Path("/reports/tests"), "").Body, "verdict"))
	}
	later(w, 10)
	// The holdout on offer follows the store's present volume, whatever the period.
	withoutOffer := cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return key == "offer" || key == "suggested_holdout_percent" })
	wanted := summary()
	if got := rows(); got != "[1 1 1 1 1] 1" || !strings.Contains(fmt.Sprint(wanted["revenue"]), "299.80") {
		t.Fatalf("at first there are %s, and %v", got, wanted["revenue"])
	}

	prunedAfter(w, 21)
	if diff := cmp.Diff(wanted, summary(), withoutOffer); diff != "" || rows() != "[0 0 1 1 1] 1" {
		t.Errorf("after a month there are %s, and the summary differs:\n%s", rows(), diff)
	}

	prunedAfter(w, 58)
	wanted["kept"] = true
	if diff := cmp.Diff(wanted, summary(), withoutOffer); diff != "" || rows() != "[0 0 0 0 0] 0" {
		t.Errorf("after three months there are %s, and the summary differs:\n%s", rows(), diff)
	}
	w.Must(http.MethodGet, s.Path("/reports/summary"), "")
	for _, partial := range []string{"summary?from=2027-01-01", "summary" + january + "&window=1h", "shadow" + january} {
		if reply := w.Call(http.MethodGet, s.Path("/reports/"+partial), ""); reply.Status != http.StatusUnprocessableEntity {
			t.Errorf("%s: got %d %s", partial, reply.Status, reply.Body)
		}
	}
	viewer := w.SignIn(s.Key("viewer"), "en")
	for query, phrase := range map[string]string{"": "from=2027-01-01&amp;to=2027-01-31", january: "299.80", "?from=2027-01-02": "Jan"} {
		if page := viewer.Get(s.Page("/reports" + query)).Body; !strings.Contains(page, phrase) || !strings.Contains(page, "Earlier months") {
			t.Errorf("the page for %q lacks %q or the earlier months: %s", query, phrase, page)
		}
	}
}
