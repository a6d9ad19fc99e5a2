// Package schedule runs work that every installed store needs again and again, such as counting its figures.
//
// Such work is heavy, and falls due for all the stores of a time zone at once. So a process does it for one store at a
// time, where most queues give each store a lane of its own.
package schedule

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

const (
	timeout          = 5 * time.Minute
	retryAfter       = 10 * time.Minute
	whileUninstalled = 24 * time.Hour // between looks at a store that needs nothing done
)

// Task is one kind of such work.
type Task struct {
	Name         string        // of its queue and its rows; a new task needs a migration that gives each store a row
	AfterInstall time.Duration // until it is first due for a store

	// Do does the work for a store, and says when it is next due. It must be safe to repeat, also in two processes at
	// once, since it may outlast its lease.
	Do func(ctx context.Context, store shop.Store) (next time.Time, err error)

	Pool   *pgxpool.Pool
	Stores *tenant.Stores
	Now    func() time.Time
	Poll   time.Duration
	Lease  time.Duration
	Logger *slog.Logger
}

// Tasks are all the tasks that a store has.
type Tasks []Task

// Apply gives a store that has been authorised a row for each task. A task that has run before falls due again, since it has
// done nothing while the store was uninstalled. It runs in the inbox's transaction.
func (tasks Tasks) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	if !slices.ContainsFunc(events, func(event inbox.Event) bool { _, ok := event.Data.(shop.Authorized); return ok }) {
		return nil
	}
	var writes pgx.Batch
	for _, t := range tasks {
		writes.Queue(`
			INSERT INTO report_tasks AS t (store_id, name, due_at) SELECT id, $2, first_installed_at + $3::interval FROM stores WHERE id = $1
			ON CONFLICT (store_id, name) DO UPDATE SET due_at = least(t.due_at, excluded.due_at)`, store, t.Name, t.AfterInstall)
	}
	return tx.SendBatch(ctx, &writes).Close()
}

// Queue returns the queue that runs the task.
func (t Task) Queue() queue.Queue {
	return queue.Jobs[string, shop.StoreID]{
		Name: t.Name, Backlog: queue.Backlog(`SELECT due_at, NULL FROM report_tasks WHERE name = '` + t.Name + `'`),
		Logger: t.Logger, Poll: t.Poll, PerLane: 1,
		Due: func(ctx context.Context) ([]string, error) {
			return db.InOrder(ctx, t.Pool, pgx.RowTo[string], `
				SELECT name FROM report_tasks WHERE name = $2 AND due_at <= $1 AND (lease_until IS NULL OR lease_until <= now())
				ORDER BY due_at LIMIT 1`, t.Now(), t.Name)
		},
		Claim: func(ctx context.Context, _ string, _ int) ([]shop.StoreID, error) {
			return db.Claim(ctx, t.Pool, pgx.RowTo[shop.StoreID], `
				UPDATE report_tasks SET lease_until = now() + $3::interval
				WHERE `+db.Unleased("report_tasks", "name = $2 AND due_at <= $1", "due_at", "1")+` RETURNING store_id`, t.Now(), t.Name, t.Lease)
		},
		Do: func(ctx context.Context, _ string, store shop.StoreID) error { return t.run(ctx, store) },
	}
}

// run puts a store whose work fails behind the others, so that it cannot keep them waiting.
func (t Task) run(ctx context.Context, id shop.StoreID) error {
	next, failure := t.try(ctx, id)
	if failure != nil {
		next = t.Now().Add(retryAfter)
		t.Logger.Error("a store's task failed", "task", t.Name, "store", id, "error", failure)
	}
	_, err := t.Pool.Exec(ctx, `UPDATE report_tasks SET due_at = $3, lease_until = NULL WHERE store_id = $1 AND name = $2`, id, t.Name, next)
	return err
}

func (t Task) try(ctx context.Context, id shop.StoreID) (next time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	store, err := t.Stores.Get(ctx, id)
	switch {
	case errors.Is(err, shop.ErrNotFound): // it was deleted just as someone hastened the task
		_, err = t.Pool.Exec(ctx, `DELETE FROM report_tasks WHERE store_id = $1 AND NOT EXISTS (SELECT FROM stores WHERE id = $1)`, id)
		return t.Now(), err
	case err != nil:
		return next, err
	case store.Connection == shop.Disconnected:
		return t.Now().Add(whileUninstalled), nil
	}
	return t.Do(ctx, store)
}

// Hasten makes the task due now for some stores. Those for which it is due already keep their places.
func (t Task) Hasten(ctx context.Context, stores []shop.StoreID) error {
	if len(stores) == 0 {
		return nil
	}
	_, err := t.Pool.Exec(ctx, `
		INSERT INTO report_tasks AS t (store_id, name, due_at) SELECT unnest($1::text[]), $2, $3
		ON CONFLICT (store_id, name) DO UPDATE SET due_at = $3 WHERE t.due_at > $3`,
		sliceutil.Strings(sliceutil.SortedSet(stores)), t.Name, t.Now()) // sorted, so that two calls cannot deadlock
	return err
}

// Purge deletes when a store's tasks are due.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "report_tasks") }
