package outgoing_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

func TestAnEndpointBehindSeveralPagesOfQuietOnesGetsItsEvents(t *testing.T) {
	w, first := liveStore(t)
	last := w.LiveStore("Oud House", "")
	endpoints := []*world.Endpoint{first.OpenEndpoint(grants), last.OpenEndpoint(grants)}
	assert.Must(w.Pool.Exec(t.Context(), `
		INSERT INTO webhook_endpoints OVERRIDING SYSTEM VALUE
		SELECT copy.* FROM webhook_endpoints e, generate_series(1, 600) n,
			jsonb_populate_record(e, jsonb_build_object('store_id', e.store_id || '-' || n)) copy
		WHERE e.store_id = $1`, first.StoreID()))
	cause(last, 1)
	cause(first, 1)
	for _, e := range endpoints {
		assert.Equal(t, "its events", len(eventsAt(t, e)), 1)
	}
}

func TestEventsAreSignedAndCarryAddressesOnlyIfAsked(t *testing.T) {
	w, s := liveStore(t)
	cause(s, 1) // before the endpoints were made
	const events = `"events": ["consent.granted", "cart.converted", "message.sent"]`
	plain, addressed := s.OpenEndpoint(events), s.OpenEndpoint(events+`, "addresses": true`)
	shopper := s.Consenting("Sara")
	cart := s.Abandon(fakesalla.Cart{Shopper: shopper, Total: "250.50"})
	w.Pass(time.Hour)
	order := s.PutOrder(fakesalla.Order{Shopper: shopper, Cart: cart.ID})
	w.Deliver(s.OrderCreated(order))
	w.Settle()

	got := eventsAt(t, plain)
	assert.Equal(t, "types", sliceutil.Map(got, func(e event) string { return e.Type }),
		[]string{"consent.granted", "consent.granted", "message.sent", "cart.converted"})
	for i, r := range plain.Received() {
		assert.Equal(t, "the library accepts it", verifies(t, plain.Secret, r), true)
		assert.Equal(t, "but not under another endpoint's secret", verifies(t, addressed.Secret, r), false)
		assert.Equal(t, "headers",
			sliceutil.Map([]string{"Webhook-Id", "Awda-Event", "Awda-Attempt", "User-Agent", "Content-Type"}, r.Header.Get),
			[]string{got[i].ID, got[i].Type, "1", "Awda-Webhooks/1", "application/json"})
		if strings.Contains(r.Body, shopper.Phone[1:]) || strings.Contains(r.Body, shopper.Email) || strings.Contains(r.Body, shopper.Name) {
			t.Errorf("it names the shopper: %s", r.Body)
		}
	}
	sent, converted := got[2].Data, got[3].Data
	assert.Equal(t, "the message",
		fmt.Sprint(sent.Cart, sent.Step, sent.Channel, sent.Previous), fmt.Sprint(string(cart.ID), 1, "sms", "sending"))
	assert.Equal(t, "the cart",
		[]string{got[3].Store, converted.Cart, converted.Reason, converted.Order, converted.Customer, converted.Total.Amount},
		[]string{string(s.StoreID()), string(cart.ID), "ordered", string(order.ID), string(shopper.ID), "250.50"})
	assert.Equal(t, "the cart's sequence has grown", converted.Sequence > sent.Sequence, true)

	full := eventsAt(t, addressed)
	assert.Equal(t, "the id at another endpoint", full[3].ID, got[3].ID)
	assert.Equal(t, "consents' addresses",
		slices.Sorted(slices.Values([]string{full[0].Data.Address, full[1].Data.Address})), []string{shopper.Phone, shopper.Email})
	assert.Equal(t, "other addresses",
		[]string{full[2].Data.Address, full[3].Data.Phone, full[3].Data.Email}, []string{shopper.Phone, shopper.Phone, shopper.Email})
}

