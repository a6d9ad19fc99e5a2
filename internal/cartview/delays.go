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
	// LongDelay is how long the queue may hold a store's carts before that is more than a burst.
	LongDelay = 30 * time.Minute

	delayWindow = 2 * LongDelay // the time in which a delay is added up
)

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

// LongQueues returns the stores whose due work the queue has held for LongDelay, and still holds.
func (v Views) LongQueues(ctx context.Context) (stores []shop.StoreID, err error) {
	type lane struct {
		Store   shop.StoreID
		Channel shop.Channel
		Swept   bool
		Since   time.Time
	}
	now := v.Now()
	lanes, err := db.InOrder(ctx, v.Pool, pgx.RowToStructByPos[lane], overdueSQL, now.Add(-LongDelay))
	if err != nil {
		return nil, err
	}
	overdue := map[shop.StoreID][]workflow.Wait{}
	for _, l := range lanes {
		overdue[l.Store] = append(overdue[l.Store], workflow.Wait{For: shop.WaitTurn, Channel: l.Channel, Swept: l.Swept, From: l.Since})
	}
	for store, turns := range overdue {
		spells, err := spell.Between(ctx, v.Pool, store, now.Add(-delayWindow), now)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(turns, func(turn workflow.Wait) bool { return queuedLong(turn, spells, now) }) {
			stores = append(stores, store)
		}
	}
	return stores, nil
}

// queuedLong judges a lane's oldest due work as a cart's page would explain it. Time that a pause or any other cause
// explains does not count, since that cause is deliberate or has an alert of its own. A wait for quota counts only if
// it is the lesser part.
func queuedLong(turn workflow.Wait, spells []spell.Spell, now time.Time) bool {
	blocked := slices.ContainsFunc(spellsHolding(turn, spells), func(s spell.Spell) bool { return s.Until.IsZero() })
	held := recentHolds(turn, spells, now)
	return !blocked && held[shop.WaitQuota]+held[shop.WaitTurn] >= LongDelay && held[shop.WaitTurn] > held[shop.WaitQuota]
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
