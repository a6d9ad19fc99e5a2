package incoming_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

func forEachPreset(t *testing.T, test func(*testing.T, *world.Store, sender)) {
	for _, preset := range presets {
		t.Run(preset, func(t *testing.T) {
			_, s := liveStore(t)
			test(t, s, open(t, s, preset, mapping))
		})
	}
}

func TestOneDeliverySentTwiceMakesOneUpdate(t *testing.T) {
	forEachPreset(t, func(t *testing.T, s *world.Store, from sender) {
		cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
		request := from.request(time.Now(), from.event("placed", `"cart": %s`, cart.ID))
		assert.Equal(t, "answers", []int{from.post(request), from.post(request)}, []int{200, 200})
		s.World.Pass(2 * time.Hour)
		assert.Equal(t, "outcomes", from.outcomes(), []string{"applied"})
		assert.Equal(t, "the cart", s.View(cart).State, "converted")
		assert.Equal(t, "reminders", len(s.Received(cart.Shopper)), 0)
	})
}

func TestOneEventInTwoDeliveriesWithARestartBetweenIsAppliedOnce(t *testing.T) {
	forEachPreset(t, func(t *testing.T, s *world.Store, from sender) {
		repeated, other := from.event("left", `"phone": "0551234567"`), from.event("unheard.of", "")
		from.send(repeated)
		s.World.Restart()
		if from.batches() {
			from.send(other, repeated)
		} else {
			from.send(other)
			assert.Equal(t, "a later attempt", from.post(from.request(time.Now().Add(time.Minute), repeated)), http.StatusOK)
			s.World.Settle()
		}
		assert.Equal(t, "outcomes", from.outcomes(), []string{"applied", "unmapped"})
	})
}

func TestAChangedByteOrAnOldTimestampIsRefused(t *testing.T) {
	forEachPreset(t, func(t *testing.T, s *world.Store, from sender) {
		e := from.event("left", `"phone": "0551234567"`)
		refused := func(what string, r world.Request, why string) {
			s.World.Skip(time.Second)
			assert.Equal(t, what, from.post(r), http.StatusUnauthorized)
			assert.Equal(t, what+": the reason shown", from.view().Refusal, why)
		}
		changed := from.request(time.Now(), e)
		changed.Body = strings.Replace(changed.Body, "567", "568", 1)
		refused("a changed byte", changed, "signature")
		refused("an old timestamp", from.request(time.Now().Add(-6*time.Minute), e), "timestamp")
		refused("no headers", world.Request{Header: http.Header{}, Body: changed.Body}, "signature")
		refused("a timestamp ahead", from.request(time.Now().Add(6*time.Minute), e), "timestamp")
		if from.preset == "taketheme" || from.preset == "notpanel" {
			refused("another delivery's id", from.sign(time.Now(), "dlv_other", changed.Body), "delivery_id")
		}
		assert.Equal(t, "within the tolerance", from.post(from.request(time.Now().Add(-4*time.Minute), from.event("ping", ""))), http.StatusOK)
		s.World.Settle()
		assert.Equal(t, "outcomes", from.outcomes(), []string{"unmapped"})
	})
}

