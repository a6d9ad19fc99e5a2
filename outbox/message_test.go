package outbox_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

func TestOnlyPendingMessageIsCancelled(t *testing.T) {
	for _, status := range []outbox.Status{outbox.Sending, outbox.Sent, outbox.Delivered, outbox.Failed, outbox.Unknown, outbox.Withheld} {
		m := outbox.Message{Status: status, OwnsStep: true}
		if m.Cancel("purchased"); m.Status != status || !m.OwnsStep {
			t.Errorf("a message that was %s became %+v", status, m)
		}
	}
	m := outbox.NewMessage(outbox.Plan{}, testrig.Start, testrig.Start, "")
	if m.Cancel("purchased"); m.Status != outbox.Cancelled || m.Reason != "purchased" || m.OwnsStep || m.UsesStep() {
		t.Errorf("a pending message became %+v", m)
	}
}

func TestMessageIsSavedWholeAndForItsStoreOnly(t *testing.T) {
	r := newRig(t)
	m := r.newMessage(cart, 3, 1)
	m.Begin(outbox.Claim{Account: 7}, testrig.Start.Add(time.Minute))
	delivered := providers.Result{Outcome: providers.Delivered, ProviderID: "theirs"}
	r.box.Record(m, outbox.Answer{Reference: m.Reference, Result: delivered}, testrig.Start.Add(time.Hour))
	m.Waive()
	m.MarkStale()
	assert.NoError(r, r.add(m))
	if diff := cmp.Diff(m, r.first(), cmpopts.IgnoreUnexported(outbox.Message{})); diff != "" {
		t.Errorf("the message (-saved +read):\n%s", diff)
	}
	assert.NoError(r, db.Tx(t.Context(), r.Pool, func(tx pgx.Tx) error {
		others, err := r.box.Lock(t.Context(), tx, "b", []shop.CartID{cart})
		if len(others) != 0 {
			t.Error("another store sees the message")
		}
		return err
	}))
}

func TestOneMessageOwnsAStepAcrossPolicyVersions(t *testing.T) {
	r := newRig(t)
	assert.NoError(r, r.add(r.newMessage(cart, 1, 1)))
	err := r.add(r.newMessage(cart, 2, 2))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.ConstraintName != "outbox_one_holds_the_step" {
		t.Fatalf("a second holder got %v", err)
	}
	assert.NoError(r, r.change(t.Context(), cart, func(messages []*outbox.Message) []*outbox.Message {
		messages[0].Cancel("replanned")
		return append(messages, r.newMessage(cart, 2, 2))
	}))
}

func TestNewMessageCannotOverwriteOneWithItsKey(t *testing.T) {
	r := newRig(t)
	r.answer(r.sendFirst(), providers.Accepted)
	r.Advance(time.Second)
	if r.add(r.newMessage(cart, 1, 1)) == nil {
		t.Error("the key was used twice")
	}
	r.want(r.first(), outbox.Sent, owned)
}

func TestPostponingBacksOffAndReschedulingCannotCutItShort(t *testing.T) {
	r := newRig(t)
	assert.NoError(r, r.add(r.newMessage(cart, 1, 1)))
	postpone := func(wait time.Duration) *outbox.Message {
		return r.edit(func(m *outbox.Message) { r.box.Postpone(m, "read_failed", wait, r.Now()) })
	}
	reschedule := func(due time.Time) *outbox.Message {
		return r.edit(func(m *outbox.Message) { m.Reschedule(due, r.Now(), "quiet_hours") })
	}
	r.skipBackoff(postpone(0), retryBase)
	r.skipBackoff(postpone(time.Second), time.Second)
	postpone(0)
	r.skipBackoff(reschedule(r.Now()), 2*retryBase)

	place := r.Now()
	r.Advance(time.Minute)
	if m := reschedule(r.Now()); !m.DueAt.Equal(place) {
		t.Errorf("a message that stayed due moved from %v to %v", place, m.DueAt)
	}
	if m := reschedule(place.Add(time.Hour)); !m.DueAt.Equal(place.Add(time.Hour)) || m.Reason != "quiet_hours" {
		t.Errorf("it is due at %v because of %q", m.DueAt, m.Reason)
	}
}
