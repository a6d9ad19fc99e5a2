package workflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/audit"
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

// Actions lists the actions, in the order in which they are offered.
func Actions() []Action { return []Action{MarkSent, SendAgain, Resume, Stop} }

// Decision is an operator's order.
type Decision struct {
	Action Action
	Actor  string
	Note   string

	CartNotes map[shop.CartID]string // for a decision about many carts: what is noted for one of them, besides Note
}

// SeenCart is a cart as an operator last saw it.
type SeenCart struct {
	Cart shop.CartID
	Seen int // the cart's Sequence when the operator looked; zero for any
}

// ErrNotAllowed reports that a cart's state does not allow a decision.
var ErrNotAllowed = errors.New("the cart's state does not allow this")

// ErrMovedOn reports that a cart has changed since the operator looked.
var ErrMovedOn = fmt.Errorf("%w, since it has changed meanwhile", ErrNotAllowed)

func (d Decision) validate() error {
	for _, note := range slices.AppendSeq([]string{d.Note}, maps.Values(d.CartNotes)) {
		if utf8.RuneCountInString(note) > maxNoteRunes {
			return shop.Refuse("note", shop.ErrTooLong(maxNoteRunes))
		}
	}
	return nil
}

// Decide carries out an operator's decision. It returns shop.ErrNotFound for an unknown cart.
func (e *Engine) Decide(ctx context.Context, store shop.StoreID, cart SeenCart, decision Decision) error {
	if err := decision.validate(); err != nil {
		return err
	}
	audit.Note(ctx, audit.Action, decision.Action)
	return e.transact(ctx, store, scope{carts: []shop.CartID{cart.Cart}}, func(_ pgx.Tx, u *unit) error {
		return u.carryOut(decision, cart)
	})
}

// carryOut applies a decision to one cart. If it returns an error, it has changed nothing.
func (u *unit) carryOut(decision Decision, seen SeenCart) error {
	c, ok := u.carts[seen.Cart]
	switch {
	case !ok:
		return shop.ErrNotFound
	case seen.Seen != 0 && seen.Seen != c.logLength:
		return ErrMovedOn
	case !c.allows(decision.Action):
		return fmt.Errorf("%w: %s is not possible while it is %s", ErrNotAllowed, decision.Action, c.state)
	}
	u.cause = cause{actor: decision.Actor, trigger: string(decision.Action)}
	if note := strings.TrimSpace(decision.Note + "\n" + decision.CartNotes[c.id]); note != "" {
		u.cause.note = u.config.Sealer.Seal(u.store.ID, []byte(note))
	}
	u.applyAction(c, decision.Action)
	u.advance(c)
	return nil
}

// allows reports whether a cart's state permits an action. Options says whether the action is of any use.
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

// applyAction carries out an action that the cart's state allows.
func (u *unit) applyAction(c *cart, action Action) {
	doubt := c.inDoubt()
	switch {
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
		if c.reason == policy.Flood || c.reason == policy.StoppedByOperator { // the operator vouches for the cart
			c.likeness = 0
		}
		c.forgivenAttempts = len(c.messages)
		c.clearContradictions()
		u.reopen(c, resumed, u.now)
	case action == MarkSent:
		u.changeMessage(c, doubt, nil, func() { doubt.MarkSent(string(markedSent), u.now) })
	case action == SendAgain:
		doubt.ReleaseStep()
		u.recordMessage(c, doubt, doubt.Status, string(sendAgainOrdered), nil)
	}
}
