package outgoing_test

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	day = 24 * time.Hour

	// grants subscribes an endpoint to the events that grant and cause make.
	grants = `"events": ["consent.granted"]`
)

func liveStore(t *testing.T, tune ...func(*app.Config)) (*world.World, *world.Store) {
	t.Helper()
	t.Parallel()
	w := worldtest.New(t, tune...)
	return w, w.LiveStore("Dar Alward", worldtest.Policy("", "1h"))
}

// grant makes some consent.granted events at once.
func grant(s *world.Store, count int) {
	s.GrantWhatsApp(sliceutil.Map(make([]int, count), func(int) fakesalla.Shopper { return s.NewShopper("Sara") })...)
}

// cause is grant, and then waits for their attempts.
func cause(s *world.Store, count int) {
	grant(s, count)
	s.World.Settle()
}

func call[T any](w *world.World, method, path, body string) T {
	w.Host.Helper()
	return world.Decode[T](w, w.Must(method, path, body))
}

type event struct {
	ID, Type, Store string
	Timestamp       time.Time
	Data            struct {
		Cart, State, Status, Previous, Reason, Channel, Customer, Order, Subject, Kind string
		Phone, Email, Address                                                          string
		Sequence, Step                                                                 int
		Total                                                                          struct{ Amount, Currency string }
	}
	Events []event // of a batch
}

func eventsAt(t *testing.T, e *world.Endpoint) []event {
	t.Helper()
	return sliceutil.Map(e.Received(), func(r world.Request) (got event) {
		if err := json.Unmarshal([]byte(r.Body), &got); err != nil {
			t.Fatal(err)
		}
		return got
	})
}

type endpoint struct {
	ID, URL, Description, Secret string
	Events                       []string
	Metadata                     map[string]string
	Enabled                      bool
	Reason                       string `json:"disabled_reason"`
	Failures                     int
}

func stateOf(e *world.Endpoint) endpoint {
	return call[endpoint](e.Store.World, http.MethodGet, e.Path(""), "")
}

func patch(e *world.Endpoint, body string) endpoint {
	return call[endpoint](e.Store.World, http.MethodPatch, e.Path(""), body)
}

type delivery struct {
	ID, Endpoint, Type, Status, Body string
	WebhookID                        string `json:"webhook_id"`
	Events                           []string
	Attempts                         []attempt
}

type attempt struct {
	Number                        int
	At                            time.Time
	Status, Failure, Error, Reply string
	HTTPStatus                    int       `json:"http_status"`
	DurationMS                    int       `json:"duration_ms"`
	NextRetryAt                   time.Time `json:"next_retry_at"`
}

type deliveryPage struct {
	Deliveries []delivery
	Next       string `json:"next_cursor"`
}

func logOf(s *world.Store, query string) []delivery {
	return call[deliveryPage](s.World, http.MethodGet, s.Path("/webhook-deliveries?"+query), "").Deliveries
}

func statuses(s *world.Store) map[string]int {
	counts := map[string]int{}
	for _, d := range logOf(s, "limit=200") {
		counts[d.Status]++
	}
	return counts
}

func ping(e *world.Endpoint) delivery {
	return call[delivery](e.Store.World, http.MethodPost, e.Path("/ping"), "")
}

func replay(e *world.Endpoint) int {
	defer e.Store.World.Settle()
	return call[struct{ Replayed int }](e.Store.World, http.MethodPost, e.Path("/replay"), "").Replayed
}

// verifies asks the Standard Webhooks library.
func verifies(t *testing.T, secret string, r world.Request) bool {
	t.Helper()
	library, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		t.Fatal(err)
	}
	return library.Verify([]byte(r.Body), r.Header) == nil
}
