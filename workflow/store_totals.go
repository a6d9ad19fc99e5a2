package workflow

import (
	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const totalsSlot = `pg_backend_pid() % 8`

// stateChange adds to, or takes from, the number of carts in one state for one reason.
type stateChange struct {
	Kind   shop.Kind
	State  State
	Reason policy.Reason
	Carts  int
}

// saveTotals writes its rows in key order, so that two units cannot deadlock on them.
func (u *unit) saveTotals(writes *pgx.Batch, changed []*cart) {
	var states []stateChange
	for _, c := range changed {
		if c.state == c.stored.state && c.reason == c.stored.reason {
			continue
		}
		states = append(states, stateChange{c.id.Kind(), c.state, c.reason, 1})
		if c.stored.state != "" {
			states = append(states, stateChange{c.id.Kind(), c.stored.state, c.stored.reason, -1})
		}
	}
	saveStateTotals(writes, u.store.ID, states)
}

func saveStateTotals(writes *pgx.Batch, store shop.StoreID, states []stateChange) {
	if len(states) > 0 {
		writes.Queue(`
			INSERT INTO state_totals AS t (store_id, kind, state, reason, slot, carts)
			SELECT store_id, kind, state, reason, `+totalsSlot+`, sum(carts)
			FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::int[]) AS c (store_id, kind, state, reason, carts)
			GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
			ON CONFLICT (store_id, kind, state, reason, slot) DO UPDATE SET carts = t.carts + excluded.carts`,
			db.ColumnOfStore(store, states),
			sliceutil.Map(states, func(s stateChange) string { return string(s.Kind) }),
			sliceutil.Map(states, func(s stateChange) string { return string(s.State) }),
			sliceutil.Map(states, func(s stateChange) string { return string(s.Reason) }),
			sliceutil.Map(states, func(s stateChange) int { return s.Carts }))
	}
}
