package cartview

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// shortestTurn is the shortest wait for its turn that is worth listing. It still counts as what held a passed step.
const shortestTurn = time.Minute

// Waiting is what a cart's steps have waited for, and what came of it.
type Waiting struct {
	Waits   []workflow.Wait // oldest first, with those that its plan foresees
	Current workflow.Wait   // zero if no step is to come
	Blocked shop.WaitCause  // a pause or a conversation that must end first, whether or not its step is due yet
	Passed  []PassedStep
	LostTo  shop.WaitCause // what held a step until the cart was too old for it; empty if nothing did
}

// PassedStep is a step that a cart does not get.
type PassedStep struct {
	Step   int            `json:"step" doc:"From 1."`
	Refill int            `json:"refill" doc:"Which of the cart's sequences it is of: 0 for the first."`
	Reason policy.Reason  `json:"reason"`
	HeldBy shop.WaitCause `json:"held_by,omitempty" doc:"What kept it from going in time: a value of waiting_for."`
}

func (v Views) waiting(ctx context.Context, tx pgx.Tx, store shop.StoreID, cart Summary) (Waiting, error) {
	var (
		own    []workflow.Wait
		passed []workflow.PassedStep
		spells []spell.Spell
	)
	now := v.Now()
	err := tx.QueryRow(ctx, `SELECT waits, passed_steps FROM carts WHERE store_id = $1 AND id = $2`, store, cart.ID).Scan(&own, &passed)
	if err == nil && len(own) > 0 {
		spells, err = spell.Between(ctx, tx, store, own[0].From, now)
	}
	return explain(cart, own, spells, passed, now), err
}

// LostTo returns Waiting.LostTo for many carts at once.
func LostTo(ctx context.Context, tx pgx.Tx, store shop.StoreID, ids []shop.CartID, now time.Time) (map[shop.CartID]shop.WaitCause, error) {
	type row struct {
		ID           shop.CartID
		Reason       policy.Reason
		LastActivity time.Time
		Waits        []workflow.Wait
		Passed       []workflow.PassedStep
	}
	if len(ids) == 0 {
		return map[shop.CartID]shop.WaitCause{}, nil
	}
	carts, err := db.Collect(ctx, tx, pgx.RowToStructByPos[row], db.ForEach("$2", `
		SELECT id, reason, last_activity, waits, passed_steps FROM carts
		WHERE store_id = $1 AND id = wanted AND last_activity IS NOT NULL AND passed_steps IS NOT NULL`), store, sliceutil.Strings(ids))
	if err != nil {
		return nil, err
	}
	since := now
	for _, c := range carts {
		if c.LastActivity.Before(since) {
			since = c.LastActivity
		}
	}
	spells, err := spell.Between(ctx, tx, store, since, now)
	causes := map[shop.CartID]shop.WaitCause{}
	for _, c := range carts {
		causes[c.ID] = explain(Summary{Reason: c.Reason, LastActivity: c.LastActivity}, c.Waits, spells, c.Passed, now).LostTo
	}
	return causes, err
}

// explain joins a cart's own waits with its store's spells.
func explain(cart Summary, own []workflow.Wait, spells []spell.Spell, passed []workflow.PassedStep, now time.Time) (w Waiting) {
	for _, wait := range own {
		switch {
		case wait.For != shop.WaitTurn:
			w.Waits = append(w.Waits, wait)
		case !wait.From.After(now):
			w.Waits = append(w.Waits, splitTurn(wait, spells, now)...)
		}
	}
	w.Waits = joinQuotaWaits(w.Waits)
	if i := slices.IndexFunc(w.Waits, func(wait workflow.Wait) bool { return covers(wait.From, wait.Until, now) }); i >= 0 {
		w.Current = w.Waits[i]
	}
	if last := len(own) - 1; last >= 0 && own[last].For == shop.WaitTurn && own[last].Until.IsZero() {
		lasting := slices.DeleteFunc(spellsHolding(own[last], spells), func(s spell.Spell) bool { return !s.Until.IsZero() })
		if len(lasting) > 0 {
			w.Blocked = lasting[0].Cause
		}
	}
	if w.Blocked == "" && slices.ContainsFunc(own, func(wait workflow.Wait) bool {
		return wait.For == shop.WaitConversation && wait.Until.After(now)
	}) {
		w.Blocked = shop.WaitConversation
	}
	w.Passed = explainPassed(passed, w.Waits, cart.LastActivity, now)
	switch tooOld := slices.IndexFunc(w.Passed, func(p PassedStep) bool { return p.Reason.TooLate() }); {
	case cart.Reason.TooLate() && tooOld >= 0:
		w.LostTo = w.Passed[tooOld].HeldBy
	case (cart.Reason == policy.NoConsent || cart.Reason == policy.NoChannel) && w.Current.For == "" && len(own) > 0:
		w.LostTo = own[len(own)-1].For // such a cart stays suppressed, but its wait ends when it is too old
	}
	w.Waits = slices.DeleteFunc(w.Waits, func(wait workflow.Wait) bool {
		return wait.For == shop.WaitTurn && !wait.Until.IsZero() && wait.Until.Sub(wait.From) < shortestTurn
	})
	return w
}

