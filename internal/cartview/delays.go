package cartview

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	// LongDelay is how long the quota or the queue may hold a store's carts before that is more than a burst.
	LongDelay = 30 * time.Minute

	delayWindow = 2 * LongDelay // the time in which a delay is added up
	stillSpent  = time.Minute   // a quota that has been free for less than this is likely to run out again
)

// Delay says that a store's carts have been held for LongDelay, and still are. Either cause may stand without the other.
type Delay struct {
	Quota bool // the store's calls are used up
	Queue bool // work has waited that nothing but the queue holds
}

// The oldest due work of each lane that has some from before $1. A first read has no channel. Spare work is left out, since
// it waits by design and no reminder is late for it.
var overdueSQL = `
	SELECT store_id, channel, false,
		(SELECT min(due_at) FROM outbox WHERE (store_id, channel, spare) = (l.store_id, l.channel, false) AND status = 'pending')
	FROM (` + db.DueLanes("outbox", "store_id, channel, spare", "due_at", "status = 'pending'") + `) l WHERE NOT spare
	UNION ALL
	SELECT store_id, '', swept,
		(SELECT min(read_at) FROM carts WHERE (store_id, swept, spare) = (l.store_id, l.swept, false) AND read_at IS NOT NULL)
	FROM (` + db.DueLanes("carts", "store_id, swept, spare", "read_at", "read_at IS NOT NULL") + `) l WHERE NOT spare`

// Delays returns the stores that have a delay.
func (v Views) Delays(ctx context.Context) (map[shop.StoreID]Delay, error) {
	type lane struct {
		Store   shop.StoreID
		Channel shop.Channel
		Swept   bool
		Since   time.Time
	}
	now := v.Now()
	lanes, err := db.Collect(ctx, v.Pool, pgx.RowToStructByPos[lane], overdueSQL, now.Add(-LongDelay))
	if err != nil {
		return nil, err
	}
	spent, err := spell.StoresOutOfQuota(ctx, v.Pool, now.Add(-stillSpent))
	if err != nil {
		return nil, err
	}
	overdue := map[shop.StoreID][]workflow.Wait{}
	for _, store := range spent {
		overdue[store] = nil
	}
	for _, l := range lanes {
		overdue[l.Store] = append(overdue[l.Store], workflow.Wait{For: shop.WaitTurn, Channel: l.Channel, Swept: l.Swept, From: l.Since})
	}
	delays := map[shop.StoreID]Delay{}
	for store, turns := range overdue {
		spells, err := spell.Between(ctx, v.Pool, store, now.Add(-delayWindow), now)
		if err != nil {
			return nil, err
		}
		if delay := delayOf(turns, spells, now); delay != (Delay{}) {
			delays[store] = delay
		}
	}
	return delays, nil
}

// delayOf judges a store's oldest due work as a cart's page would explain it. Time that a pause or any other cause
// explains does not count, since that cause is deliberate or has an alert of its own.
func delayOf(turns []workflow.Wait, spells []spell.Spell, now time.Time) (d Delay) {
	// A message that the gate has put off for lack of quota is not due, so the quota's spells are also judged alone.
	var spent []spell.Spell
	for _, s := range spells {
		if s.Cause == shop.WaitQuota && s.Holds == spell.Everything {
			spent = append(spent, s)
		}
	}
	d.Quota = recentHolds(workflow.Wait{}, spent, now)[shop.WaitQuota] >= LongDelay &&
		slices.ContainsFunc(spent, func(s spell.Spell) bool { return s.Until.After(now.Add(-stillSpent)) })

	for _, turn := range turns {
		blocked := slices.ContainsFunc(spellsHolding(turn, spells), func(s spell.Spell) bool { return s.Until.IsZero() })
		switch held := recentHolds(turn, spells, now); {
		case blocked || held[shop.WaitQuota]+held[shop.WaitTurn] < LongDelay:
		case held[shop.WaitQuota] >= held[shop.WaitTurn]:
			d.Quota = true
		default:
			d.Queue = true
		}
	}
	return d
}

// recentHolds adds up for how long each cause has held a turn within the window.
func recentHolds(turn workflow.Wait, spells []spell.Spell, now time.Time) map[shop.WaitCause]time.Duration {
	if start := now.Add(-delayWindow); turn.From.Before(start) {
		turn.From = start
	}
	held := map[shop.WaitCause]time.Duration{}
	for _, part := range splitTurn(turn, spells, now) {
		held[part.For] += cmp.Or(part.Until, now).Sub(part.From)
	}
	return held
}
