package outbox_test

import (
	"context"
	"sync"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

var limited = shop.Account{ID: findable, DailyLimit: 3}

// limitedGate is the rig's gate for an account with a daily limit. The queue asks for Room after it has read the
// allowance and before it claims, which is where a test lets another sender come between.
type limitedGate struct {
	*rig
	beforeClaim func()
}

func (limitedGate) Admit(_ context.Context, lanes []outbox.Lane) (map[outbox.Lane]shop.Account, error) {
	return map[outbox.Lane]shop.Account{lanes[0]: limited}, nil
}

func (g limitedGate) Room(context.Context, shop.StoreID, bool) (outbox.Room, error) {
	g.beforeClaim()
	return outbox.Unlimited(), nil
}

// sendReserved sends a new message past the queue, and returns once the provider has accepted it.
func (r *rig) sendReserved(cart shop.CartID) {
	r.Helper()
	m := r.newMessage(cart, 1, 1)
	claim := m.Reserve(store, limited.ID)
	assert.NoError(r, r.add(m))
	sent := make(chan error, 1)
	go func() { sent <- r.box.SendReserved(r.Context(), r, claim, limited) }()
	r.answer(r.nextSend(), providers.Accepted)
	assert.NoError(r, receive(r, sent))
}

func TestTwoSendersCannotSpendOneAllowance(t *testing.T) {
	r := newRig(t)
	for n := range limited.DailyLimit {
		assert.NoError(r, r.add(r.newMessage(numbered(n+1), 1, 1)))
	}
	allowanceRead, resume := make(chan struct{}), make(chan struct{})
	r.RunQueues(r.box.Queues(limitedGate{r, sync.OnceFunc(func() {
		close(allowanceRead)
		select {
		case <-resume:
		case <-r.Context().Done():
		}
	})})...)

	receive(r, allowanceRead)
	r.sendReserved("reserved-1")
	r.sendReserved("reserved-2")
	close(resume)

	r.answer(r.nextSend(), providers.Accepted)
	assert.Equal(t, "messages that are left to the queue", r.Count(`outbox WHERE status = 'pending' AND claim IS NULL`), 2)
	assert.Eventually(t, "the alert", func() bool { return r.Count(`alerts WHERE kind = 'channel_daily_limit'`) == 1 })
	assert.Equal(t, "messages that were permitted", r.Count(`outbox WHERE permitted_at IS NOT NULL`), limited.DailyLimit)
}
