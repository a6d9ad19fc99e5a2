// Package spell records the periods in which something held many carts at once, such as a pause or a spent quota. A
// spell is one row however many carts it holds. Whoever owns the cause records it, in the transaction that changes it.
package spell

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Work is what a spell holds up: one of these, or the sending on one channel.
type Work string

// The kinds of work.
const (
	Everything Work = "everything"
	FirstReads Work = "first_reads" // of the carts that Awda has only heard of
	SweptReads Work = "swept_reads" // the first reads of those that a sweep found
	SpareWork  Work = "spare_work"  // the reads that no reminder can follow
	Sending    Work = "sending"
)

// On is the sending on one channel.
func On(channel shop.Channel) Work { return Work(channel) }

// Obstacle is what a spell is about.
type Obstacle struct {
	Store shop.StoreID // empty for every store
	Cause shop.WaitCause
	Holds Work
}

// Spell is one period of an obstacle.
type Spell struct {
	Obstacle
	From  time.Time
	Until time.Time // zero while its end is not known
}

// linger keeps a spell going until the queues have had their next look, so that a cause which comes straight back makes
// one spell and not hundreds.
const linger = time.Second

// extendSQL makes the obstacle's running spell last until $5, or begins one at $4. Two processes may each begin one.
// That does no harm, since they say the same and End ends both.
const extendSQL = `
	WITH running AS (SELECT began_at FROM spells WHERE store_id = $1 AND cause = $2 AND holds = $3 AND ended_at >= $4),
	extended AS (
		UPDATE spells SET ended_at = $5
		WHERE store_id = $1 AND cause = $2 AND holds = $3 AND began_at IN (SELECT * FROM running) AND ended_at < $5)
	INSERT INTO spells (store_id, cause, holds, began_at, ended_at)
	SELECT $1, $2, $3, $4, $5 WHERE NOT EXISTS (SELECT FROM running) ON CONFLICT DO NOTHING`

// Begin starts a spell that lasts until End is called, unless one is running.
func Begin(ctx context.Context, q db.Querier, o Obstacle, now time.Time) error {
	return extend(ctx, q, o, now, pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true})
}

// Expect records an obstacle that ends by itself at a time.
func Expect(ctx context.Context, q db.Querier, o Obstacle, now, until time.Time) error {
	return extend(ctx, q, o, now, db.Time(until.Add(linger)))
}

// QueueExpected is Expect for a batch.
func QueueExpected(writes *pgx.Batch, s Spell) {
	writes.Queue(extendSQL, s.Store, s.Cause, s.Holds, s.From, s.Until.Add(linger))
}

func extend(ctx context.Context, q db.Querier, o Obstacle, now time.Time, until pgtype.Timestamptz) error {
	if _, err := q.Exec(ctx, extendSQL, o.Store, o.Cause, o.Holds, now, until); err != nil {
		return fmt.Errorf("record a spell of %s: %w", o.Cause, err)
	}
	return nil
}

// End ends the obstacle's running spell, if it has one.
func End(ctx context.Context, q db.Querier, o Obstacle, now time.Time) error {
	_, err := q.Exec(ctx, `
		UPDATE spells SET ended_at = greatest(began_at, $4) WHERE store_id = $1 AND cause = $2 AND holds = $3 AND ended_at > $4`,
		o.Store, o.Cause, o.Holds, now)
	if err != nil {
		return fmt.Errorf("end a spell of %s: %w", o.Cause, err)
	}
	return nil
}

// Set calls Begin if the obstacle stands, and otherwise End.
func Set(ctx context.Context, q db.Querier, o Obstacle, stands bool, now time.Time) error {
	if stands {
		return Begin(ctx, q, o, now)
	}
	return End(ctx, q, o, now)
}

// Between lists the spells, a store's own and every store's, that overlap a period. The oldest comes first.
func Between(ctx context.Context, q db.Querier, store shop.StoreID, from, until time.Time) ([]Spell, error) {
	return db.Collect(ctx, q, func(row pgx.CollectableRow) (s Spell, err error) {
		err = row.Scan(&s.Store, &s.Cause, &s.Holds, db.ScanTime(&s.From), db.ScanTime(&s.Until))
		return s, err
	}, `
		SELECT store_id, cause, holds, began_at, nullif(ended_at, 'infinity') FROM spells
		WHERE store_id IN ($1, '') AND ended_at > $2 AND began_at <= $3 ORDER BY began_at`, store, from, until)
}

// StoresShortOfQuota lists the stores in which the quota has held more than spare work at some moment after a time.
func StoresShortOfQuota(ctx context.Context, q db.Querier, after time.Time) ([]shop.StoreID, error) {
	return db.Collect(ctx, q, pgx.RowTo[shop.StoreID],
		`SELECT DISTINCT store_id FROM spells WHERE cause = 'quota' AND ended_at > $1 AND holds <> $2`, after, SpareWork)
}

// Prune deletes a store's spells that ended before the oldest cart that it keeps was heard of.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	return p.DeleteWhere(ctx, "spells", `ended_at < $2 AND ended_at < coalesce((SELECT min(heard_at) FROM carts WHERE store_id = $1), $2)`,
		before.Carts)
}

// PruneStoreless deletes some of the spells that held every store, if they ended before a time and before the oldest cart
// of any store was heard of. It reports whether more may be left.
func PruneStoreless(ctx context.Context, q db.Querier, before time.Time) (more bool, err error) {
	return db.Prune(ctx, q, "spells", `store_id = '' AND ended_at < $1 AND ended_at < coalesce((SELECT min(heard_at) FROM carts), $1)`, before)
}

// Purge deletes all of a store's spells.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "spells") }
