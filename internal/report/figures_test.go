package report_test

import (
	"fmt"
	"net/http"
	"strconv"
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
	"github.com/awda/awda/shop"
)

func totals(t report.Totals) string {
	return fmt.Sprintf("%d carts, %d sent, %s", t.Abandoned, t.Sent, tally(t.Recovered))
}

func TestAPeriodStandsBesideTheOneBeforeIt(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	monday := abandon(s, 2)
	w.Pass(day)
	buy(s, monday[0], "100")
	abandon(s, 1)
	w.Pass(2 * time.Hour)

	tuesday := get[report.Summary](s, "/reports/summary?from=2027-01-05&to=2027-01-05")
	assert.Equal(t, "Tuesday", totals(tuesday.Totals), "1 carts, 1 sent, 1: 100.00 SAR")
	assert.Equal(t, "the day before", totals(tuesday.Previous.Totals), "2 carts, 2 sent, 0: ")
	alone := get[report.Summary](s, "/reports/summary?from=2027-01-04&to=2027-01-04")
	assert.Equal(t, "that day asked for itself", fmt.Sprint(alone.Figures), fmt.Sprint(*tuesday.Previous))
	assert.Equal(t, "anything before the install", alone.Previous != nil, false)
	for days, want := range map[string]string{
		"from=2027-03-01&to=2027-03-31": "2027-02-01 2027-02-28",
		"from=2027-03-01&to=2027-03-30": "2027-01-30 2027-02-28",
		"from=2027-01-10&to=2027-01-16": "2027-01-03 2027-01-09",
	} {
		previous := get[report.Summary](s, "/reports/summary?"+days).Previous
		assert.Equal(t, days, previous.From+" "+previous.To, want)
	}
}

func TestAttributionCanRequireAClick(t *testing.T) {
	w, s := liveStore(t, "", "1h", "2h")
	carts := abandon(s, 4)
	clicker, tooLate, robot, passive := carts[0], carts[1], carts[2], carts[3]
	w.Pass(3 * time.Hour)
	click(t, w, s.Received(clicker.Shopper)[1])
	w.Skip(time.Minute)
	click(t, w, s.Received(clicker.Shopper)[0])
	w.Fetch(http.MethodGet, w.CartLink(s.Received(robot.Shopper)[1]), "", "")
	buy(s, clicker, "1")
	buy(s, tooLate, "2")
	buy(s, robot, "4")
	buy(s, passive, "8")
	w.Skip(time.Minute)
	click(t, w, s.Received(tooLate.Shopper)[1])

	for query, want := range map[string][]string{
		"":                             {"0: ", "4: 15.00 SAR", "0: "},
		"?attribution=click":           {"1: 1.00 SAR", "0: ", "3: 14.00 SAR"},
		"?attribution=click&window=1h": {"0: ", "0: ", "4: 15.00 SAR"},
	} {
		got := get[report.Summary](s, "/reports/summary"+query)
		assert.Equal(t, "each step's orders, and the rest, with "+query,
			[]string{tally(got.ByStep[0].Orders), tally(got.ByStep[1].Orders), tally(got.Revenue.Unaided.Placed)}, want)
	}
}

func TestAClickCountsWhateverBecameOfItsMessage(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	withResend(s)
	cart := byEmail(s)
	w.Pass(2 * time.Hour)
	reminder := s.Received(cart.Shopper)[0]
	click(t, w, reminder)
	s.CallBack(shop.Email, s.Email.Receipt(reminder, fakeproviders.Failed))
	row := summary(s).ByChannel[0]
	assert.Equal(t, "failed, clicked, and clicked in the export",
		fmt.Sprintln(row.Failed, row.Clicked, exported(t, s, "messages", "csv")[0]["clicked"]), "1 1 true\n")
}

func TestReadingIsCountedOnceInAnyOrderOfReceipts(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("متجر", "")
	s.ConnectWhatsApp()
	const delivered, read = fakeproviders.Delivered, fakeproviders.Read
	receipts := [][]fakeproviders.Status{{delivered}, {delivered, read}, {read, delivered}, {read}}
	var carts []fakesalla.Cart
	for range receipts {
		shopper := s.NewShopper("سارة")
		s.GrantWhatsApp(shopper)
		carts = append(carts, s.Abandon(fakesalla.Cart{Shopper: shopper}))
	}
	w.Pass(2 * time.Hour)
	for i, statuses := range receipts {
		for _, status := range statuses {
			s.CallBack(shop.WhatsApp, s.WhatsApp.Receipt(s.Received(carts[i].Shopper)[0], status))
			w.Settle()
		}
	}
	got := summary(s)
	assert.Equal(t, "delivered and read", []int{got.Funnel.Delivered, got.Funnel.Read, got.ByChannel[0].Read}, []int{4, 3, 3})
}

