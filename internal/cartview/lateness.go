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
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Lateness is what the store's quota has cost a reminder that is still to go.
type Lateness struct {
	Held  time.Duration // for how long the quota has held it since it fell due
	Since time.Time     // when that began
}

// overdueCart is a cart whose reminder is due, by the step's own delay.
type overdueCart struct {
	Due   time.Time
	Waits []workflow.Wait
}

// overdueCartsSQL takes the first few carts of each line in which a reminder can wait for quota: the unread carts, each
// channel's due messages, and the messages that the gate has put off, which have lost their places. The latest reminder is
// among them. Spare work is left out, since no reminder is late for it.
const overdueCartsSQL = `
	(SELECT needed_at, waits FROM carts
		WHERE store_id = @store AND read_at IS NOT NULL AND NOT spare AND needed_at <= @now
		ORDER BY greatest(needed_at, observed_at) LIMIT @few)
	UNION ALL
	SELECT c.last_activity + m.step_after / 1000 * interval '1 microsecond', c.waits
	FROM (
		SELECT due.* FROM unnest(@channels::text[]) wanted, LATERAL (
			SELECT cart_id, step_after FROM outbox
			WHERE store_id = @store AND channel = wanted AND status = 'pending' AND NOT spare AND due_at <= @now
			ORDER BY due_at LIMIT @few) due
		UNION
		(SELECT cart_id, step_after FROM outbox WHERE store_id = @store AND status = 'pending' AND NOT spare AND reason = 'quota'
			ORDER BY created_at LIMIT @few)
	) m, LATERAL (SELECT last_activity, waits FROM carts WHERE store_id = @store AND id = m.cart_id OFFSET 0) c`

// QuotaLateness returns the lateness of the reminder that a store's quota has held longest, or zero if it holds none.
// An unread cart has no plan yet, so afterQuiet must say when quiet hours would have let a reminder go.
func (v Views) QuotaLateness(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, afterQuiet func(due time.Time) time.Time,
) (worst Lateness, err error) {
	const few = 50
	now := v.Now()
	carts, err := db.Collect(ctx, tx, pgx.RowToStructByPos[overdueCart], overdueCartsSQL,
		pgx.NamedArgs{"store": store, "now": now, "channels": sliceutil.Strings(shop.Channels()), "few": few})
	if err != nil || len(carts) == 0 {
		return worst, err
	}
	earliest := slices.MinFunc(carts, func(a, b overdueCart) int { return a.Due.Compare(b.Due) })
	spells, err := spell.Between(ctx, tx, store, earliest.Due, now)
	for _, c := range carts {
		c.Due = afterQuiet(c.Due)
		if late := c.lateness(spells, now); late.Held > worst.Held {
			worst = late
		}
	}
	return worst, err
}

// lateness adds up the waits for quota that the cart's page shows, back to the last wait that its policy asked for. It is
// zero if anything but the quota or the queue holds the cart now, since that is deliberate or has an alert of its own.
func (c overdueCart) lateness(spells []spell.Spell, now time.Time) (late Lateness) {
	waiting := explain(Summary{}, c.Waits, spells, nil, now)
	current := waiting.Current
	if current.For != shop.WaitQuota && current.For != shop.WaitTurn {
		return late
	}
	for _, wait := range slices.Backward(waiting.Waits) {
		if wait.From.After(now) {
			continue
		}
		if wait.For.Planned() || wait.Step != current.Step || wait.Refill != current.Refill {
			break
		}
		from := slices.MaxFunc([]time.Time{wait.From, c.Due}, time.Time.Compare)
		until := slices.MinFunc([]time.Time{cmp.Or(wait.Until, now), now}, time.Time.Compare)
		if wait.For == shop.WaitQuota && until.After(from) {
			late = Lateness{Held: late.Held + until.Sub(from), Since: from}
		}
	}
	return late
}
