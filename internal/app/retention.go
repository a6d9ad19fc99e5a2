package app

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/eventlog"
	"github.com/awda/awda/internal/base/idempotency"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/internal/channel/wasignup"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/integration/incoming"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/linkhost"
	"github.com/awda/awda/internal/merchant/mailer"
	"github.com/awda/awda/internal/merchant/season"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/internal/message/picture"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/report/schedule"
	"github.com/awda/awda/internal/report/weekly"
	"github.com/awda/awda/internal/retention"
	"github.com/awda/awda/internal/salla/guess"
	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/shop"
)

func (p *parts) retention() retention.Service {
	c := p.config
	return retention.Service{
		Pool: p.pool, LongWork: p.longWork, Stores: p.stores, Engine: p.engine, Consents: p.consents, Inbox: p.inbox, Reports: p.reports,
		CartViews: p.cartViews, Conversations: p.conversations, Owners: p.owners(), Hasher: p.keyring,
		KeepEvents: c.KeepEvents, KeepCarts: c.KeepCarts, Now: c.Now, Poll: c.Poll, Logger: c.Logger,
	}
}

// pruneInstallation deletes the old rows that belong to no store, which no store's pruning reaches.
func (p *parts) pruneInstallation(ctx context.Context) (more bool, err error) {
	before := p.config.Now().Add(-p.config.KeepCarts)
	moreSpells, spellsErr := spell.PruneStoreless(ctx, p.pool, before)
	moreAlerts, alertsErr := alert.PruneStoreless(ctx, p.pool, before)
	moreVisits, visitsErr := guess.PruneVisits(ctx, p.pool, p.config.Now().Add(-p.config.KeepEvents))
	return moreSpells || moreAlerts || moreVisits, errors.Join(spellsErr, alertsErr, visitsErr)
}

// owners lists who deletes from each table. The test in internal/owners_test.go fails if a table is left out.
func (p *parts) owners() retention.Owners {
	return retention.Owners{
		Prune: []func(context.Context, db.Pruner, shop.Cutoffs) error{
			inbox.Prune, p.engine.Prune, reconcile.Prune, catalog.Prune, consent.Prune, alert.Prune, spell.Prune, eventlog.Prune,
			access.Prune, picture.Prune, conversation.Prune, outbox.PruneChats, guess.Prune,
		},
		Erase: []func(context.Context, pgx.Tx, shop.StoreID, shop.ErasedShopper) error{
			reconcile.Erase,
			p.inbox.Erase,
			p.outgoing.Erase, // it locks the endpoints, so that none reads an event which is about to go
			eventlog.Erase,
			idempotency.Erase,
			catalog.Erase,
			optin.Erase,
			access.Erase,
			p.consents.Erase, // after eventlog.Erase, since the opt-outs that it leaves are events that must stay
		},
		Purge: []func(context.Context, db.Pruner) error{
			p.engine.Purge,
			outbox.Purge, // after the carts, whose steps could otherwise be sent again
			p.consents.Purge, optin.Purge, links.Purge, conversation.Purge, catalog.Purge, reconcile.Purge, report.Purge, quota.Purge,
			outgoing.Purge, incoming.Purge, wasignup.Purge, watemplate.Purge, linkhost.Purge, mailer.Purge, access.Purge, tenant.Purge,
			picture.Purge, season.Purge, schedule.Purge, weekly.Purge, idempotency.Purge, guess.Purge, alert.Purge, spell.Purge,
			eventlog.Purge, p.inbox.Purge, // last, since the work above may add events
		},
		DeleteStore: []func(context.Context, pgx.Tx, shop.StoreID) error{reconcile.DeleteStore, policy.DeleteStore, tenant.DeleteStore},
	}
}
