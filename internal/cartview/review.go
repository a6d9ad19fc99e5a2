package cartview

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Review sums up the carts that wait for an operator.
type Review struct {
	Carts  map[policy.Reason]int
	Floods []Flood   // oldest first
	AsOf   time.Time // when the last of the carts came to review, for workflow.Match
}

// Flood is the look-alike carts of one flood that wait for review.
type Flood struct {
	ID          workflow.FloodID
	Carts       int
	First, Last time.Time   // when they were left, to the minute
	Example     shop.CartID // one of them
}

// Count returns how many carts a match selects, leaving its AsOf aside. An empty reason selects all.
func (r Review) Count(match workflow.Match) (carts int) {
	if match.Flood != "" {
		for _, flood := range r.Floods {
			if flood.ID == match.Flood {
				carts += flood.Carts
			}
		}
		return carts
	}
	for reason, count := range r.Carts {
		if match.Reason == "" || match.Reason == reason {
			carts += count
		}
	}
	return carts
}

// Review returns what waits for review in a store.
func (v Views) Review(ctx context.Context, store shop.StoreID) (Review, error) {
	type group struct {
		Flood
		reason policy.Reason
		latest time.Time
	}
	groups, err := db.Collect(ctx, v.Pool, func(row pgx.CollectableRow) (g group, err error) {
		err = row.Scan(&g.reason, &g.ID, &g.Carts, db.ScanTime(&g.First), db.ScanTime(&g.Last), &g.Example, db.ScanTime(&g.latest))
		return g, err
	}, `
		SELECT reason, CASE WHEN reason = $3 THEN to_hex(likeness) ELSE '' END, count(*), min(left_at), max(left_at), min(id), max(changed_at)
		FROM carts WHERE state = $2 AND store_id = $1 GROUP BY 1, 2 ORDER BY 4, 2`, store, workflow.ReviewRequired, policy.Flood)
	review := Review{Carts: map[policy.Reason]int{}}
	for _, g := range groups {
		review.Carts[g.reason] += g.Carts
		if g.reason == policy.Flood {
			review.Floods = append(review.Floods, g.Flood)
		}
		if g.latest.After(review.AsOf) {
			review.AsOf = g.latest
		}
	}
	return review, err
}
