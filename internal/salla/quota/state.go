package quota

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

// storeState is a store's budget as it was read, refilled to that moment.
type storeState struct {
	budget      budget
	version     int64 // zero if the store has no row yet
	outageUntil time.Time
	now         time.Time
}

func (l *storeState) blockedFor() time.Duration {
	return max(0, l.budget.blockedUntil.Sub(l.now), l.outageUntil.Sub(l.now))
}

// operation is a cost to debit or, if it has a reply, a finished call to correct the budget by.
type operation struct {
	cost  Cost
	reply *Reply
}

// rank puts replies before debits, and debits in the order of their purposes.
func (e operation) rank() float64 {
	if e.reply != nil {
		return 0
	}
	return floors[e.cost.Purpose]
}

type operationResult struct {
	wait time.Duration // zero if the cost was debited
	left budget        // after the whole batch
}

func (l *storeState) apply(entries []operation) []operationResult {
	order := make([]int, len(entries))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(entries[a].rank(), entries[b].rank()) })

	receipts := make([]operationResult, len(entries))
	for _, i := range order {
		switch e, blocked := entries[i], l.blockedFor(); {
		case e.reply != nil:
			l.budget.learn(e.cost, *e.reply, l.now)
		case blocked > 0:
			untouched := l.budget
			receipts[i].wait = max(blocked, untouched.draw(e.cost))
		default:
			receipts[i].wait = l.budget.draw(e.cost)
		}
	}
	for i := range receipts {
		receipts[i].left = l.budget
	}
	return receipts
}

// applyBatch applies a batch with one read and at most one write. It takes no lock, and starts again if another process
// wrote in between.
func (q *Quota) applyBatch(ctx context.Context, store shop.StoreID, entries []operation) ([]operationResult, error) {
	for {
		l, err := q.load(ctx, store)
		if err != nil {
			return nil, err
		}
		before := l.budget
		receipts := l.apply(entries)
		if l.budget == before {
			return receipts, nil
		}
		if saved, err := q.save(ctx, store, l); saved || err != nil {
			return receipts, err
		}
	}
}

func (q *Quota) load(ctx context.Context, store shop.StoreID) (l storeState, err error) {
	var failing bool
	b := &l.budget
	err = q.config.Pool.QueryRow(ctx, `
		SELECT coalesce(version, 0), coalesce(stated_limit, 0), coalesce(balance, 0), coalesce(sweep_share, 0),
			coalesce(customers, 0), refilled_at, quotas.blocked_until, outage.blocked_until, failed_at IS NOT NULL
		FROM outage LEFT JOIN quotas ON store_id = $1`, store).Scan(
		&l.version, &b.statedLimit, &b.balance, &b.sweepShare,
		&b.customers, db.ScanTime(&b.refilledAt), db.ScanTime(&b.blockedUntil), db.ScanTime(&l.outageUntil), &failing)
	if err != nil {
		return l, err
	}
	if failing {
		q.sawFailure.Store(true)
	}
	l.now = q.config.Now()
	b.refill(l.now)
	return l, nil
}

// save writes a budget and its shortages, or neither. It reports false if the row has changed since it was read.
func (q *Quota) save(ctx context.Context, store shop.StoreID, l storeState) (saved bool, err error) {
	shortages := l.shortages(store)
	if len(shortages) == 0 { // the usual case, which is spared a transaction's round trips
		return saveBudget(ctx, q.config.Pool, store, l)
	}
	err = db.Tx(ctx, q.config.Pool, func(tx pgx.Tx) error {
		if saved, err = saveBudget(ctx, tx, store, l); !saved {
			return err
		}
		for _, s := range shortages {
			if err := spell.Expect(ctx, tx, s.Obstacle, s.From, s.Until); err != nil {
				return err
			}
		}
		return nil
	})
	return saved, err
}

func saveBudget(ctx context.Context, q db.Querier, store shop.StoreID, l storeState) (bool, error) {
	b := l.budget
	tag, err := q.Exec(ctx, `
		INSERT INTO quotas (store_id, version, stated_limit, balance, sweep_share, customers, refilled_at, blocked_until)
		VALUES ($1, $2::bigint + 1, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (store_id) DO UPDATE SET version = excluded.version,
			stated_limit = $3, balance = $4, sweep_share = $5, customers = $6, refilled_at = $7, blocked_until = $8
		WHERE quotas.version = $2`,
		store, l.version, b.statedLimit, b.balance, b.sweepShare, b.customers, b.refilledAt, db.Time(b.blockedUntil))
	return tag.RowsAffected() == 1, err
}

// Purge deletes what is known of a store's quota.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "quotas") }