func TestTooMuchIsRefusedAndAnUnreadableEventIsADeadLetter(t *testing.T) {
	w, s := liveStore(t)
	from := open(t, s, "notpanel", mapping)
	many := func(count int) world.Request {
		return from.request(time.Now(), sliceutil.Map(make([]int, count), func(int) event { return from.event("ping", "") })...)
	}
	assert.Equal(t, "over 1 MiB",
		from.post(from.request(time.Now(), from.event("ping", `"pad": %q`, strings.Repeat("x", 1<<20)))), http.StatusRequestEntityTooLarge)
	assert.Equal(t, "1,001 events", from.post(many(1001)), http.StatusRequestEntityTooLarge)
	long := from.event("ping", `"pad": [%s0]`, strings.Repeat("0,", 10_000))
	assert.Equal(t, "a list of 10,001", from.post(from.request(time.Now(), long)), http.StatusRequestEntityTooLarge)

	held := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	assert.Equal(t, "a batch with unreadable events", from.post(from.batch(time.Now(),
		from.event("left", `"phone": "0551234567"`).json("event"), `7`, `{"id": "a", "event": "\u0000"}`,
		fmt.Sprintf(`{"event": "placed", "data": {"phone": %q}}`, held.Shopper.Phone), from.event("ping", "").json("event"))), http.StatusOK)
	assert.Equal(t, "a body that is no JSON", from.post(from.sign(time.Now(), "dlv_1", "\xff{")), http.StatusOK)
	w.Skip(2 * time.Hour)
	assert.Equal(t, "the others count", from.outcomes(), []string{"applied", "unmapped"})
	type letter struct{ Blocking bool }
	letters := world.Decode[struct {
		Letters []letter `json:"dead_letters"`
	}](w, w.Must(http.MethodGet, s.Path("/dead-letters"), "")).Letters
	assert.Equal(t, "dead letters", letters, []letter{{}, {}, {Blocking: true}, {}})
	assert.Equal(t, "reminders for the shopper of an order without an id", len(s.Received(held.Shopper)), 0)
	assert.Equal(t, "1,000 events", from.post(many(1000)), http.StatusOK)

	url := from.view().URL
	w.Must(http.MethodDelete, from.path(""), "")
	assert.Equal(t, "a deleted source", w.Send(http.MethodPost, url, http.Header{}, "{}").Status, http.StatusNotFound)
}

func TestLoneEventWithAListOfItsOwnIsNoBatch(t *testing.T) {
	w, s := liveStore(t)
	from := open(t, s, "standard", mapping)
	for i, list := range []string{`[]`, `["paid", {"at": 5}]`} {
		body := `{"type": "left", "events": ` + list + `, "data": {"phone": "0551234567"}}`
		assert.Equal(t, list, from.post(from.sign(time.Now(), fmt.Sprint("msg_", i), body)), http.StatusOK)
	}
	w.Settle()
	assert.Equal(t, "outcomes", from.outcomes(), []string{"applied", "applied"})
}

func TestSignedStringHeadersToleranceAndPathsCanBeOverridden(t *testing.T) {
	w, s := liveStore(t)
	from := open(t, s, "x-ds", mapping+`, "overrides": {"signed": "v0:{timestamp}:{body}", "signature_header": "Sig", "timestamp_header": "At",
		"tolerance_seconds": 3600, "id_header": "-", "batch_path": "page.items", "id_path": "ref", "type_path": "meta.kind"}`)
	const body = `{"page": {"items": [{"ref": 1, "meta": {"kind": "left"}, "data": {"email": "Sara@Example.com"}}]}}`
	at := fmt.Sprint(time.Now().Add(-50 * time.Minute).UnixMilli())
	assert.Equal(t, "as overridden",
		from.post(world.Request{Body: body, Header: http.Header{"At": {at}, "Sig": {"sha256=" + hexMAC("v0:"+at+":"+body)}}}), http.StatusOK)
	assert.Equal(t, "as the preset has it", from.post(from.sign(time.Now(), "evt_1", body)), http.StatusUnauthorized)
	w.Settle()
	assert.Equal(t, "outcomes", from.outcomes(), []string{"applied"})

	w.Must(http.MethodPatch, from.path(""), `{"overrides": {}}`)
	from.send(from.event("ping", ""))
	w.Must(http.MethodPatch, from.path(""), `{"secret": "another"}`)
	assert.Equal(t, "under the old secret", from.post(from.request(time.Now(), from.event("ping", ""))), http.StatusUnauthorized)
}

