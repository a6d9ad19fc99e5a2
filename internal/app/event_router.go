package app

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/integration/incoming"
	"github.com/awda/awda/internal/merchant/season"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/report/overview"
	"github.com/awda/awda/internal/report/schedule"
	"github.com/awda/awda/internal/salla/guess"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// eventRouter is the inbox's consumer. It passes each batch of events to every package that acts on them. The
// stores go first, since the others need the store to exist.
type eventRouter struct {
	*tenant.Stores
	inbox.Erasures
	engine     *workflow.Engine
	catalog    *catalog.Catalog
	reconciler *reconcile.Reconciler
	incoming   incoming.Sources
	templates  watemplate.Service
	overviews  overview.Overviews
	seasons    season.Service
	answers    conversation.Service
	guesses    *guess.Checker
	tasks      schedule.Tasks
}

func (eventRouter) Routine(event shop.Event) bool {
	switch event.(type) {
	case shop.CartSeen, shop.CartStatusChanged, shop.OrderSeen, shop.CustomerSeen, shop.ConsentChanged, outbox.Notice:
		return true
	default:
		return false
	}
}

func (r eventRouter) Consume(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	if err := r.Apply(ctx, tx, store, events); err != nil {
		return err
	}
	translated, err := r.incoming.Apply(ctx, tx, store, events)
	if err != nil {
		return err
	}
	if err := r.ApplyPlans(ctx, tx, store, events); err != nil {
		return err
	}
	if err := r.templates.Apply(ctx, tx, store, events); err != nil {
		return err
	}
	if err := r.overviews.Apply(ctx, tx, store, events); err != nil {
		return err
	}
	if err := r.tasks.Apply(ctx, tx, store, events); err != nil {
		return err
	}
	if err := r.seasons.Apply(ctx, tx, store, events); err != nil {
		return err
	}
	if err := r.guesses.Apply(ctx, tx, store, events); err != nil {
		return err
	}
	if err := r.answers.ApplyReceipts(ctx, tx, store, events); err != nil {
		return err
	}
	if err := r.engine.Apply(ctx, tx, store, translated); err != nil {
		return err
	}
	if err := r.ApplyLinks(ctx, tx, store, events); err != nil { // after the engine, since carts are locked before accounts
		return err
	}
	if err := r.catalog.Apply(ctx, tx, store, events); err != nil { // after the engine, since carts are locked before products
		return err
	}
	return r.reconciler.Apply(ctx, tx, store, events)
}
