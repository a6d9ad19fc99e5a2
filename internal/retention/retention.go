// Package retention deletes what is past keeping, and exports or erases what is
// kept about one shopper. Opt-outs and the months' totals outlast both.
//
// It owns no table. It decides when data must go, and asks each table's owner to delete it.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	day           = 24 * time.Hour
	pollsWhenIdle = 40

	// GiveUpAfter is how long a store may lack a working token before it counts as uninstalled.
	GiveUpAfter = 90 * day
	// PurgeAfter is how long after it was uninstalled a store is deleted.
	PurgeAfter = 30 * day
)

// Owners lists the functions with which packages delete from their own tables. Each list is called in its order.
type Owners struct {
	// Prune deletes what is past keeping, once a day.
	Prune []func(context.Context, db.Pruner, shop.Cutoffs) error
	// Erase deletes a shopper's data, in the transaction in which the workflow has locked and erased them.
	Erase []func(context.Context, pgx.Tx, shop.StoreID, shop.ErasedShopper) error
	// Purge deletes the bulk of a store that was uninstalled long ago.
	Purge []func(context.Context, db.Pruner) error
	// DeleteStore then deletes the rest in one transaction. The store would need that rest if it were installed again.
	DeleteStore []func(context.Context, pgx.Tx, shop.StoreID) error
}

// Service prunes each store once a day, and exports or erases a shopper on request.
type Service struct {
	Pool          *pgxpool.Pool
	LongWork      *longwork.Queue
	Stores        *tenant.Stores
	Engine        *workflow.Engine
	CartViews     cartview.Views
	Conversations conversation.Service
	Consents      *consent.Ledger
	Inbox         *inbox.Inbox
	Reports       *report.Reports
	Owners        Owners
	Hasher        shop.Hasher

	KeepEvents, KeepCarts time.Duration

	Now    func() time.Time
	Poll   time.Duration
	Logger *slog.Logger
}

// Run prunes each store that is due, until the context ends. If a store's pruning fails, the next day's finishes it.
func (s Service) Run(ctx context.Context) {
	for ctx.Err() == nil {
		store, err := s.Stores.ClaimPruning(ctx, s.Now().Add(-day))
		if err == nil {
			err = s.prune(ctx, store)
		}
		if err != nil && !errors.Is(err, shop.ErrNotFound) && ctx.Err() == nil {
			s.Logger.Error("cannot prune", "store", store, "error", err)
		}
		if err != nil {
			queue.Sleep(ctx, pollsWhenIdle*s.Poll)
		}
	}
}

func (s Service) prune(ctx context.Context, id shop.StoreID) error {
	now := s.Now()
	if err := s.Stores.UninstallIfAbandoned(ctx, id, now.Add(-GiveUpAfter)); err != nil {
		return err
	}
	store, err := s.Stores.Get(ctx, id)
	if err != nil {
		return err
	}
	if store.Connection == shop.Disconnected && store.UninstalledAt.Before(now.Add(-PurgeAfter)) {
		return s.purge(ctx, id)
	}
	current, err := s.Stores.Policy(ctx, id, tenant.Current)
	if err != nil {
		return err
	}
	// A cart that the policy could still remind of, or count toward a cap, must not be forgotten.
	rules := &current.Document
	keepCarts := max(s.KeepCarts, rules.Lookback(), time.Duration(rules.MaxCartAge), time.Duration(rules.CouponPeriod))
	before := shop.Cutoffs{Events: now.Add(-s.KeepEvents), Carts: now.Add(-keepCarts), Backtests: now.Add(-report.BacktestSpan)}
	if err = s.Reports.KeepTotals(ctx, store, before.Carts); err != nil {
		before.Carts = time.Time{} // nothing that the totals count may go until they are kept
	}
	for _, prune := range s.Owners.Prune {
		err = errors.Join(err, prune(ctx, db.Pruner{Pool: s.Pool, Store: id}, before))
	}
	return err
}