func TestInvalidSourceIsRefusedByField(t *testing.T) {
	w, s := liveStore(t)
	rule := func(members string) string { return `"mapping": [{"event": "a", "action": "order", ` + members + `}]` }
	for body, field := range map[string]string{
		`"preset": "other"`: "preset", `"secret": ""`: "secret", `"secret": "not base64!"`: "secret", `"silence_hours": -1`: "silence_hours",
		`"overrides": {"signed": "{timestamp}"}`: "overrides.signed", `"overrides": {"signed": "{when}.{body}"}`: "overrides.signed",
		`"overrides": {"signature_header": "-"}`: "overrides.signature_header", `"overrides": {"id_header": "-"}`: "overrides.id_header",
		`"overrides": {"tolerance_seconds": -5}`: "overrides.tolerance_seconds", `"overrides": {"encoding": "text"}`: "overrides.encoding",
		rule(`"phone": "@pretty"`): "mapping[0].phone", rule(`"event": "\u0000"`): "mapping[0].event",
		rule(`"action": "cart"`):   "mapping[0].action",
		rule(`"action": "refund"`): "mapping[0].order", rule(`"action": "grant"`): "mapping[0].channels",
		`"mapping": [{"event": "a", "action": "order"}, {"event": "a", "action": "opt_out"}]`: "mapping[1].event",
	} {
		reply := w.Call(http.MethodPost, s.Path("/sources"), fmt.Sprintf(`{"preset": "standard", "secret": %q, %s}`, secret, body))
		if reply.Status != http.StatusUnprocessableEntity || !strings.Contains(reply.Body, `"location":"`+field+`"`) {
			t.Errorf("%s: got %d %s, want 422 for %s", body, reply.Status, reply.Body, field)
		}
	}
	for range 10 {
		open(t, s, "x-ds", `"description": ""`)
	}
	assert.Equal(t, "an eleventh",
		w.Call(http.MethodPost, s.Path("/sources"), `{"preset": "x-ds", "secret": "s"}`).Status, http.StatusUnprocessableEntity)
	assert.Equal(t, "the list shows a secret", strings.Contains(w.Must(http.MethodGet, s.Path("/sources"), "").Body, secret), false)
}

func TestOneAwdasWebhooksStopRemindersAtAnother(t *testing.T) {
	for name, batches := range map[string]bool{"alone": false, "in batches": true} {
		t.Run(name, func(t *testing.T) {
			here, ours := liveStore(t)
			there, theirs := openStore(t)
			const rules = `"mapping": [{"event": "cart.converted", "action": "order", "phone": "data.phone"},
				{"event": "consent.revoked", "action": "opt_out", "phone": "data.address"}]`
			link := func(from, to *world.Store) sender {
				in := open(t, to, "standard", rules)
				out := from.World.Must(http.MethodPost, from.Path("/webhook-endpoints"),
					fmt.Sprintf(`{"url": %q, "events": ["cart.converted", "consent.revoked"], "addresses": true, "batches": %t}`, in.view().URL, batches))
				to.World.Must(http.MethodPatch, in.path(""), fmt.Sprintf(`{"secret": %q}`, world.Decode[struct{ Secret string }](here, out).Secret))
				return in
			}
			in, back := link(theirs, ours), link(ours, theirs)
			buyer, leaver := ours.Consenting("Sara"), ours.Consenting("Hind")
			bought, left := ours.Abandon(fakesalla.Cart{Shopper: buyer}), ours.Abandon(fakesalla.Cart{Shopper: leaver})
			theirs.Grant(buyer)
			elsewhere := theirs.Abandon(fakesalla.Cart{Shopper: buyer})
			here.Skip(10 * time.Minute)
			there.Skip(5 * time.Minute)

			there.Deliver(theirs.CartPurchased(elsewhere))
			theirs.Revoke(fakesalla.Shopper{Phone: leaver.Phone})
			settle := func() []string {
				for range 3 {
					there.Settle()
					here.Settle()
					there.Clock.SkipTo(here.Clock.Now())
				}
				return slices.Concat(in.outcomes(), back.outcomes())
			}
			outcomes := settle()
			assert.Equal(t, "our carts", []string{ours.View(bought).Reason, ours.View(left).Reason}, []string{"ordered", "opted_out"})
			assert.Equal(t, "although each tells the other, the echo ends", settle(), outcomes)
		})
	}
}
