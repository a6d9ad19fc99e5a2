package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const maxNoteRunes = 2000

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
	Seen   int // the cart's Sequence when the operator looked; zero for any
}

// ErrNotAllowed reports that a cart's state does not allow a decision.
var ErrNotAllowed = errors.New("the cart's state does not allow this")

// ErrMovedOn reports that a cart has changed since the operator looked.
var ErrMovedOn = fmt.Errorf("%w, since it has changed meanwhile", ErrNotAllowed)

// Decide carries out an operator's decision. It returns shop.ErrNotFound for an
// unknown cart.
func (e *Engine) Decide(ctx context.Context, store shop.StoreID, id shop.CartID, decision Decision) error {
	if utf8.RuneCountInString(decision.Note) > maxNoteRunes {
		return shop.Refuse("note", shop.ErrTooLong(maxNoteRunes))
	}
	return e.transact(ctx, store, scope{carts: []shop.CartID{id}}, func(_ pgx.Tx, u *unit) error {
		c, ok := u.carts[id]
		if !ok {
			return shop.ErrNotFound
		}
		if decision.Seen != 0 && decision.Seen != c.logLength {
			return ErrMovedOn
		}
		u.cause = cause{actor: decision.Actor, trigger: string(decision.Action)}
		if decision.Note != "" {
			u.cause.note = e.config.Sealer.Seal(store, []byte(decision.Note))
		}
		if !u.applyAction(c, decision.Action) {
			return fmt.Errorf("%w: %s is not possible while it is %s", ErrNotAllowed, decision.Action, c.state)
		}
		u.advance(c)
		return nil
	})
}

// SeenCart is a cart as an operator last saw it.
type SeenCart struct {
	Cart shop.CartID
	Seen int // as in Decision
}

// StopAll stops each of some carts, and returns those that are unknown, have moved
// on or cannot be stopped.
func (e *Engine) StopAll(ctx context.Context, store shop.StoreID, carts []SeenCart, actor, note string) (refused []shop.CartID, err error) {
	for _, c := range carts {
		err := e.Decide(ctx, store, c.Cart, Decision{Action: Stop, Actor: actor, Note: note, Seen: c.Seen})
		if errors.Is(err, ErrNotAllowed) || errors.Is(err, shop.ErrNotFound) {
			refused = append(refused, c.Cart)
		} else if err != nil {
			return nil, err
		}
	}
	return refused, nil
}

// AllowedActions lists what an operator can order for a cart in a state, for a reason, with some messages.
func AllowedActions(state State, reason policy.Reason, messages []*outbox.Message) []Action {
	c := cart{cartRow: cartRow{state: state, reason: reason}, messages: messages}
	return slices.DeleteFunc([]Action{MarkSent, SendAgain, Resume, Stop}, func(action Action) bool { return !c.allows(action) })
}

func (c *cart) allows(action Action) bool {
	if c.erased {
		return false
	}
	reviewed := c.state == ReviewRequired
	switch action {
	case Stop:
		return c.state.open() || reviewed || c.state == Suppressed && !lasting(c.reason)
	case Resume:
		return c.state == Suppressed || reviewed
	case MarkSent, SendAgain:
		return reviewed && c.inDoubt() != nil
	}
	return false
}

// applyAction carries out an operator's action, and reports whether the cart's state allowed it.
func (u *unit) applyAction(c *cart, action Action) bool {
	doubt := c.inDoubt()
	switch {
	case !c.allows(action):
		return false
	case action == Stop && c.state == Suppressed:
		u.setReason(c, c.state, policy.StoppedByOperator, nil)
	case action == Stop:
		u.move(c, Suppressed, policy.StoppedByOperator, nil)
	case action == Resume:
		if c.state == ReviewRequired && doubt != nil {
			doubt.Waive()
		}
		if c.reason == policy.StatusChanged { // under another reason the operator has not seen the change of status, so it stands
			c.statusChangedAt = time.Time{}
		}
		if c.reason == policy.Flood {
			c.likeness = 0
		}
		c.forgivenAttempts = len(c.messages)
		c.clearContradictions()
		u.reopen(c, resumed, u.now)
	case action == MarkSent:
		u.changeMessage(c, doubt, nil, func() { doubt.MarkSent(string(markedSent)) })
	case action == SendAgain:
		doubt.ReleaseStep()
		u.recordMessage(c, doubt, doubt.Status, string(sendAgainOrdered), nil)
	}
	return true
}