func TestResultsByProductAndByCode(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	coffee, dates := s.PutProduct(fakesalla.Product{Name: "قهوة"}).ID, s.PutProduct(fakesalla.Product{Name: "تمر"}).ID
	leave := func(shopper fakesalla.Shopper, products ...shop.ProductID) fakesalla.Cart {
		return s.Abandon(fakesalla.Cart{Shopper: shopper, Products: products})
	}
	both, twice := leave(s.Consenting("a"), coffee, dates), leave(s.Consenting("b"), dates, dates)
	cancelled := leave(s.Consenting("c"), coffee)
	leave(s.NewShopper("no consent"), coffee)
	w.Pass(2 * time.Hour)
	buy(s, both, "100")
	place(s, fakesalla.Order{Shopper: twice.Shopper, Total: "30", CouponCode: "eid", Discount: "5"})
	place(s, fakesalla.Order{Shopper: cancelled.Shopper, Total: "900", CouponCode: "EID", Discount: "5", Status: "canceled"})

	got := summary(s)
	assert.Equal(t, "products", sliceutil.Map(got.ByProduct, func(p report.ProductFigures) string {
		return fmt.Sprintf("%s: %d left, %d reminded, %s", p.Name, p.Abandoned, p.Sent, tally(p.Bought))
	}), []string{"تمر: 2 left, 2 reminded, 2: 130.00 SAR", "قهوة: 3 left, 2 reminded, 1: 100.00 SAR"})
	assert.Equal(t, "coupons", coupons(got),
		[]string{"other EID, 0 issued, 1: 30.00 SAR, less 5.00 SAR", "none , 0 issued, 1: 100.00 SAR, less "})

	for i := range report.MostRows + 1 {
		place(s, fakesalla.Order{Shopper: both.Shopper, Cart: both.ID, Total: "1", CouponCode: "X" + strconv.Itoa(i), Discount: "1"})
	}
	assert.Equal(t, "past the commonest codes", coupons(summary(s))[report.MostRows:],
		[]string{"other , 0 issued, 2: 2.00 SAR, less 2.00 SAR", "none , 0 issued, 1: 100.00 SAR, less "})
}

func coupons(s report.Summary) []string {
	return sliceutil.Map(s.ByCoupon, func(c report.CouponFigures) string {
		return fmt.Sprintf("%s %s%s, %d issued, %s, less %s", c.Source, c.Code, c.Amount, c.Issued, tally(c.Orders), sums(c.Discount))
	})
}

func TestAnOrderInTheSecondOfASendDoesNotMakeItStale(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	cart := abandon(s, 1)[0]
	w.Pass(2 * time.Hour)
	sent := get[struct {
		Messages []struct {
			AnsweredAt time.Time `json:"answered_at"`
		}
	}](s, "/carts/"+string(cart.ID)).Messages[0].AnsweredAt
	place(s, fakesalla.Order{Shopper: cart.Shopper, Cart: cart.ID, PlacedAt: sent.Truncate(time.Second)})
	assert.Equal(t, "stale messages", summary(s).Harm.Stale, 0)
}

func TestAMonthThatAnEarlierVersionKeptStillOpens(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	cart := abandon(s, 1)[0]
	w.Pass(2 * time.Hour)
	buy(s, cart, "100")
	const january, february = "?from=2027-01-01&to=2027-01-31", "?from=2027-02-01&to=2027-02-28"
	w.Settle()
	assert.Must(w.Pool.Exec(t.Context(), `
		WITH pruned AS (UPDATE stores SET reported_from = '2027-02-01' RETURNING id)
		INSERT INTO kept_months SELECT id, '2027-01-01', $1::jsonb - '{totals,by_product,by_coupon,attribution}'::text[] || '{"kept": true}'
		FROM pruned`, w.Must(http.MethodGet, s.Path("/reports/summary"+january), "").Body))

	kept := get[report.Summary](s, "/reports/summary"+january)
	assert.Equal(t, "January", []any{kept.Kept, totals(kept.Totals), kept.ByProduct != nil},
		[]any{true, "1 carts, 1 sent, 1: 100.00 SAR", true})
	assert.Equal(t, "beside February", totals(get[report.Summary](s, "/reports/summary"+february).Previous.Totals), totals(kept.Totals))
	assert.Equal(t, "beside February's clicks",
		get[report.Summary](s, "/reports/summary"+february+"&attribution=click").Previous != nil, false)
	assert.Equal(t, "its clicks", w.Call(http.MethodGet, s.Path("/reports/summary"+january+"&attribution=click"), "").Status, 422)
	for _, month := range []string{january, february} {
		assert.Equal(t, "the page", w.SignIn(w.Config.AdminToken, "ar").Get(s.Page("/reports"+month)).Status, http.StatusOK)
	}
}

func TestALargeStoresHomeAndTheHostsListShowTheLastCountAndAskForANewOne(t *testing.T) {
	s := seeded(t, 1800)
	w := s.World
	type counted struct {
		Totals    report.Totals
		CountedAt time.Time `json:"counted_at"`
	}
	listed := func() string {
		w.Settle()
		fleet := world.Decode[struct {
			Stores []struct{ Recent report.Totals }
		}](w, w.Must(http.MethodGet, "/fleet", ""))
		return totals(fleet.Stores[0].Recent)
	}
	first := get[counted](s, "/overview")
	assert.Equal(t, "at first", []string{totals(first.Totals), listed()}, []string{totals(summary(s).Totals), totals(first.Totals)})

	abandon(s, 1)
	w.Skip(11 * time.Minute)
	assert.Equal(t, "the count that Home shows", get[counted](s, "/overview").CountedAt, first.CountedAt)
	assert.Equal(t, "the next time", get[counted](s, "/overview").Totals.Abandoned, 1801)

	abandon(s, 1)
	w.Skip(11 * time.Minute)
	listed()
	assert.Equal(t, "the list's second look", listed(), totals(summary(s).Totals))

	abandon(s, 1)
	w.Skip(time.Hour)
	assert.Equal(t, "the carts at its first look an hour later", strings.Fields(listed())[0], "1803")
}
