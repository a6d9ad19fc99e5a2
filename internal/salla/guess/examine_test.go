package guess_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// Only a purchase that is watched can confirm these.
var timedGuesses = []string{"purchase_in_cart", "purchase_in_list", "list_not_cached"}

func TestEachBrokenGuessIsContradictedAndNoOther(t *testing.T) {
	t.Parallel()
	type quirks = fakesalla.Quirks
	cases := []struct {
		quirks   quirks
		shoppers int    // two by default, which is too few for an alert
		guesses  string // that are contradicted
		says     string // of the first
		alerts   string
	}{
		{quirks: quirks{CartField: fakesalla.InCartReferenceID, OrderShift: -3 * time.Hour}, shoppers: 3},
		{quirks{StorefrontCartIDs: true}, 3, "storefront_ids", "another id than that of the cart", "opt_ins_unmatched"},
		{quirks{StorefrontCustomerIDs: true}, 3, "storefront_ids", "another customer id", "opt_ins_unmatched"},
		{quirks{StorefrontCartIDs: true, StorefrontCustomerIDs: true}, 5, "storefront_ids", "neither of its ids", "opt_ins_unmatched"},
		{quirks{CartField: fakesalla.InCartID}, 0, "order_names_cart", "The id was in cart_id", ""},
		{quirks{CartField: fakesalla.Nowhere}, 0, "order_names_cart", "No other field", ""},
		{quirks{UnsignedHooks: true}, 0, "hooks_signed", "order.created without a valid signature", ""},
		{quirks{HooksReplacePortal: true}, 0, "portal_hooks_kept", "Only Awda's hooks", ""},
		{quirks{UnsignedHooks: true, HooksReplacePortal: true}, 0, "hooks_signed portal_hooks_kept", "signature", "webhooks_refused"},
		{quirks{OneHookPerURL: true}, 0, "hooks_add_up", "has kept one", "subscription_drift"},
		{quirks{CartLag: 3 * time.Hour}, 0, "purchase_in_cart", "still missing after 1h1", ""},
		{quirks{ListLag: 3 * time.Hour}, 0, "purchase_in_list", "still missing after 1h1", ""},
		{quirks{AppEventShift: -3 * time.Hour}, 0, "app_event_times", "by -3 h", ""},
		{quirks{StoreEventShift: -3 * time.Hour}, 0, "store_event_times", "by -3 h", "times_shifted"},
		{quirks{CartShift: -3 * time.Hour}, 0, "cart_times", "by -3 h", "times_shifted"},
		{quirks{OrderShift: 3 * time.Hour}, 3, "order_times", "by +3 h", "times_shifted"},
		{quirks{APIShift: -3 * time.Hour}, 0, "api_times", "by -3 h", ""},
		{quirks{FromDateExcluded: true}, 0, "from_date", "was not listed with its own day", ""},
		{quirks{ToDateExcluded: true}, 0, "to_date", "was not listed with its own day", ""},
		{quirks{NoQuotaHeaders: true}, 0, "quota", "No reply had", ""},
		{quirks{NewIDOnRefill: true}, 0, "refill_keeps_id", "under a new id", ""},
		{quirks{ReusesBoughtIDs: true}, 3, "bought_id_retired", "3 of 3 had the bought cart's id", "cart_ids_reused"},
		{quirks{TokenNamesAccount: true}, 0, "dashboard_token", "no installed store's", ""},
	}
	w := worldtest.New(t)
	var stores []*demoStore
	shoppers := map[*demoStore]int{}
	for _, c := range cases {
		s := openDemoStore(w, c.quirks)
		stores, shoppers[s] = append(stores, s), cmp.Or(c.shoppers, 2)
	}
	trade(w, shoppers)

	mended := map[*demoStore]int{}
	for i, c := range cases {
		t.Run(fmt.Sprint(i, " ", c.guesses), func(t *testing.T) {
			out, guesses := doctor(t, w.Config, stores[i].Store, 0), strings.Fields(c.guesses)
			out.wantContradicted(t, guesses...)
			if c.guesses == "" {
				assert.Equal(t, "not seen", out.with(notSeen), timedGuesses)
				out.want(t, "order_names_cart", confirmed, "in cart_reference_id")
				out.want(t, "order_times", confirmed, "three hours early")
			} else {
				out.want(t, guesses[0], contradicted, c.says)
			}
			assert.Equal(t, "alerts", strings.Join(stores[i].Alerts(), " "), c.alerts)
		})
		if c.alerts != "" && c.alerts != "subscription_drift" {
			stores[i].SetQuirks(quirks{})
			mended[stores[i]] = 2
		}
	}

	trade(w, mended)
	for s := range mended {
		assert.Equal(t, "alerts once the cause is gone", len(s.Alerts()), 0)
	}
	assert.Equal(t, "reviews left for quiet stores", worldtest.Rows(w, "guess_reviews"), 0)
}

