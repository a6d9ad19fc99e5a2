// Package report says what a store gained from its reminders, how sure that is,
// and what harm they did. It reads what the engine has recorded and calls nothing
// outside; docs/reference/reports.md defines every figure.
package report

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Config is what Reports needs.
type Config struct {
	Pool     *pgxpool.Pool
	LongWork *longwork.Queue
	Stores   *tenant.Stores
	Policies *policy.Versions
	Previews preview.Service // to measure an SMS that was never rendered
	Catalog  *catalog.Catalog
	Sealer   shop.Sealer

	Now    func() time.Time
	Poll   time.Duration
	Lease  time.Duration
	Logger *slog.Logger
}

// Reports makes every store's reports.
type Reports struct{ config Config }

// New returns the reports.
func New(config Config) *Reports { return &Reports{config: config} }

// storeView reads one store's records in one snapshot of the database.
type storeView struct {
	Config
	ctx   context.Context
	tx    pgx.Tx
	store shop.Store
	now   time.Time

	reportedFrom string // the first date of which all rows are kept; empty if none has gone

	prices   Prices
	versions []policy.Version // newest first, without gaps
	smsParts map[sequence][]int
}

// The planner's statistics describe an average store, and may lead
// it to scan a whole table. These settings make it use the indexes.
const plannerSettings = `SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off`

// read waits for the store's turn at long work, and then runs fn on one snapshot of the store.
func (r *Reports) read(ctx context.Context, store shop.Store, fn func(*storeView) error) error {
	return r.config.LongWork.Run(ctx, store.ID, longwork.Read, func(pool *pgxpool.Pool) error { return r.readSnapshot(ctx, pool, store, fn) })
}

func (r *Reports) readSnapshot(ctx context.Context, pool *pgxpool.Pool, store shop.Store, fn func(*storeView) error) error {
	return db.Snapshot(ctx, pool, func(tx pgx.Tx) (err error) {
		v := &storeView{Config: r.config, ctx: ctx, tx: tx, store: store, now: r.config.Now(), smsParts: map[sequence][]int{}}
		if _, err = tx.Exec(ctx, plannerSettings); err != nil {
			return err
		}
		if v.reportedFrom, err = db.One(ctx, tx, pgx.RowTo[string], reportedFromSQL, store.ID); err != nil {
			return fmt.Errorf("load the store: %w", err)
		}
		if v.prices, err = loadPrices(ctx, tx, store); err != nil {
			return fmt.Errorf("load prices: %w", err)
		}
		if v.versions, err = r.config.Policies.List(ctx, tx, store.ID, math.MaxInt32, math.MaxInt32); err != nil {
			return fmt.Errorf("load policies: %w", err)
		}
		return fn(v)
	})
}

func (v *storeView) document(version int) *policy.Document {
	return &v.versions[v.versions[0].Number-version].Document
}

// each scans a query's rows into targets, and calls visit after each. $1 is the store.
func (v *storeView) each(sql string, args, targets []any, visit func() error) error {
	rows, err := v.tx.Query(v.ctx, sql, append([]any{v.store.ID}, args...)...)
	if err == nil {
		_, err = pgx.ForEachRow(rows, targets, visit)
	}
	return err
}
