package outbox_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
)

func TestOnlyALookupThatFindsTheMessageSettlesIt(t *testing.T) {
	for found, want := range map[providers.Outcome]struct {
		status outbox.Status
		owns   ownership
	}{
		providers.Accepted: {outbox.Sent, owned},
		providers.Rejected: {outbox.Failed, released},
	} {
		t.Run(found.String(), func(t *testing.T) {
			r := newRig(t)
			send := r.sendFirst()
			m := r.answer(send, providers.Unknown)
			r.use(3) // the merchant replaces the account
			wait := retryBase
			for _, outcome := range []providers.Outcome{providers.Unknown, providers.Retry, providers.BadCredential, found} {
				r.want(m, outbox.Unknown, owned)
				r.skipBackoff(m, wait)
				lookup := r.nextLookup()
				if lookup.account != findable || lookup.message.Reference != send.message.Reference {
					t.Fatalf("the lookup is %+v, after the send %+v", lookup, send)
				}
				m, wait = r.answer(lookup, outcome), 2*wait
			}
			r.want(m, want.status, want.owns)
		})
	}
}

func TestLookupsEndAfterThreeDays(t *testing.T) {
	r := newRig(t)
	r.answer(r.sendFirst(), providers.Unknown)
	r.Advance(72 * time.Hour)
	m := r.answer(r.nextLookup(), providers.Unknown)
	if r.want(m, outbox.Unknown, owned); !m.DueAt.IsZero() {
		t.Errorf("another lookup is due at %v", m.DueAt)
	}
}

func TestSenderThatLostItsLeaseCanRecordOnlyAcceptance(t *testing.T) {
	for late, want := range map[providers.Outcome]outbox.Status{
		providers.Retry:         outbox.Unknown,
		providers.BadCredential: outbox.Unknown,
		providers.Rejected:      outbox.Unknown,
		providers.Accepted:      outbox.Sent,
	} {
		t.Run(late.String(), func(t *testing.T) {
			r := newRig(t)
			r.use(unfindable)
			send := r.sendFirst()
			r.expireLeases()
			assert.NoError(r, receive(r, r.records))
			m := r.first()
			if r.want(m, outbox.Unknown, owned); m.Reason != "lease_expired" || !m.DueAt.IsZero() {
				t.Errorf("it is unknown because of %q, and due at %v", m.Reason, m.DueAt)
			}
			r.want(r.answer(send, late), want, owned)
		})
	}
}

func TestReleasedStepIsNeverOwnedAgain(t *testing.T) {
	for late, want := range map[providers.Outcome]outbox.Status{
		providers.Accepted:      outbox.Sent,
		providers.Delivered:     outbox.Delivered,
		providers.Retry:         outbox.Failed, // pending, it would go out beside its replacement
		providers.BadCredential: outbox.Failed,
	} {
		t.Run(late.String(), func(t *testing.T) {
			r := newRig(t)
			send := r.sendFirst()
			r.use(0)
			r.edit((*outbox.Message).ReleaseStep)
			assert.NoError(r, r.add(r.newMessage(cart, 1, 2)))
			r.want(r.answer(send, late), want, released)
		})
	}
}

func TestOnlyDeliveryBeatsAFailure(t *testing.T) {
	for late, want := range map[providers.Outcome]outbox.Status{providers.Accepted: outbox.Failed, providers.Delivered: outbox.Delivered} {
		t.Run(late.String(), func(t *testing.T) {
			r := newRig(t)
			send := r.sendFirst()
			r.expireLeases()
			r.want(r.answer(r.nextLookup(), providers.Rejected), outbox.Failed, released)
			r.want(r.answer(send, late), want, released)
		})
	}
}

func TestAnswerWithoutAClaimUndoesNoAcceptance(t *testing.T) {
	r := newRig(t)
	send := r.sendFirst()
	answer := func(reference string, outcome providers.Outcome) *outbox.Message {
		return r.edit(func(m *outbox.Message) {
			r.box.Record(m, outbox.Answer{Reference: reference, Result: providers.Result{Outcome: outcome}}, r.Now())
		})
	}
	r.want(answer("another message's", providers.Delivered), outbox.Sending, owned)
	r.want(answer(send.message.Reference, providers.Accepted), outbox.Sent, owned)
	r.want(answer(send.message.Reference, providers.Retry), outbox.Sent, owned)

	r.want(answer(send.message.Reference, providers.Delivered), outbox.Delivered, owned)
	for outcome := providers.Unknown; outcome <= providers.BadConfig; outcome++ {
		r.want(answer(send.message.Reference, outcome), outbox.Delivered, owned)
	}
	r.want(r.answer(send, providers.Rejected), outbox.Delivered, owned)
}