// joinQuotaWaits makes one wait of those for quota between which only a short turn lies. A short quota is free for a moment
// whenever a batch of calls has gathered, and a cart that is not in that batch has waited for it all along.
func joinQuotaWaits(waits []workflow.Wait) (joined []workflow.Wait) {
	for _, wait := range waits {
		before := len(joined) - 1
		if before > 0 && joined[before].For == shop.WaitTurn && wait.From.Sub(joined[before].From) < shortestTurn {
			before--
		}
		if before >= 0 && wait.For == shop.WaitQuota && joined[before].For == wait.For && joined[before].Step == wait.Step &&
			wait.From.Sub(joined[before].Until) < shortestTurn {
			joined[before].Until, joined = wait.Until, joined[:before+1]
		} else {
			joined = append(joined, wait)
		}
	}
	return joined
}

func explainPassed(passed []workflow.PassedStep, waits []workflow.Wait, lastActivity, now time.Time) (explained []PassedStep) {
	var late PassedStep // the last that was passed for its lateness
	for _, step := range passed {
		this := PassedStep{Step: step.Step, Refill: step.Refill, Reason: step.Reason, HeldBy: shop.WaitCause(step.HeldBy)}
		if step.Reason == policy.Overtaken || step.Reason.TooLate() {
			this.HeldBy = heldBy(step, waits, lastActivity, now)
			if this.HeldBy == "" && late.Refill == step.Refill { // its turn never came, for what held an earlier step
				this.HeldBy = late.HeldBy
			}
			late = this
		}
		explained = append(explained, this)
	}
	return explained
}

// heldBy returns what cost a cart one of its steps: the longest hold-up since its last activity. The policy's own rules
// shift a sequence without dropping any of it, so one of those is named only where the planner has named it.
func heldBy(step workflow.PassedStep, waits []workflow.Wait, lastActivity, now time.Time) (longest shop.WaitCause) {
	held := map[shop.WaitCause]time.Duration{}
	for _, wait := range waits {
		from, until := wait.From, cmp.Or(wait.Until, now)
		if from.Before(lastActivity) {
			from = lastActivity
		}
		if wait.Refill == step.Refill && wait.Step == step.Step && !wait.For.Planned() && until.After(from) {
			if held[wait.For] += until.Sub(from); held[wait.For] > held[longest] {
				longest = wait.For
			}
		}
	}
	if step.HeldBy != "" && held[longest] < shortestTurn {
		return shop.WaitCause(step.HeldBy)
	}
	return longest
}

// splitTurn divides a wait for its turn among the spells that held it. What no spell explains stays a wait for its turn.
func splitTurn(turn workflow.Wait, spells []spell.Spell, now time.Time) (parts []workflow.Wait) {
	spells = spellsHolding(turn, spells)
	starts := []time.Time{turn.From}
	for _, s := range spells {
		starts = append(starts, s.From, s.Until)
	}
	starts = slices.DeleteFunc(starts, func(at time.Time) bool { return !covers(turn.From, turn.Until, at) || at.After(now) })
	slices.SortFunc(starts, time.Time.Compare)
	for _, at := range slices.CompactFunc(starts, time.Time.Equal) {
		part := workflow.Wait{For: shop.WaitTurn, Step: turn.Step, Refill: turn.Refill, From: at, Until: turn.Until}
		if i := slices.IndexFunc(spells, func(s spell.Spell) bool { return covers(s.From, s.Until, at) }); i >= 0 {
			if part.For = spells[i].Cause; spells[i].Holds == spell.On(turn.Channel) {
				part.Channel = turn.Channel
			}
		}
		if n := len(parts) - 1; n >= 0 {
			if parts[n].For == part.For && parts[n].Channel == part.Channel {
				continue
			}
			parts[n].Until = at
		}
		parts = append(parts, part)
	}
	return parts
}

// spellsHolding returns the spells that could hold a turn, with those that take precedence first.
func spellsHolding(turn workflow.Wait, spells []spell.Spell) []spell.Spell {
	spells = sliceutil.WithoutFunc(spells, func(s spell.Spell) bool { return !holdsTurn(s.Holds, turn) })
	causes := shop.WaitCauses()
	slices.SortStableFunc(spells, func(a, b spell.Spell) int { return slices.Index(causes, a.Cause) - slices.Index(causes, b.Cause) })
	return spells
}

// holdsTurn reports whether some work includes a cart's turn on a channel or, with no channel, its first read.
func holdsTurn(work spell.Work, turn workflow.Wait) bool {
	if work == spell.SpareWork {
		return turn.Spare
	}
	if turn.Channel == "" {
		return work == spell.Everything || work == spell.FirstReads || work == spell.SweptReads && turn.Swept
	}
	return work == spell.Everything || work == spell.Sending || work == spell.On(turn.Channel)
}

// covers reports whether a period includes a time. A zero end is one that has not come.
func covers(from, until, at time.Time) bool {
	return !at.Before(from) && (until.IsZero() || at.Before(until))
}