func TestNothingIsConfirmedWithoutEvidenceAndNothingIsChangedOrRevealed(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := openDemoStore(w, fakesalla.Quirks{})
	w.Settle()

	// The doctor reaches Salla through a proxy, which sees requests that the stand-in has no route for too.
	var reads, others atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(assert.Must(url.Parse(w.Salla.URL())))
	salla := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			reads.Add(1)
		} else {
			others.Add(1)
		}
		proxy.ServeHTTP(reply, r)
	}))
	defer salla.Close()
	config := w.Config
	config.SallaAPIURL, config.SallaAccountsURL = salla.URL, salla.URL

	quiet := doctor(t, config, s.Store, 0)
	quiet.wantContradicted(t)
	assert.Equal(t, "confirmed in a new store", quiet.with(confirmed), []string{"hooks_add_up", "app_event_times", "quota"})
	for _, name := range quiet.with(notSeen) {
		quiet.want(t, name, notSeen, "To find out: ")
	}
	quiet.want(t, "dashboard_token", notSeen, "Open the app in the store's dashboard")

	trade(w, map[*demoStore]int{s: 2})
	s.SetQuota(360)
	reads.Store(0)
	busy := doctor(t, config, s.Store, 0)
	busy.wantContradicted(t)
	assert.Equal(t, "not seen", busy.with(notSeen), timedGuesses)
	busy.want(t, "purchase_in_cart", notSeen, "leaves its first seconds open")
	assert.Equal(t, "reads", reads.Load(), 11)

	// Every id, phone and token of the stand-in's has a long run of digits or capitals, and every email an @.
	private := regexp.MustCompile(`\d{5}|[A-Z0-9]{10}|@|Sara|\p{Arabic}|://|` + s.Hooks()[0].Headers["Awda-Hook"])
	assert.Equal(t, "what is private", private.FindAllString(strings.Replace(busy.text, string(s.StoreID()), "", 1), -1), []string(nil))

	s.SetQuirks(fakesalla.Quirks{IgnoresDates: true})
	doctor(t, config, s.Store, 0).want(t, "from_date", notSeen, "the filter may do nothing")

	// The server would refresh a token that had been recorded as refused.
	s.ExpireTokens()
	refused := doctor(t, config, s.Store, 0)
	assert.ErrorContains(t, refused.err, "some reads failed")
	refused.want(t, "quota", notSeen, "the access token was refused")
	refused.want(t, "cart_times", confirmed, "")
	w.Settle()
	refreshed := slices.ContainsFunc(s.Calls(), func(call fakesalla.Call) bool { return call.Kind == fakesalla.Refresh })
	assert.Equal(t, "a refresh", refreshed, false)
	assert.Equal(t, "requests other than reads", others.Load(), 0)
}

func TestAQuotaBelowTheStatedOneIsContradicted(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := openDemoStore(w, fakesalla.Quirks{})
	w.Settle()
	s.SetQuota(120)
	doctor(t, w.Config, s.Store, 0).want(t, "quota", confirmed, `120 calls a minute on the plan "pro"`)
	s.SetQuota(2)
	s.SetQuirks(fakesalla.Quirks{StatedQuota: 120})
	doctor(t, w.Config, s.Store, 0).want(t, "quota", contradicted, "of 120 calls were left")
}

func TestWatchingTimesAPurchase(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	for _, c := range []struct {
		quirks      fakesalla.Quirks
		guess, says string
		lagging     fakesalla.CallKind
	}{
		{},
		{fakesalla.Quirks{CartLag: 2 * time.Minute}, "purchase_in_cart", "and showed after 2m", fakesalla.CartDetails},
		{fakesalla.Quirks{ListLag: 2 * time.Minute}, "purchase_in_list", "and showed after 2m", fakesalla.OrderList},
		{fakesalla.Quirks{ListCache: time.Hour}, "list_not_cached", "lacked an order that a new list had", ""},
	} {
		s := openDemoStore(w, c.quirks)
		s.fill(1)
		s.abandon()
		w.Skip(10 * time.Minute)

		// The shopper buys once the doctor has its first list. Then a minute passes with each read that lags.
		var bought atomic.Bool
		var lagged atomic.Int32
		s.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
			if !bought.Swap(true) {
				s.buy(s.carts[0])
			} else if call.Kind == c.lagging && lagged.Add(1) <= 2 {
				w.Clock.Skip(time.Minute)
			}
			return nil
		})
		watched := doctor(t, w.Config, s.Store, time.Hour)
		s.OnCall(nil)
		w.Skip(time.Hour)
		for _, out := range []output{watched, doctor(t, w.Config, s.Store, 0)} { // what was timed is kept
			if c.guess != "" {
				out.want(t, c.guess, contradicted, c.says)
				continue
			}
			for _, name := range timedGuesses {
				out.want(t, name, confirmed, "")
			}
		}
	}

	idle := openDemoStore(w, fakesalla.Quirks{})
	w.Settle()
	doctor(t, w.Config, idle.Store, time.Nanosecond).want(t, "list_not_cached", notSeen, "--watch 10m")
}
