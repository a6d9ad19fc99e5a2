package report_test

import (
	"net/http"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
)

var (
	samplePattern = regexp.MustCompile(`(?m)^(awda_\w+)(\{.*\})? (\S+)$`)
	storeLabel    = regexp.MustCompile(`salla-\d|@|\+9`)
)

// scrape returns each metric, summed over its labels.
func scrape(t *testing.T, w *world.World) map[string]float64 {
	t.Helper()
	metrics := map[string]float64{}
	for _, sample := range samplePattern.FindAllStringSubmatch(w.Fetch(http.MethodGet, w.URL()+"/metrics", w.Config.AdminToken, "").Body, -1) {
		value, _ := strconv.ParseFloat(sample[3], 64)
		if metrics[sample[1]] += value; storeLabel.MatchString(sample[2]) {
			t.Errorf("a label names a store or an address: %s", sample[0])
		}
	}
	return metrics
}

func wantMoved(t *testing.T, before, after map[string]float64, names ...string) {
	t.Helper()
	for _, name := range names {
		if was, present := before[name]; !present || after[name] <= was {
			t.Errorf("%s: present at first: %t; went from %g to %g", name, present, was, after[name])
		}
	}
}

// The other metrics are moved by the test of harm.
func TestFaultsOfEventsAndReadsMoveTheirMetrics(t *testing.T) {
	w, s := liveStore(t, "", "1h")
	before := scrape(t, w)
	s.OnCall(func(fakesalla.Call) *fakesalla.Fault {
		return &fakesalla.Fault{Status: http.StatusInternalServerError}
	})
	event := s.CartAbandoned(s.PutCart(fakesalla.Cart{Shopper: s.NewShopper("سارة")}))
	w.Deliver(event, event, s.Event("abandoned.cart", []byte(`{}`)))
	w.Post(fakesalla.Sign("another secret", event.Body))
	w.Settle()

	// An event waits while its cart is locked.
	tx, err := w.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = tx.Rollback(t.Context()) }()
	cart := abandon(s, 1)[0]
	w.Settle()
	if _, err := tx.Exec(t.Context(), `SELECT FROM carts FOR UPDATE`); err != nil {
		t.Fatal(err)
	}
	w.Deliver(s.CartPurchased(cart))
	w.Clock.Skip(time.Second)
	wantMoved(t, before, scrape(t, w),
		"awda_signature_failures_total", "awda_duplicate_events_total", "awda_dead_letters",
		"awda_cart_read_failures_total", "awda_inbox_lag_seconds")
}

func TestAlertRulesAndTheDashboardNameOnlyMetricsThatExist(t *testing.T) {
	w, s := liveStore(t, "", "0s")
	abandon(s, 1)
	w.Settle()
	served := scrape(t, w)
	for _, file := range []string{"alerts.yml", "dashboard.json"} {
		text, err := os.ReadFile("../../monitoring/" + file)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range regexp.MustCompile(`awda_\w+`).FindAllString(string(text), -1) {
			if _, ok := served[name]; !ok {
				t.Errorf("%s names %s, which is not served", file, name)
			}
		}
	}
}
