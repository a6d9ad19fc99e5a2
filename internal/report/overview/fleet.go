package overview

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/shop"
)

// StoreStatus is one store's row in the list of all stores.
type StoreStatus struct {
	ID          shop.StoreID    `json:"id"`
	Name        string          `json:"name"`
	Mode        shop.Mode       `json:"mode"`
	Paused      bool            `json:"paused"`
	Connection  shop.Connection `json:"connection"`
	Alerts      int             `json:"alerts" doc:"Open ones."`
	DeadLetters int             `json:"dead_letters"`
	InReview    int             `json:"in_review"`

	Recent *report.CountedTotals `json:"recent,omitempty" db:"-" doc:"Its last 30 days, as last counted. Omitted until they have been."`
}

// Rank is a store's place in the fleet's list. The zero Rank is before them all.
type Rank struct {
	Needs [3]int       `json:"n"`
	ID    shop.StoreID `json:"id"`
}

// Rank returns the store's place in the list.
func (s StoreStatus) Rank() Rank {
	return Rank{Needs: [3]int{s.Alerts, s.DeadLetters, s.InReview}, ID: s.ID}
}

// Fleet returns up to limit stores that follow a rank: those with the most alerts
// first, then by dead letters, then by carts in review.
func (o Overviews) Fleet(ctx context.Context, after Rank, limit int) ([]StoreStatus, error) {
	stores, err := db.Collect(ctx, o.Pool, pgx.RowToStructByPos[StoreStatus], `
		SELECT id, name, mode, paused, connection, alerts, dead, reviewed FROM stores, LATERAL (SELECT
			(SELECT count(*) FROM alerts WHERE store_id = stores.id AND resolved_at IS NULL) alerts,
			(SELECT count(*) FROM inbox_queue WHERE store_id = stores.id AND status = 'dead') dead,
			(SELECT coalesce(sum(carts), 0) FROM state_totals WHERE store_id = stores.id AND state = 'review_required') reviewed
			OFFSET 0) needs
		WHERE $1 = '' OR (-alerts, -dead, -reviewed, id) > (-$2::bigint, -$3::bigint, -$4::bigint, $1)
		ORDER BY alerts DESC, dead DESC, reviewed DESC, id LIMIT $5`, after.ID, after.Needs[0], after.Needs[1], after.Needs[2], limit)
	if err != nil {
		return nil, err
	}
	totals, err := o.Reports.StoredTotals(ctx, sliceutil.Map(stores, func(s StoreStatus) shop.StoreID { return s.ID }))
	for i, store := range stores {
		stores[i].Recent = totals[store.ID]
	}
	return stores, err
}
