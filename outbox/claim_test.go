package outbox_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const narrowRoom = 2

// narrowGate is the rig's gate with room for few claims, none of which it answers until it is opened.
type narrowGate struct {
	*rig
	opened          chan struct{}
	asked, expected atomic.Int64
}

func (g *narrowGate) Room(context.Context, shop.StoreID, bool) (outbox.Room, error) {
	g.asked.Add(1)
	return outbox.Room{Messages: narrowRoom - int(g.expected.Load())}, nil
}

func (g *narrowGate) Expect(outbox.Claim) (answered func()) {
	g.expected.Add(1)
	return func() { g.expected.Add(-1) }
}

func (g *narrowGate) Permit(ctx context.Context, claim outbox.Claim) (*outbox.Permit, error) {
	select {
	case <-g.opened:
	case <-g.Context().Done():
	}
	return g.rig.Permit(ctx, claim)
}

func TestRoomIsNotGivenOutAgainUntilTheGateHasAnswered(t *testing.T) {
	const messages = 5
	r := newRig(t)
	for n := range messages {
		assert.NoError(r, r.add(r.newMessage(numbered(n+1), 1, 1)))
	}
	gate := &narrowGate{rig: r, opened: make(chan struct{})}
	r.RunQueues(r.box.Queues(gate)...)
	assert.Eventually(t, "later claims", func() bool { return gate.asked.Load() > 2 })
	assert.Equal(t, "claimed messages", r.Count(`outbox WHERE claim IS NOT NULL`), narrowRoom)

	close(gate.opened)
	for range messages {
		r.answer(r.nextSend(), providers.Accepted)
	}
	assert.Equal(t, "claims that the gate still expects", gate.expected.Load(), 0)
}
