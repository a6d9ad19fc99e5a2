// Package view holds what the API and the console show alike: the reads, as a caller may see
// them, and the status and code that each error is answered with.
//
// Whether a caller may make a request at all is decided in package access. This package hides
// the parts of an allowed answer that the caller's role may not see.
package view

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/report/overview"
	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/workflow"
)

// Config is where a Reader reads from.
type Config struct {
	Pool       *pgxpool.Pool
	Stores     *tenant.Stores
	Engine     *workflow.Engine
	Consents   *consent.Ledger
	Inbox      *inbox.Inbox
	Reconciler *reconcile.Reconciler
	Carts      cartview.Views
	Catalog    *catalog.Catalog
	Overviews  overview.Overviews
	Quotas     Quotas

	Conversations conversation.Service
}

// Reader reads on behalf of callers. A method that takes a caller masks its answer by that caller's role.
type Reader struct {
	// These two read the same for every role.
	Carts     CartLists
	Overviews overview.Overviews

	config Config
}

// New returns a Reader.
func New(config Config) Reader {
	return Reader{Carts: config.Carts, Overviews: config.Overviews, config: config}
}

// Alerts lists alerts, newest first.
func (r Reader) Alerts(ctx context.Context, query alert.Query) ([]alert.Alert, error) {
	return alert.List(ctx, r.config.Pool, query)
}