func TestProcessesDeliverEachEventOnceAloneOrInBatches(t *testing.T) {
	w, s := liveStore(t)
	w.AddProcess()
	single, batched := s.OpenEndpoint(grants), s.OpenEndpoint(grants+`, "batches": true`)
	cause(w.LiveStore("Other", ""), 1)
	cause(s, 120)
	ids := func(events []event) []string {
		return slices.Sorted(slices.Values(sliceutil.Map(events, func(e event) string { return e.ID })))
	}
	batches := eventsAt(t, batched)
	assert.Equal(t, "sizes", slices.Sorted(slices.Values(sliceutil.Map(batches, func(b event) int { return len(b.Events) }))), []int{20, 100})
	assert.Equal(t, "the same events", ids(slices.Concat(batches[0].Events, batches[1].Events)), ids(eventsAt(t, single)))
	assert.Equal(t, "distinct events", len(slices.Compact(ids(eventsAt(t, single)))), 120)
	assert.Equal(t, "a batch's id and type",
		[]string{batched.Received()[0].Header.Get("Webhook-Id"), batches[0].Type}, []string{batches[0].ID, "batch"})
	assert.Equal(t, "the library accepts a batch", verifies(t, batched.Secret, batched.Received()[0]), true)
	assert.Equal(t, "the log finds an event in both", len(logOf(s, "event=consent.granted&id="+batches[0].Events[7].ID)), 2)
}

func TestEightAttemptsKeepToTheScheduleAndThenItIsExhausted(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants)
	e.AnswerStatus(http.StatusInternalServerError)
	cause(s, 1)
	assert.Equal(t, "attempts made at once", len(e.Received()), 1)
	w.Restart()
	w.Pass(2 * day)

	d, requests := logOf(s, "")[0], e.Received()
	if len(d.Attempts) != 8 || len(requests) != 8 {
		t.Fatalf("%d requests, and the log has %+v", len(requests), d)
	}
	jittered := false
	for i, minutes := range []float64{2, 8, 32, 128, 360, 360, 360} {
		a, next := d.Attempts[i], requests[i+1]
		share := a.NextRetryAt.Sub(a.At).Minutes() / minutes
		jittered = jittered || share < 0.99 || share > 1.01
		if share < 0.85 || share > 1.2 || next.At.Before(a.NextRetryAt) || next.At.Sub(a.NextRetryAt) > time.Minute {
			t.Errorf("attempt %d came at %s, after %+v; want about %v minutes later", i+2, next.At, a, minutes)
		}
		assert.Equal(t, "a failed attempt", fmt.Sprint(a.Status, a.HTTPStatus, a.Reply), fmt.Sprint("failed", 500, "Internal Server Error\n"))
		assert.Equal(t, "its repeat",
			[]string{next.Body, next.Header.Get("Webhook-Id"), next.Header.Get("Awda-Delivery"), next.Header.Get("Awda-Attempt")},
			[]string{requests[0].Body, d.WebhookID, d.ID, strconv.Itoa(i + 2)})
		assert.Equal(t, "the library accepts it", verifies(t, e.Secret, next), true)
	}
	assert.Equal(t, "jitter", jittered, true)
	assert.Equal(t, "the end", []string{d.Status, d.Attempts[7].Status}, []string{"exhausted", "exhausted"})

	assert.Equal(t, "replayed", replay(e), 1)
	assert.Equal(t, "a replay has fresh attempts", statuses(s), map[string]int{"pending": 1})
	e.AnswerStatus(http.StatusAccepted)
	w.Pass(3 * time.Minute)
	assert.Equal(t, "after the endpoint is mended", statuses(s), map[string]int{"success": 1})
	assert.Equal(t, "replayed again", replay(e), 0)
}

func TestRetryAfterPutsTheNextAttemptOff(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants)
	e.Answer(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	cause(s, 1)
	w.Pass(59 * time.Minute)
	assert.Equal(t, "requests within the hour", len(e.Received()), 1)
	w.Pass(2 * time.Minute)
	assert.Equal(t, "and after it", len(e.Received()), 2)
}

