// Package weekly emails each store its figures of the past week.
package weekly

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/merchant/mailer"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/report/schedule"
	"github.com/awda/awda/shop"
)

// Emails sends the weekly email to those who get a store's alerts.
type Emails struct {
	Pool    *pgxpool.Pool
	Stores  *tenant.Stores
	Reports *report.Reports
	Mailer  mailer.Service

	Now    func() time.Time
	Poll   time.Duration
	Lease  time.Duration
	Logger *slog.Logger
}

// Enabled reports whether a store wants the email, as it does until it says otherwise.
func (e Emails) Enabled(ctx context.Context, store shop.StoreID) (bool, error) {
	return db.One(ctx, e.Pool, pgx.RowTo[bool], `SELECT NOT EXISTS (SELECT FROM weekly_emails WHERE store_id = $1 AND NOT enabled)`, store)
}

// SetEnabled switches a store's email on or off. The weeks in which it was off are not made up for.
func (e Emails) SetEnabled(ctx context.Context, store shop.StoreID, enabled bool) error {
	_, err := e.Pool.Exec(ctx, `
		INSERT INTO weekly_emails (store_id, enabled) VALUES ($1, $2) ON CONFLICT (store_id) DO UPDATE SET enabled = $2`, store, enabled)
	return err
}

// Queues returns the queue that writes the emails. Without a mail server there is none.
func (e Emails) Queues() []queue.Queue {
	if !e.Mailer.Enabled() {
		return nil
	}
	return []queue.Queue{e.Task().Queue()}
}

// Task writes each store's emails. A store has it even without a mail server, since the host may add one.
func (e Emails) Task() schedule.Task {
	return schedule.Task{
		Name: "weekly emails", Do: e.send,
		Pool: e.Pool, Stores: e.Stores, Now: e.Now, Poll: e.Poll, Lease: e.Lease, Logger: e.Logger,
	}
}

// send deals with the latest week whose email is due, and says when the next one is.
func (e Emails) send(ctx context.Context, store shop.Store) (next time.Time, err error) {
	now := e.Now()
	w := latestDue(now, store.Zone)
	next = w.next().due(store.Zone)
	if now.Sub(w.due(store.Zone)) > worthSendingFor {
		return next, nil
	}
	digest, recipients, err := e.write(ctx, store, w)
	if err != nil {
		return next, err
	}
	// Of all the processes that get this far, only one can move last_week on, and only that one queues the email.
	return next, db.Tx(ctx, e.Pool, func(tx pgx.Tx) error {
		enabled, err := db.Collect(ctx, tx, pgx.RowTo[bool], `
			INSERT INTO weekly_emails AS w (store_id, last_week) VALUES ($1, $2)
			ON CONFLICT (store_id) DO UPDATE SET last_week = $2 WHERE w.last_week IS NULL OR w.last_week < $2
			RETURNING enabled`, store.ID, w.first)
		if err != nil || len(enabled) == 0 || !enabled[0] || len(recipients) == 0 {
			return err
		}
		return e.Mailer.QueueDigest(ctx, tx, store, digest, recipients)
	})
}

// write returns a week's email and who should get it. Nobody does if nothing happened in that week.
func (e Emails) write(ctx context.Context, store shop.Store, w week) (digest mailer.Digest, recipients []shop.Address, err error) {
	enabled, err := e.Enabled(ctx, store.ID)
	if err != nil || !enabled {
		return digest, nil, err
	}
	contacts, err := e.Stores.Contacts(ctx, store.ID)
	if err != nil || len(contacts.Recipients()) == 0 {
		return digest, nil, err
	}
	figures, previous, err := e.Reports.Figures(ctx, store, w.query())
	if t := figures.Totals; err != nil || t.Abandoned+t.Sent+t.Withheld+t.Recovered.Count+figures.Unpaid.Orders.Count == 0 {
		return digest, nil, err
	}
	return writer{e.Mailer.Words, store}.digest(figures, previous, e.Mailer.PublicURL), contacts.Recipients(), nil
}

// Purge deletes a store's choice, and the record of its last email.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "weekly_emails") }
