package incoming_test

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const secret = "whsec_dGhlIHNlbmRlcidzIG93biBzZWNyZXQga2V5"

var presets = []string{"taketheme", "x-ds", "notpanel", "standard"}

// mapping reads the events that the tests' senders make.
const mapping = `"mapping": [
	{"event": "placed", "action": "order", "cart": "data.cart", "phone": "data.phone", "email": "data.email", "order": "data.order",
		"total": "data.total", "currency": "data.currency"},
	{"event": "cancelled", "action": "cancellation", "order": "data.order"},
	{"event": "refunded", "action": "refund", "order": "data.order"},
	{"event": "subscribed", "action": "grant", "phone": "data.phone", "channels": ["sms", "email"]},
	{"event": "left", "action": "opt_out", "phone": "data.phone", "email": "data.email"}]`

func liveStore(t *testing.T) (*world.World, *world.Store) {
	t.Helper()
	t.Parallel()
	return openStore(t)
}

func openStore(t *testing.T) (*world.World, *world.Store) {
	t.Helper()
	w := worldtest.New(t)
	return w, w.LiveStore("Dar Alward", worldtest.Policy("", "1h"))
}

// sender plays a platform, as its own pages describe it.
type sender struct {
	t          *testing.T
	store      *world.Store
	preset, id string
}

func open(t *testing.T, s *world.Store, preset, settings string) sender {
	t.Helper()
	reply := s.World.Must(http.MethodPost, s.Path("/sources"), fmt.Sprintf(`{"preset": %q, "secret": %q, %s}`, preset, secret, settings))
	assert.Equal(t, "the status of a new source", reply.Status, http.StatusCreated)
	return sender{t: t, store: s, preset: preset, id: world.Decode[struct{ ID string }](s.World, reply).ID}
}

type sourceView struct{ URL, Refusal string }

func (s sender) path(rest string) string { return s.store.Path("/sources/" + s.id + rest) }

func (s sender) view() sourceView {
	return world.Decode[sourceView](s.store.World, s.store.World.Must(http.MethodGet, s.path(""), ""))
}

// event is one of a sender's. Its data is the members of a JSON object.
type event struct {
	id, name, data string
	at             time.Time
}

func (s sender) event(name, data string, args ...any) event {
	return event{id: "evt_" + rand.Text(), name: name, data: fmt.Sprintf(data, args...), at: s.store.World.Clock.Now()}
}

func (e event) json(nameField string) string {
	return fmt.Sprintf(`{"id": %q, %q: %q, "timestamp": %q, "data": {%s}}`, e.id, nameField, e.name, e.at.Format(time.RFC3339Nano), e.data)
}

func hexMAC(text string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func (s sender) batches() bool { return s.preset == "notpanel" || s.preset == "standard" }

// request wraps one event, or several if the platform sends batches.
func (s sender) request(at time.Time, events ...event) world.Request {
	first, delivery := events[0], "dlv_"+rand.Text()
	switch {
	case s.preset == "notpanel":
		return s.batch(at, sliceutil.Map(events, func(e event) string { return e.json("event") })...)
	case len(events) > 1:
		return s.sign(at, delivery, `{"events": [`+strings.Join(sliceutil.Map(events, func(e event) string { return e.json("type") }), ",")+`]}`)
	}
	return s.sign(at, first.id, first.json("type"))
}

func (s sender) batch(at time.Time, events ...string) world.Request {
	delivery := "dlv_" + rand.Text()
	return s.sign(at, delivery,
		fmt.Sprintf(`{"events": [%s], "timestamp": %d, "deliveryId": %q}`, strings.Join(events, ","), at.Unix(), delivery))
}

func (s sender) sign(at time.Time, id, body string) world.Request {
	unix := strconv.FormatInt(at.Unix(), 10)
	library, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		s.t.Fatal(err)
	}
	standard, _ := library.Sign(id, at, []byte(body))
	signature := hexMAC(unix + "." + body)
	return world.Request{Body: body, Header: map[string]http.Header{
		"taketheme": {"X-Taketheme-Signature": {"t=" + unix + ",v1=" + signature}, "X-Taketheme-Delivery": {id}},
		"x-ds":      {"X-Ds-Signature": {signature}, "X-Ds-Timestamp": {unix}, "X-Ds-Event-Id": {id}},
		"notpanel":  {"X-Webhook-Signature": {signature}, "X-Webhook-Timestamp": {unix}, "X-Webhook-Delivery-Id": {id}},
		"standard":  {"Webhook-Signature": {"v1,b2xk " + standard}, "Webhook-Timestamp": {unix}, "Webhook-Id": {id}},
	}[s.preset]}
}

func (s sender) post(r world.Request) int {
	return s.store.World.Send(http.MethodPost, s.view().URL, r.Header, r.Body).Status
}

// send delivers events, and waits until they are applied.
func (s sender) send(events ...event) {
	s.t.Helper()
	assert.Equal(s.t, "the answer to "+events[0].name, s.post(s.request(time.Now(), events...)), http.StatusOK)
	s.store.World.Settle()
}

type entry struct{ ID, Type, Outcome string }

func (s sender) log(query string) []entry {
	return world.Decode[struct{ Events []entry }](s.store.World, s.store.World.Must(http.MethodGet, s.path("/events?"+query), "")).Events
}

// outcomes is oldest first.
func (s sender) outcomes() (outcomes []string) {
	for _, e := range s.log("") {
		outcomes = append([]string{e.Outcome}, outcomes...)
	}
	return outcomes
}