func TestEachWayToAnswerIsLoggedForWhatItIs(t *testing.T) {
	w, s := liveStore(t, func(c *app.Config) { c.CallTimeout = 2 * time.Second })
	e := s.OpenEndpoint(grants)
	for _, c := range []struct {
		name, want, inError string
		answer              http.HandlerFunc
	}{
		{"a redirect", "failed 307 redirect", "register the final URL", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		}},
		{"a cut connection", "failed 0 connection", "closed", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"silence", "failed 0 timeout", "in time", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		{"no content", "success 204 ", "", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }},
		{"a reply that never ends", "success 200 ", "", func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}},
	} {
		e.Answer(c.answer)
		before, a := len(e.Received()), ping(e).Attempts[0]
		assert.Equal(t, c.name, fmt.Sprintf("%s %d %s", a.Status, a.HTTPStatus, a.Failure), c.want)
		assert.Equal(t, c.name+": requests", len(e.Received())-before, 1)
		if !strings.Contains(a.Error, c.inError) || a.Failure == "timeout" && a.DurationMS < 1900 {
			t.Errorf("%s: %+v", c.name, a)
		}
	}

	e.Answer(func(w http.ResponseWriter, _ *http.Request) {
		for _, err := io.WriteString(w, "\x00\xff<b>"); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("ع", 1000))
		}
	})
	reply := ping(e).Attempts[0].Reply
	assert.Equal(t, "an endless reply's start", strings.TrimRight(reply, "ع"), "\uFFFD\uFFFD<b>")
	assert.Equal(t, "its length", utf8.RuneCountInString(reply), 2000)

	selfSigned := httptest.NewUnstartedServer(nil)
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()
	patch(e, `{"url": "`+selfSigned.URL+`"}`)
	assert.Equal(t, "a certificate that nobody vouches for", ping(e).Attempts[0].Failure, "tls")

	before := len(logOf(s, "status=failed"))
	w.Pass(day)
	assert.Equal(t, "failed pings, none of them retried",
		[]int{before, len(logOf(s, "status=failed")), len(logOf(s, "")[0].Attempts)}, []int{4, 4, 1})
}

func TestHangingEndpointDelaysNoReminderAndNoOtherEndpoint(t *testing.T) {
	w, s := liveStore(t, func(c *app.Config) { c.CallTimeout, c.Lease = time.Hour, 4*time.Hour })
	const events = `"events": ["consent.granted", "message.sent"]`
	hanging, healthy := s.OpenEndpoint(events), s.OpenEndpoint(events)
	hanging.Hang()
	grant(s, 50)
	w.Await("the endpoint to hold every attempt that it may", func() bool { return len(hanging.Received()) == 16 })
	shopper := s.Consenting("Sara")
	s.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Await("the cart", func() bool { return strings.Contains(w.Must(http.MethodGet, s.Path("/carts"), "").Body, "scheduled") })
	w.Clock.Skip(time.Hour)
	w.Await("the reminder, and word of it", func() bool { return len(s.Received(shopper)) == 1 && len(healthy.Received()) == 53 })
	assert.Equal(t, "attempts at the hanging endpoint", len(hanging.Received()), 16)
}

func TestDeliveryOfADeadProcessIsTakenOver(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants)
	release := make(chan struct{})
	e.Answer(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Awda-Attempt") == "1" {
			<-release
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	grant(s, 1)
	w.Await("the first attempt", func() bool { return len(e.Received()) == 1 })
	if _, err := w.Pool.Exec(t.Context(), `UPDATE webhook_deliveries SET lease_until = now()`); err != nil {
		t.Fatal(err)
	}
	w.Settle()
	close(release)
	w.Await("both attempts to be logged", func() bool { return len(logOf(s, "")[0].Attempts) == 2 })
	assert.Equal(t, "the late failure changes nothing", statuses(s), map[string]int{"success": 1})
}

func TestStoreWithoutAnEndpointHasNoDeliveries(t *testing.T) {
	w, s := liveStore(t)
	w.LiveStore("Other", "").OpenEndpoint(`"events": ["consent.granted", "message.sent"]`)
	shopper := s.Consenting("Sara")
	s.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Pass(time.Hour)
	var rows int
	if err := w.Pool.QueryRow(t.Context(), `SELECT count(*) FROM webhook_deliveries`).Scan(&rows); err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, "reminders and deliveries", []int{len(s.Received(shopper)), rows}, []int{1, 0})
}
