// Package overview says at a glance how one store, or all of them, are doing.
package overview

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// maxAlerts is more than one store can have open at once.
const maxAlerts = 100

// Overviews builds overviews from other packages' data, and keeps the alert for a store that can reach nobody.
type Overviews struct {
	Pool      *pgxpool.Pool
	Stores    *tenant.Stores
	Reports   *report.Reports
	CartViews cartview.Views
	Templates watemplate.Service
	Policies  *policy.Versions

	Now    func() time.Time
	Poll   time.Duration
	Lease  time.Duration
	Logger *slog.Logger
}

// Store is one store at a glance.
type Store struct {
	cartview.Totals
	Recent    report.Recent
	Alerts    []alert.Alert // the open ones
	Checklist Checklist
	Reach     Reach
}

// InReview counts the carts that wait for an operator.
func (s Store) InReview() int { return s.In(workflow.ReviewRequired) }

// Store returns a store's overview.
func (o Overviews) Store(ctx context.Context, store shop.Store) (s Store, err error) {
	current, err := o.Stores.InForce(ctx, store.ID)
	if err != nil {
		return s, err
	}
	if s.Totals, err = o.CartViews.Totals(ctx, store.ID); err != nil {
		return s, err
	}
	if s.Recent, err = o.Reports.Recent(ctx, store); err != nil {
		return s, err
	}
	sample, err := o.CartViews.Reach(ctx, store.ID)
	if err != nil {
		return s, err
	}
	s.Reach = reachOf(store, current, sample)
	if s.Alerts, err = alert.List(ctx, o.Pool, alert.Query{Store: store.ID, OpenOnly: true, Limit: maxAlerts}); err != nil {
		return s, err
	}
	s.Checklist, err = o.checklist(ctx, store, s.Reach)
	return s, err
}
