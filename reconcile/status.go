package reconcile

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Status is where a store's reconciliation stands.
type Status struct {
	Sweeping        bool
	NextSweepAt     time.Time // zero until the schedule's next tick
	PagesRead       int       // by the pass under way
	Pages           int       // in the store's list, when it was last read
	LastPassEndedAt time.Time // the last that read every page; zero if none has
	OpenFindings    int
}

// Status returns shop.ErrNotFound for an unknown store.
func (r *Reconciler) Status(ctx context.Context, store shop.StoreID) (Status, error) {
	return db.One(ctx, r.config.Pool, func(row pgx.CollectableRow) (s Status, err error) {
		var at checkpoint
		err = row.Scan(&at, db.ScanTime(&s.NextSweepAt), &s.OpenFindings)
		s.Sweeping, s.PagesRead, s.Pages, s.LastPassEndedAt = at.Sweep.ID != 0, at.Carts.Done, at.Carts.Pages, at.LastPassEndedAt
		return s, err
	}, `
		SELECT checkpoint, requested_for, (SELECT count(*) FROM findings WHERE store_id = $1 AND repair IS NULL)
		FROM sweep_states WHERE store_id = $1`, store)
}

// Sweep is the record of one sweep.
type Sweep struct {
	ID         int64
	Trigger    Trigger
	StartedAt  time.Time
	EndedAt    time.Time // zero while it is under way
	Calls      int       // its pages and details; the first read of a cart that it found comes later
	CartPages  int
	OrderPages int
	EndedPass  bool
	Error      shop.Explanation // the last call that failed
	Findings   map[workflow.Mismatch]int
}

// Failed reports whether one of the sweep's calls failed, so that it may have missed differences.
func (s Sweep) Failed() bool { return !s.Error.IsZero() }

// Query selects a page of a store's sweeps or findings, newest first.
type Query struct {
	Sweep  int64 // zero for all
	Before int64 // the last id of the page before; zero for the first page
	Limit  int
}

// Sweeps lists sweeps.
func (r *Reconciler) Sweeps(ctx context.Context, store shop.StoreID, query Query) ([]Sweep, error) {
	return db.Collect(ctx, r.config.Pool, func(row pgx.CollectableRow) (s Sweep, err error) {
		err = row.Scan(&s.ID, &s.Trigger, db.ScanTime(&s.StartedAt), db.ScanTime(&s.EndedAt),
			&s.Calls, &s.CartPages, &s.OrderPages, &s.EndedPass, &s.Error.English, &s.Error.Sentences, &s.Findings)
		return s, err
	}, `
		SELECT id, trigger, started_at, ended_at, calls, cart_pages, order_pages, ended_pass, error, sentences, (
			SELECT coalesce(json_object_agg(kind, n), '{}')
			FROM (SELECT kind, count(*) n FROM findings WHERE store_id = $1 AND sweep_id = s.id GROUP BY kind) counts)
		FROM sweeps s WHERE store_id = $1 AND $2::bigint IN (0, id) AND ($3::bigint = 0 OR id < $3)
		ORDER BY id DESC LIMIT $4`, store, query.Sweep, query.Before, query.Limit)
}

// Findings lists findings.
func (r *Reconciler) Findings(ctx context.Context, store shop.StoreID, query Query) ([]Finding, error) {
	return db.Collect(ctx, r.config.Pool, scanFinding, selectFindings+`
		WHERE store_id = $1 AND ($2::bigint = 0 OR sweep_id = $2) AND ($3::bigint = 0 OR id < $3)
		ORDER BY id DESC LIMIT $4`, store, query.Sweep, query.Before, query.Limit)
}
