package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Options is what an operator can usefully order for a cart, as far as Awda knows now.
type Options struct {
	// Actions are those that the cart's state allows, and that would have an effect.
	Actions []Action
	// NoReminder says, for each allowed action that should lead to a reminder and would not, why not. Such an action is
	// still among Actions if it has another effect, such as taking the cart out of review.
	NoReminder map[Action]policy.Reason
}

// Allowed lists all the actions that the cart's state allows.
func (o Options) Allowed() []Action {
	return slices.DeleteFunc(Actions(), func(action Action) bool { return o.NoReminder[action] == "" && !slices.Contains(o.Actions, action) })
}

// Futile lists the actions that the cart's state allows, but that would have no effect.
func (o Options) Futile() []Action { return sliceutil.Without(o.Allowed(), o.Actions) }

// Options returns a cart's options, or shop.ErrNotFound. It takes no lock and changes nothing.
func (e *Engine) Options(ctx context.Context, store shop.StoreID, id shop.CartID) (options Options, err error) {
	err = db.Snapshot(ctx, e.config.Pool, func(tx pgx.Tx) error {
		u := &unit{config: &e.config, now: e.config.Now(), carts: map[shop.CartID]*cart{}, byPerson: map[shop.Identifier][]*cart{}}
		c, err := db.One(ctx, tx, scanCart, readCartsSQL, store, []string{string(id)}, []string{})
		if err != nil {
			return err
		}
		var gone bool
		// Any other cart can at most be stopped, which takes no facts to tell.
		if c.allows(Resume) {
			if err := u.loadUnlocked(ctx, tx, store, scope{carts: []shop.CartID{id}}); err != nil {
				return fmt.Errorf("load the cart's facts: %w", err)
			}
			c = u.carts[id]
			if gone, err = lastReadMissed(ctx, tx, store, c); err != nil {
				return err
			}
		}
		options = u.options(c, gone)
		return u.err
	})
	return options, err
}

// loadUnlocked loads a unit that will not be saved.
func (u *unit) loadUnlocked(ctx context.Context, tx pgx.Tx, store shop.StoreID, s scope) error {
	people, err := u.findPeople(ctx, tx, store, s)
	if err != nil {
		return err
	}
	carts, err := db.Collect(ctx, tx, scanCart, readCartsSQL, store, sliceutil.Strings(s.carts), sliceutil.Strings(people))
	if err != nil {
		return err
	}
	for _, c := range carts {
		u.carts[c.id] = c
		for _, person := range c.people {
			u.byPerson[person] = append(u.byPerson[person], c)
		}
		if c.messages, err = u.config.Outbox.List(ctx, tx, store, c.id); err != nil {
			return err
		}
	}
	if err := u.loadFacts(ctx, tx, store, s); err != nil {
		return err
	}
	u.applyErasuresAndPlaceholders()
	return nil
}

// lastReadMissed reports whether the store said, when last asked, that a cart is gone. A cart in review or stopped keeps its
// state and its snapshot all the same.
func lastReadMissed(ctx context.Context, tx pgx.Tx, store shop.StoreID, c *cart) (bool, error) {
	return db.One(ctx, tx, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM cart_reads WHERE store_id = $1 AND cart_id = $2 AND number = $3 AND result = $4)`,
		store, c.id, c.readCount, policy.NotFound)
}

func (u *unit) options(c *cart, gone bool) Options {
	options := Options{Actions: []Action{}, NoReminder: map[Action]policy.Reason{}}
	for _, action := range Actions() {
		if !c.allows(action) {
			continue
		}
		if action != Stop {
			if reason := u.whyNoReminder(c, action, gone); reason != "" {
				options.NoReminder[action] = reason
			}
		}
		if c.gainsBy(action, options.NoReminder[action]) {
			options.Actions = append(options.Actions, action)
		}
	}
	return options
}

// gainsBy reports whether an action has an effect, given why no reminder would follow it, if none would.
func (c *cart) gainsBy(action Action, noReminder policy.Reason) bool {
	switch {
	case noReminder == "", action == MarkSent:
		return true
	case action == SendAgain:
		return false
	case c.state == ReviewRequired:
		return true
	default:
		// Lifting an operator's stop lets the cart come back later, unless the shopper is out of reach for good.
		return c.reason == policy.StoppedByOperator && noReminder != policy.OptedOut && noReminder != policy.Uninstalled
	}
}

// whyNoReminder tries an action out, and plans the cart on its last read. It returns why the reminder that the action is
// meant to bring would not come, or "" if it could. The cart is then put back as it was, though the unit's log is not.
func (u *unit) whyNoReminder(c *cart, action Action, gone bool) policy.Reason {
	defer func(before cart) { *c = before }(*c)
	c.messages = sliceutil.Map(c.messages, func(m *outbox.Message) *outbox.Message { return new(*m) })
	doubt := c.inDoubt()
	u.applyAction(c, action)
	switch plan := u.planWith(c, c.snapshot); {
	case plan.Verdict != policy.Send && plan.Verdict != policy.Verify:
		return plan.Reason
	case gone:
		return policy.NotFound
	case action == SendAgain && plan.Verdict == policy.Send && plan.Next.Step > doubt.Step:
		return cmp.Or(plan.Passes(doubt.Step), policy.Overtaken)
	default:
		return ""
	}
}
