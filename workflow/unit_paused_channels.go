package workflow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// pausedChannelWait is how long a due message waits for its paused channel before it takes
// the step's next one. Meanwhile it can be the probe that finds the channel mended, or a person can
// end the guard's pause before a dearer channel is used.
const pausedChannelWait = time.Hour

// permitProbe lets one waiting message try a paused account, if it passes the gate
// like any other. One that does not pass leaves the probe to the next.
func (g gate) permitProbe(ctx context.Context, claim outbox.Claim) (*outbox.Permit, error) {
	taken, err := g.config.Stores.TakeProbe(ctx, claim.Store, claim.Account)
	if err != nil {
		return nil, err
	}
	claim.Probe = taken // if another process took the probe, decide finds the account paused and gives the claim up
	permit, err := g.permit(ctx, claim)
	if taken && permit == nil {
		return nil, errors.Join(err, g.config.Stores.ReturnProbe(ctx, claim.Store, claim.Account))
	}
	return permit, err
}

// notePause gives an overdue message the reason that its channel is paused, so that the history shows why if its step
// is later passed over or its cart expires. It leaves a message that the paused account has refused, which has the
// provider's code as its reason.
func (u *unit) notePause(c *cart) {
	m := c.pending()
	if m == nil || m.DueAt.After(u.now) {
		return
	}
	switch account := u.store.Accounts[m.Channel]; {
	case account.Guarded:
		u.changeMessage(c, m, nil, func() { m.SetWaitReason(string(channelGuarded)) })
	case account.Paused && m.Account != account.ID:
		u.changeMessage(c, m, nil, func() { m.SetWaitReason(string(channelPaused)) })
	}
}

// awaitChannel sets the timer of a cart whose message waits on a paused channel, or
// moves the step to its next channel if it has waited long enough and has one.
func (u *unit) awaitChannel(c *cart, plan *cartPlan) {
	m := c.pending()
	if !u.store.Accounts[m.Channel].Halted() {
		return
	}
	due := m.DueAt
	if m.Account != 0 { // each refused probe has made it due anew
		due = later(m.CreatedAt, c.lastActivity.Add(m.After))
	}
	for _, at := range []time.Time{due, due.Add(pausedChannelWait)} {
		if at.After(u.now) {
			c.wakeAt = earlier(at, c.wakeAt)
			return
		}
	}
	halted := slices.DeleteFunc(shop.Channels(), func(channel shop.Channel) bool { return !u.store.Accounts[channel].Halted() })
	if open := u.planAvoiding(c, plan, m, halted...); open.Verdict != policy.Send || open.Next.Step != m.Step {
		return
	}
	// The very next channel may be paused too. The step passes through it, so that the history names each that held it.
	next := u.planAvoiding(c, plan, m, m.Channel)
	if next.Verdict != policy.Send || next.Next.Step != m.Step {
		return
	}
	u.cancelPending(c, channelStillPaused)
	u.schedule(c, next)
	u.awaitChannel(c, next)
}

// planAvoiding plans again as if a message's step had failed on some channels.
func (u *unit) planAvoiding(c *cart, plan *cartPlan, m *outbox.Message, channels ...shop.Channel) *cartPlan {
	facts := *plan.Facts
	facts.Failures = slices.Concat(facts.Failures, sliceutil.Map(channels, func(channel shop.Channel) policy.Failure {
		return policy.Failure{Step: m.Step, Refill: m.Refill, Channel: channel}
	}))
	return u.planOn(c, &facts)
}

// leftPausedChannel reports whether a message was cancelled so that its step could use the next channel, and the first
// is still to be avoided. That ends when the first resumes, or when the next one fails too.
func (u *unit) leftPausedChannel(c *cart, m *outbox.Message) bool {
	return m.Status == outbox.Cancelled && m.Reason == string(channelStillPaused) && u.store.Accounts[m.Channel].Halted() &&
		c.lastMessage(func(next *outbox.Message) bool {
			return next.SameStep(m.Plan) && next.Attempt > m.Attempt && next.Status == outbox.Failed
		}) == nil
}

// queueExcuses puts events in the inbox that excuse some messages' failures. It cannot change those messages itself,
// since this unit has not locked their carts.
func (u *unit) queueExcuses(ctx context.Context, tx pgx.Tx, messages []shop.MessageRef) error {
	for some := range slices.Chunk(messages, cartsPerUnit) {
		if err := u.config.Inbox.Put(ctx, tx, u.store.ID, shop.AccountFailed{Messages: some}); err != nil {
			return err
		}
	}
	return nil
}

func excuseHandler(event shop.AccountFailed) (h eventHandler) {
	h.carts = sliceutil.Map(event.Messages, func(m shop.MessageRef) shop.CartID { return m.Cart })
	h.apply = func(u *unit) {
		for _, ref := range event.Messages {
			if c := u.carts[ref.Cart]; c != nil { // it may have been erased
				u.excuseFailure(c, c.message(ref.Attempt))
			}
		}
	}
	return h
}

// excuseFailure puts a message's failure down to its account, so that its step can be tried again. It reopens the cart
// if that failure had closed it.
func (u *unit) excuseFailure(c *cart, m *outbox.Message) {
	if m == nil || m.Status != outbox.Failed || m.Excused {
		return
	}
	m.Excuse()
	u.recordMessage(c, m, m.Status, string(accountAtFault), nil)
	if c.state == Suppressed && c.reason == policy.Undeliverable && u.plan(c).Verdict == policy.Send {
		u.reopen(c, accountAtFault, u.now)
	}
	u.advance(c)
}

// mayRepeat reports whether a failed message's step may use its channel again. While
// the step waits to go by its next channel, it stays there.
func (c *cart) mayRepeat(m *outbox.Message) bool {
	next := c.pending()
	return m.Excused && (next == nil || !next.SameStep(m.Plan) || next.Channel == m.Channel)
}
