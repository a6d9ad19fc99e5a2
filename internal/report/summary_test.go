package report_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func click(t *testing.T, w *world.World, reminder fakeproviders.Attempt) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, w.CartLink(reminder), nil)
	request.Header.Set("User-Agent", "Mozilla/5.0 (iPhone)")
	response, err := w.Client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
}

// byEmail returns a cart whose shopper can be reached by email alone.
func byEmail(s *world.Store) fakesalla.Cart {
	shopper := s.NewShopper("Sara")
	shopper.Phone = ""
	s.Grant(shopper)
	return s.Abandon(fakesalla.Cart{Shopper: shopper})
}

func withResend(s *world.Store) {
	s.Email = s.World.Providers.OpenResend()
	s.Connect(s.Email)
}

func TestAStoreWithNoDataGetsZeros(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	busy := w.LiveStore("another", worldtest.Policy("", "0s"))
	buy(busy, abandon(busy, 2)[0], "10")
	w.Settle()
	for _, body := range []string{
		w.Must(http.MethodGet, s.Path("/reports/summary"), "").Body, w.Must(http.MethodGet, s.Path("/reports/shadow"), "").Body,
		w.Must(http.MethodGet, s.Path("/reports/tests"), "").Body, w.Must(http.MethodPost, s.Path("/policies/backtests"), "{}").Body,
	} {
		if strings.Contains(body, "null") || strings.Contains(body, "SAR") {
			t.Errorf("got %s", body)
		}
	}
	got := summary(s)
	assert.Equal(t, "harm", got.Harm, report.Harm{})
	assert.Equal(t, "period", []string{got.From, got.To, got.Window.String(), got.Days[29].Day},
		[]string{"2026-12-06", "2027-01-04", "168h", "2027-01-04"})
	assert.Equal(t, "lift", fmt.Sprint(got.Lift.Verdict, got.Lift.ExtraOrders, got.Lift.SuggestedHoldout), "not_enough_data{0 0 0} 10")
}

func TestBadRangesAndPricesAreRefusedByName(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	refused := func(reply world.Reply, field string) {
		t.Helper()
		if reply.Status != http.StatusUnprocessableEntity || !strings.Contains(reply.Body, `"location":"`+field+`"`) {
			t.Errorf("%s: got %d %s", field, reply.Status, reply.Body)
		}
	}
	for query, field := range map[string]string{
		"from=2027-01-04&to=2027-01-03": "from", "from=yesterday": "from", "to=2027-02-30": "to", "from=2020-01-01": "from",
		"from=2030-01-01": "from", "to=0000-01-01": "to", "window=0s": "window", "window=721h": "window", "window=week": "window",
		"attribution=open": "attribution",
	} {
		for _, path := range []string{"/reports/summary?", "/reports/shadow?", "/exports/orders?"} {
			refused(w.Call(http.MethodGet, s.Path(path+query), ""), field)
		}
	}
	w.Must(http.MethodGet, s.Path("/reports/summary?to=9999-12-31"), "")

	setPrices(s)
	for body, field := range map[string]string{
		`{"currency": "riyal"}`: "currency", `{"currency": "SAR", "sms": "-1"}`: "sms", `{"currency": "SAR", "email": "1e9"}`: "email",
	} {
		refused(w.Call(http.MethodPut, s.Path("/prices"), body), field)
	}
	assert.Equal(t, "prices", get[report.Prices](s, "/prices"), report.Prices{Currency: "SAR", SMS: "0.10", Email: "0.01"})
	refused(w.Call(http.MethodPost, s.Path("/policies/backtests"), `{"settle": "soon"}`), "settle")
}

func TestTheFunnelItsCostsAndItsReasons(t *testing.T) {
	w, s := liveStore(t, `"min_cart_value": {"SAR": "50"}`, "1h")
	withResend(s)
	texted, mailed := abandon(s, 1)[0], byEmail(s)
	silent := s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("no consent"), Total: "80"})
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("small"), Total: "20"})
	s.Abandon(fakesalla.Cart{Shopper: fakesalla.Shopper{Email: "bot@storebotmail.joonix.net"}})
	w.Pass(time.Hour)
	s.CallBack(shop.Email, s.Email.Receipt(s.Received(mailed.Shopper)[0], fakeproviders.Delivered))
	w.Skip(2 * time.Hour)
	click(t, w, s.Received(mailed.Shopper)[0])
	w.Fetch(http.MethodGet, w.CartLink(s.Received(texted.Shopper)[0]), "", "") // a program, not a browser
	buy(s, mailed, "300")
	buy(s, silent, "80")
	assert.Equal(t, "unpriced", summary(s).Revenue.MessageCosts.Unpriced, 2)
	setPrices(s)

	got := summary(s)
	f := got.Funnel
	assert.Equal(t, "funnel", []int{f.Abandoned, f.Sent, f.Delivered, f.Clicked, f.Bought, f.BoughtUnaided}, []int{4, 2, 1, 1, 1, 1})
	assert.Equal(t, "value", sums(f.Value), "599.00 SAR")
	assert.Equal(t, "reasons", reasons(got.NotReminded), map[string]int{"no_consent": 1, "below_min_value": 1})
	assert.Equal(t, "a reason's value", tally(got.NotReminded[0].Tally), "1: 20.00 SAR")
	parts := message.Segments(s.Received(texted.Shopper)[0].Text).Segments
	assert.Equal(t, "costs", sums(got.Revenue.MessageCosts.Total), fmt.Sprintf("0.%d1 SAR", parts))
	assert.Equal(t, "net", sums(got.Revenue.Net), fmt.Sprintf("299.%d9 SAR", 9-parts))
	email := got.ByChannel[0]
	assert.Equal(t, "email", fmt.Sprint(email.Channel, email.Sent, email.Delivered, email.Clicked, email.Orders.Count), "email1 1 1 1")
	assert.Equal(t, "version", []int{got.ByVersion[0].Version, got.ByVersion[0].Sent}, []int{2, 2})
	assert.Equal(t, "reads", got.Harm.ReadsPerRecoveredCart, 6)
	assert.Equal(t, "in a shorter window", get[report.Summary](s, "/reports/summary?window=1h").Revenue.Attributed.Placed.Count, 0)
}

