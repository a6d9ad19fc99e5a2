package report

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/report/schedule"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Counting takes longer the more carts a store has, and neither its home page nor the host's list may wait for that. So
// the latest count of each store's last 30 days is stored. It is only ever replaced whole, and never adjusted.

const (
	// quickRows is the most carts, messages and orders that are counted while a page waits.
	quickRows = 5000
	// recountAfter is the age at which looking at stored figures has them counted again in the background.
	recountAfter = 10 * time.Minute
)

// Recent is the main figures of a store's default summary, and its waiting carts, as they stood at one moment.
type Recent struct {
	Period
	CountedAt   time.Time     `json:"counted_at"`
	Totals      Totals        `json:"totals"`
	Previous    *Totals       `json:"previous,omitempty"`
	Funnel      Funnel        `json:"funnel"`
	NotReminded []ReasonTally `json:"not_reminded"`
	Days        []DayFigures  `json:"days"`
	Unpaid      UnpaidFigures `json:"unpaid_orders,omitzero"`

	Waiting cartview.WaitingTotals `json:"waiting"`
}

// Recent returns a store's recent figures. A small store's are counted now, and a large one's are the stored ones.
func (r *Reports) Recent(ctx context.Context, store shop.Store) (Recent, error) {
	period, err := r.Period(store, Query{})
	if err != nil {
		return Recent{}, err
	}
	quick, err := r.quickToCount(ctx, store, period)
	if err != nil {
		return Recent{}, err
	}
	if quick { // on the shared pool, so that it does not wait for anyone's export
		return r.recount(ctx, store, func(count func(*storeView) error) error { return r.readSnapshot(ctx, r.config.Pool, store, count) })
	}
	recent, err := db.One(ctx, r.config.Pool, pgx.RowTo[Recent], `SELECT figures FROM recent_figures WHERE store_id = $1`, store.ID)
	if errors.Is(err, shop.ErrNotFound) {
		return r.recountInTurn(ctx, store)
	}
	if err == nil && r.outdated(recent.CountedAt) {
		r.requestRecount(ctx, store.ID)
	}
	return recent, err
}

var rowsToCountSQL = `
	SELECT count(*) FROM (
		SELECT FROM (` + db.ForEach("$3", `
			SELECT FROM (SELECT FROM carts WHERE state = wanted AND store_id = $1 AND heard_at >= $2 ORDER BY heard_at LIMIT $4) c`) + `) carts
		UNION ALL (SELECT FROM outbox WHERE store_id = $1 AND permitted_at >= $2 ORDER BY permitted_at LIMIT $4)
		UNION ALL (SELECT FROM orders WHERE store_id = $1 AND placed_at >= $2 ORDER BY placed_at LIMIT $4)
		LIMIT $4) counted`

func (r *Reports) quickToCount(ctx context.Context, store shop.Store, p Period) (bool, error) {
	rows, err := db.One(ctx, r.config.Pool, pgx.RowTo[int], rowsToCountSQL,
		store.ID, p.previous(store.Zone).start, sliceutil.Strings(workflow.States()), quickRows+1)
	return rows <= quickRows, err
}

func (r *Reports) recountInTurn(ctx context.Context, store shop.Store) (Recent, error) {
	return r.recount(ctx, store, func(count func(*storeView) error) error { return r.read(ctx, store, count) })
}

// recount counts a store's recent figures in the snapshot that read provides, and stores them.
func (r *Reports) recount(ctx context.Context, store shop.Store, read func(func(*storeView) error) error) (recent Recent, err error) {
	period, err := r.Period(store, Query{})
	if err != nil {
		return Recent{}, err
	}
	err = read(func(v *storeView) error {
		f, previous, err := v.withPrevious(period)
		if err != nil {
			return err
		}
		recent = Recent{
			Period: period, CountedAt: v.now.UTC(),
			Totals: f.Totals, Funnel: f.Funnel, NotReminded: f.NotReminded, Days: f.Days, Unpaid: f.Unpaid,
		}
		if previous != nil {
			recent.Previous = &previous.Totals
		}
		recent.Waiting, err = cartview.CountWaiting(ctx, v.tx, store, v.versions[0].Document, v.now)
		return err
	})
	if err != nil {
		return Recent{}, err
	}
	_, err = r.config.Pool.Exec(ctx, `
		INSERT INTO recent_figures AS old (store_id, counted_at, figures) SELECT id, $2, $3 FROM stores WHERE id = $1
		ON CONFLICT (store_id) DO UPDATE SET counted_at = $2, figures = $3 WHERE old.counted_at < $2`, store.ID, recent.CountedAt, recent)
	if err != nil { // the figures are right all the same, and a page should open while the database is read-only
		r.config.Logger.Warn("cannot store the recent figures", "store", store.ID, "error", err)
	}
	return recent, nil
}

// CountedTotals is a store's totals of the 30 days up to the moment when they were counted.
type CountedTotals struct {
	Totals
	CountedAt time.Time `json:"counted_at"`
}

// StoredTotals returns the stored totals of those stores that have any, and counts nothing itself.
func (r *Reports) StoredTotals(ctx context.Context, stores []shop.StoreID) (map[shop.StoreID]*CountedTotals, error) {
	type row struct {
		Store     shop.StoreID
		CountedAt time.Time
		Totals    Totals
	}
	rows, err := db.Collect(ctx, r.config.Pool, pgx.RowToStructByPos[row],
		db.ForEach("$1", `SELECT store_id, counted_at, figures -> 'totals' FROM recent_figures WHERE store_id = wanted`),
		sliceutil.Strings(stores))
	if err != nil {
		return nil, fmt.Errorf("read stored totals: %w", err)
	}
	totals := map[shop.StoreID]*CountedTotals{}
	for _, row := range rows {
		totals[row.Store] = &CountedTotals{row.Totals, row.CountedAt.UTC()}
	}
	r.requestRecount(ctx, sliceutil.WithoutFunc(stores, func(id shop.StoreID) bool {
		return totals[id] != nil && !r.outdated(totals[id].CountedAt)
	})...)
	return totals, nil
}

func (r *Reports) outdated(countedAt time.Time) bool {
	return r.config.Now().Sub(countedAt) >= recountAfter
}

// requestRecount only logs a failure, since the stored figures say how old they are.
func (r *Reports) requestRecount(ctx context.Context, stores ...shop.StoreID) {
	if err := r.RecountTask().Hasten(ctx, stores); err != nil {
		r.config.Logger.Warn("cannot ask for a recount", "error", err)
	}
}

// RecountTask counts each store's recent figures once a day, or every hour if its home page depends on them.
// It also counts them when someone has looked at outdated ones.
func (r *Reports) RecountTask() schedule.Task {
	c := r.config
	return schedule.Task{
		Name: "recounts", AfterInstall: day,
		Pool: c.Pool, Stores: c.Stores, Now: c.Now, Poll: c.Poll, Lease: c.Lease, Logger: c.Logger,
		Do: func(ctx context.Context, store shop.Store) (next time.Time, err error) {
			recent, err := r.recountInTurn(ctx, store)
			if err != nil {
				return next, err
			}
			quick, err := r.quickToCount(ctx, store, recent.Period)
			if inAnHour := recent.CountedAt.Add(time.Hour); !quick && inAnHour.Before(recent.end) {
				return inAnHour, err
			}
			return recent.end, err // the midnight at which the last 30 days move on
		},
	}
}
