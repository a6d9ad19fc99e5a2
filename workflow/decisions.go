package workflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/workflow/shop"
)

// Action is what an operator can order for a cart.
type Action string

// The actions.
const (
	// Stop suppresses a cart until an operator resumes it.
	Stop Action = "stop"
	// Resume checks a suppressed or reviewed cart afresh. Used steps stay used,
	// and an opt-out or an order stops it again.
	Resume Action = "resume"
	// MarkSent says that a message of unknown outcome did go out.
	MarkSent Action = "mark_sent"
	// SendAgain says that it did not. If it did, the shopper gets two.
	SendAgain Action = "send_again"
)

// Decision is an operator's order.
type Decision struct {
	Action Action
	Actor  string
	Note   string
}

// ErrNotAllowed reports that a cart's state does not allow a decision.
var ErrNotAllowed = errors.New("the cart's state does not allow this")

// Decide carries out an operator's decision. It returns shop.ErrNotFound for an
// unknown cart.
func (e *Engine) Decide(ctx context.Context, store shop.StoreID, id shop.CartID, decision Decision) error {
	return e.transact(ctx, store, scope{carts: []shop.CartID{id}}, func(_ pgx.Tx, u *unit) error {
		c, ok := u.carts[id]
		if !ok {
			return shop.ErrNotFound
		}
		u.cause = cause{actor: decision.Actor, trigger: string(decision.Action)}
		if decision.Note != "" {
			u.cause.note = e.config.Sealer.Seal(store, []byte(decision.Note))
		}
		if !u.obey(c, decision.Action) {
			return fmt.Errorf("%s a cart that is %s: %w", decision.Action, c.state, ErrNotAllowed)
		}
		u.advance(c)
		return nil
	})
}

// obey reports whether the cart's state allows the action.
func (u *unit) obey(c *cart, action Action) bool {
	doubt := c.inDoubt()
	reviewed := c.state == ReviewRequired
	switch {
	case action == Stop && (c.state.open() || reviewed):
		u.move(c, Suppressed, policy.StoppedByOperator, nil)
	case action == Stop && c.state == Suppressed && !lasting(c.reason):
		u.explain(c, c.state, policy.StoppedByOperator, nil)
	case action == Resume && (c.state == Suppressed || reviewed):
		if reviewed && doubt != nil {
			doubt.Waive()
		}
		if c.reason == policy.StatusChanged { // otherwise the operator has not seen it
			c.statusChangedAt = time.Time{}
		}
		if c.reason == policy.Flood {
			c.likeness = 0
		}
		c.forgivenAttempts = len(c.messages)
		c.agree()
		u.reopen(c, resumed, u.now)
	case action == MarkSent && reviewed && doubt != nil:
		u.changeMessage(c, doubt, nil, func() { doubt.MarkSent(string(markedSent)) })
	case action == SendAgain && reviewed && doubt != nil:
		doubt.ReleaseStep()
		u.recordMessage(c, doubt, doubt.Status, string(orderedAnew), nil)
	default:
		return false
	}
	return true
}