func TestCartThatIsBoughtBeforeItsFirstReadHasItsFirstOrdersValue(t *testing.T) {
	w, s := liveStore(t, `"settle": "10m"`, "1h")
	carts := abandon(s, 3)
	w.Skip(time.Minute)
	buy(s, carts[0], "95")
	place(s, fakesalla.Order{Shopper: carts[1].Shopper, Cart: carts[1].ID, Total: "200", Status: "payment_pending", PendingPayment: true})
	place(s, fakesalla.Order{Shopper: carts[2].Shopper, Cart: carts[2].ID, Total: "400", Status: "canceled"})
	w.Skip(time.Minute)
	buy(s, carts[2], "410")

	got := summary(s)
	assert.Equal(t, "reasons", reasons(got.NotReminded), map[string]int{"bought_first": 3})
	assert.Equal(t, "the reason's value", tally(got.NotReminded[0].Tally), "3: 695.00 SAR")
	assert.Equal(t, "the funnel's value", sums(got.Funnel.Value), "695.00 SAR")
}

func TestDaysAreTheStores(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	w.Skip(13*time.Hour + 30*time.Minute) // 23:30 in Riyadh, and still Monday in UTC an hour later
	abandon(s, 1)
	w.Pass(2 * time.Hour)
	assert.Equal(t, "days", get[report.Summary](s, "/reports/summary?from=2027-01-04").Days,
		[]report.DayFigures{{Day: "2027-01-04", Abandoned: 1}, {Day: "2027-01-05", Sent: 1}})
	monday := get[report.Summary](s, "/reports/summary?from=2027-01-04&to=2027-01-04")
	assert.Equal(t, "Monday's cart and messages", []int{monday.Funnel.Sent, monday.Harm.Messages}, []int{1, 0})
}

func TestHarmIsCountedAndMovesItsMetrics(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	withResend(s)
	before := scrape(t, w)
	carts, late, annoyed := abandon(s, 6), byEmail(s), byEmail(s)
	s.SMS.Script(shop.Address(carts[0].Shopper.Phone), fakeproviders.Behaviour{Reply: fakeproviders.LoseAndDrop})
	w.Skip(time.Minute)
	buy(s, carts[1], "10")
	w.Pass(2 * time.Hour)

	place(s, fakesalla.Order{Shopper: carts[2].Shopper, PlacedAt: w.Clock.Now().Add(-90 * time.Minute)}) // word of it came late
	buy(s, carts[3], "10")
	buy(s, late, "10")
	w.Skip(time.Minute)
	s.CallBack(shop.Email, s.Email.Receipt(s.Received(late.Shopper)[0], fakeproviders.Delivered),
		s.Email.Receipt(s.Received(annoyed.Shopper)[0], fakeproviders.Complained))
	w.Fetch(http.MethodPost, w.UnsubscribeLink(s.Received(carts[4].Shopper)[0]), "", "")
	s.Revoke(carts[5].Shopper, s.NewShopper("never reminded"))

	got := summary(s)
	assert.Equal(t, "mishaps", got.Harm.Incidents, report.Incidents{Messages: 7, Stale: 2, Unknown: 1, OptOuts: 3, Complaints: 1})
	assert.Equal(t, "rates", []float64{got.Harm.OptOutsPerThousand, got.Harm.ComplaintsPerThousand}, []float64{428.571, 142.857})
	assert.Equal(t, "recoveries", got.Funnel.Bought, 1)
	if age := got.Harm.ReadAge; age.Median < 0 || age.Longest > w.Config.CallTimeout.Seconds() || age.Longest < age.Median {
		t.Errorf("read ages: %+v", age)
	}
	wantMoved(t, before, scrape(t, w), "awda_cancelled_by_purchase_total", "awda_stale_messages_total", "awda_unknown_outcomes_total",
		"awda_store_reads_total", "awda_recovered_carts_total", "awda_opt_outs_total", "awda_complaints_total")
}
