package quota

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

// storeState is a store's budget as it was read, refilled to that moment.
type storeState struct {
	store       shop.StoreID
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
	store shop.StoreID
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

// applyBatch applies a batch of any stores' operations with one read and at most one write. It takes no lock, and starts again
// for those stores that another process wrote in between.
func (q *Quota) applyBatch(ctx context.Context, _ struct{}, batch []operation) ([]operationResult, error) {
	results, left := make([]operationResult, len(batch)), map[shop.StoreID][]int{}
	for i, o := range batch {
		left[o.store] = append(left[o.store], i)
	}
	for len(left) > 0 {
		states, err := q.loadAll(ctx, struct{}{}, slices.Sorted(maps.Keys(left)))
		if err != nil {
			return nil, err
		}
		var changed []storeState
		for _, l := range states {
			before, own := l.budget, left[l.store]
			for n, result := range l.apply(sliceutil.Map(own, func(i int) operation { return batch[i] })) {
				results[own[n]] = result
			}
			if l.budget == before {
				delete(left, l.store)
			} else {
				changed = append(changed, l)
			}
		}
		saved, err := q.save(ctx, changed)
		if err != nil {
			return nil, err
		}
		for _, store := range saved {
			delete(left, store)
		}
	}
	return results, nil
}

// loadAll returns the state of each of some stores.
func (q *Quota) loadAll(ctx context.Context, _ struct{}, stores []shop.StoreID) ([]storeState, error) {
	return db.Lookup(ctx, q.config.Pool, func(row pgx.CollectableRow) (l storeState, err error) {
		var failing bool
		b := &l.budget
		err = row.Scan(&l.store, &l.version, &b.statedLimit, &b.balance, &b.sweepShare,
			&b.customers, db.ScanTime(&b.refilledAt), db.ScanTime(&b.blockedUntil), db.ScanTime(&l.outageUntil), &failing)
		if failing {
			q.sawFailure.Store(true)
		}
		l.now = q.config.Now()
		b.refill(l.now)
		return l, err
	}, db.ForEach("$1", `
		SELECT wanted, coalesce(version, 0), coalesce(stated_limit, 0), coalesce(balance, 0), coalesce(sweep_share, 0),
			coalesce(customers, 0), refilled_at, quotas.blocked_until, outage.blocked_until, failed_at IS NOT NULL
		FROM outage LEFT JOIN quotas ON store_id = wanted`), sliceutil.Strings(stores))
}

var budgetColumns = db.Columns[storeState]{
	db.TextColumn("store_id", func(l storeState) shop.StoreID { return l.store }),
	db.ColumnOf("version", "bigint", func(l storeState) int64 { return l.version + 1 }),
	db.ColumnOf("stated_limit", "int", func(l storeState) int { return l.budget.statedLimit }),
	db.ColumnOf("balance", "float8", func(l storeState) float64 { return l.budget.balance }),
	db.ColumnOf("sweep_share", "float8", func(l storeState) float64 { return l.budget.sweepShare }),
	db.ColumnOf("customers", "float8", func(l storeState) float64 { return l.budget.customers }),
	db.TimeColumn("refilled_at", func(l storeState) time.Time { return l.budget.refilledAt }),
	db.TimeColumn("blocked_until", func(l storeState) time.Time { return l.budget.blockedUntil }),
}

var saveBudgetsSQL = `
	INSERT INTO quotas (` + budgetColumns.Names() + `) SELECT * FROM ` + budgetColumns.Table(1) + `
	ON CONFLICT (store_id) DO UPDATE SET ` + db.Overwrite(budgetColumns.Names()) + ` WHERE quotas.version = excluded.version - 1
	RETURNING store_id`

// save writes some budgets, which must be in the order of their stores, and returns the stores whose rows had not changed since
// they were read. It takes one round trip, so a process that freezes holds no row that other processes need for every store.
// A shortage is recorded even if its budget is not, since whoever wrote in between has hardly left more.
func (q *Quota) save(ctx context.Context, states []storeState) (saved []shop.StoreID, err error) {
	if len(states) == 0 {
		return nil, nil
	}
	var writes pgx.Batch
	db.Queue(&writes, &saved, pgx.RowTo[shop.StoreID], saveBudgetsSQL, budgetColumns.Args(states)...)
	for _, l := range states {
		for _, s := range l.shortages() {
			spell.QueueExpected(&writes, s)
		}
	}
	err = q.config.Pool.SendBatch(ctx, &writes).Close()
	return saved, err
}

// Purge deletes what is known of a store's quota.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "quotas") }
