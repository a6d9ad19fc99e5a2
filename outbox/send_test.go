package outbox_test

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
)

func TestOutcomeOfASend(t *testing.T) {
	for outcome, want := range map[providers.Outcome]struct {
		status outbox.Status
		owns   ownership
	}{
		providers.Accepted:    {outbox.Sent, owned},
		providers.Delivered:   {outbox.Delivered, owned},
		providers.Unknown:     {outbox.Unknown, owned},
		providers.Rejected:    {outbox.Failed, released},
		providers.Unreachable: {outbox.Failed, released},
	} {
		t.Run(outcome.String(), func(t *testing.T) {
			r := newRig(t)
			send := r.sendFirst()
			r.want(r.first(), outbox.Sending, owned)
			m := r.answer(send, outcome)
			r.want(m, want.status, want.owns)
			if m.Unreachable != (outcome == providers.Unreachable) || !m.AnsweredAt.Equal(testrig.Start) || m.Reference != send.message.Reference {
				t.Errorf("the message is %+v", m)
			}
		})
	}
}

func TestContentIsKeptSealed(t *testing.T) {
	r := newRig(t)
	send := r.sendFirst()
	r.answer(send, providers.Accepted)
	sealed, err := db.One(t.Context(), r.Pool, pgx.RowTo[[]byte], `SELECT sealed_content FROM outbox`)
	assert.NoError(r, err)
	if bytes.Contains(sealed, []byte(content.To)) {
		t.Error("the address is stored in clear")
	}
	plain, err := r.Keyring.Open(store, sealed)
	assert.NoError(r, err)
	var kept providers.Message
	assert.NoError(r, json.Unmarshal(plain, &kept))
	if diff := cmp.Diff(send.message, kept); diff != "" {
		t.Errorf("the content (-sent +kept):\n%s", diff)
	}
}

func TestRetriesBackOffToALimitThatAccountErrorsDoNotUse(t *testing.T) {
	r := newRig(t)
	send := r.sendFirst()
	references := map[string]bool{}
	again := func(result providers.Result, wait time.Duration) {
		t.Helper()
		references[send.message.Reference] = true
		r.use(0) // or a message that is due at once would be claimed before it is seen
		m := r.answerWith(send, result)
		r.want(m, outbox.Pending, owned)
		r.skipBackoff(m, wait)
		r.use(findable)
		if send = r.nextSend(); references[send.message.Reference] {
			t.Fatal("a reference was used again")
		}
	}
	again(providers.Result{Outcome: providers.BadCredential}, 0)
	again(providers.Result{Outcome: providers.BadConfig}, 0)
	for _, try := range []struct{ asked, wait time.Duration }{
		{0, retryBase},
		{time.Second, 2 * retryBase},
		{3 * time.Hour, 3 * time.Hour},
		{1000 * time.Hour, 24 * time.Hour},
		{0, 16 * retryBase},
		{0, 32 * retryBase},
		{0, time.Hour},
	} {
		again(providers.Result{Outcome: providers.Retry, RetryAfter: try.asked}, try.wait)
	}
	r.want(r.answer(send, providers.Retry), outbox.Failed, released)
}

func TestOnlyDueMessagesAreClaimed(t *testing.T) {
	r := newRig(t)
	later := r.newMessage("later", 1, 1)
	later.Reschedule(testrig.Start.Add(time.Microsecond), testrig.Start, "quiet_hours")
	assert.NoError(r, r.add(later))
	r.sendFirst()
	claimed, err := db.Collect(t.Context(), r.Pool, pgx.RowTo[string], `SELECT cart_id FROM outbox WHERE claim IS NOT NULL`)
	if err != nil || !cmp.Equal(claimed, []string{string(cart)}) {
		t.Errorf("the claimed carts are %q, %v", claimed, err)
	}
}

func TestExpiredClaimPassesToANewToken(t *testing.T) {
	r := newRig(t)
	r.stalled = make(chan outbox.Claim, 100)
	assert.NoError(r, r.add(r.newMessage(cart, 1, 1)))
	if r.first().AwaitsPermit(outbox.Claim{Store: store, Cart: cart, Attempt: 1}) {
		t.Error("a claim that was never made owns the message")
	}
	r.run()
	old := receive(r, r.stalled)
	assert.NoError(r, r.add(r.newMessage("marker", 1, 1)))
	if next := receive(r, r.stalled); next.Cart != "marker" || !r.first().AwaitsPermit(old) {
		t.Fatal("the message was claimed again under a live lease")
	}
	r.edit((*outbox.Message).MarkStale) // saving keeps the claim and its lease
	r.expireLeases()
	current := receive(r, r.stalled)
	if current.Cart != cart {
		current = receive(r, r.stalled)
	}
	if m := r.first(); m.AwaitsPermit(old) || !m.AwaitsPermit(current) {
		t.Errorf("the old claim holds: %t, the new one: %t", m.AwaitsPermit(old), m.AwaitsPermit(current))
	}
}

func TestTwoProcessesSendEachMessageOnce(t *testing.T) {
	const carts = 100
	r := newRig(t)
	for n := range carts {
		assert.NoError(r, r.add(r.newMessage(numbered(n), 1, 1)))
	}
	stops := []func(){r.run(), r.run()}
	for range carts {
		r.nextSend().result <- providers.Result{Outcome: providers.Accepted}
	}
	for _, stop := range stops {
		stop()
	}
	sent, err := db.One(t.Context(), r.Pool, pgx.RowTo[int], `SELECT count(*) FROM outbox WHERE status = 'sent'`)
	if err != nil || sent != carts || len(r.records) != carts {
		t.Errorf("%d calls sent %d messages (error: %v), want %d", len(r.records), sent, err, carts)
	}
}

func TestDeadlineCountsFromThePermit(t *testing.T) {
	r := newRig(t)
	r.permitAge = callTimeout / 2
	if left := time.Until(r.sendFirst().deadline); left <= 0 || left > callTimeout-r.permitAge {
		t.Errorf("the call has %v left, of %v that began %v ago", left, callTimeout, r.permitAge)
	}
}

func TestShutdownRecordsTheCallInFlight(t *testing.T) {
	r := newRig(t)
	assert.NoError(r, r.add(r.newMessage(cart, 1, 1)))
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		queue.RunAll(ctx, queue.EveryPoll, r.box.Queues(r)...)
	}()
	send := r.nextSend()
	shutDown()
	r.want(r.first(), outbox.Sending, owned)
	send.result <- providers.Result{Outcome: providers.Accepted}
	receive(r, stopped)
	r.want(r.first(), outbox.Sent, owned)
}

func TestResultOutlastsAShortOutage(t *testing.T) {
	r := newRig(t)
	send := r.sendFirst()
	pgtest.Admit(t, r.Pool.Config().ConnString(), false)
	send.result <- providers.Result{Outcome: providers.Accepted}
	if receive(r, r.records) == nil {
		t.Fatal("the result was recorded without a database")
	}
	pgtest.Admit(t, r.Pool.Config().ConnString(), true)
	r.Pool.Reset()
	for receive(r, r.records) != nil {
		continue
	}
	r.want(r.first(), outbox.Sent, owned)
}
