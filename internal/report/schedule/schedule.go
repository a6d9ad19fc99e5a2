// Package schedule runs work that every installed store needs again and again, such as counting its figures.
//
// Such work is heavy, and falls due for all the stores of a time zone at once. So a process does it for one store at a
// time, where most queues give each store a lane of its own.
package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

const (
	timeout    = 5 * time.Minute
	retryAfter = 10 * time.Minute
)

// Task is one kind of such work.
type Task struct {
	Name         string        // of its queue and its rows; a constant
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

// workSQL has a row for each installed store, whether or not the task has ever run for it.
func (t Task) workSQL() string {
	return fmt.Sprintf(`
		SELECT s.id, coalesce(t.due_at, s.first_installed_at + interval '%d seconds') AS due_at, t.lease_until
		FROM stores s LEFT JOIN report_tasks t ON t.store_id = s.id AND t.name = '%s'
		WHERE s.connection <> 'uninstalled'`, int(t.AfterInstall.Seconds()), t.Name)
}

// Queue returns the queue that runs the task.
func (t Task) Queue() queue.Queue {
	next := `SELECT * FROM (` + t.workSQL() + `) work
		WHERE due_at <= $1 AND (lease_until IS NULL OR lease_until <= now()) ORDER BY due_at LIMIT 1`
	return queue.Jobs[string, shop.StoreID]{
		Name: t.Name, Backlog: queue.Backlog(`SELECT due_at, NULL FROM (` + t.workSQL() + `) work`),
		Logger: t.Logger, Poll: t.Poll, PerLane: 1,
		Due: func(ctx context.Context) ([]string, error) {
			return db.Collect(ctx, t.Pool, pgx.RowTo[string], `SELECT $2::text FROM (`+next+`) next`, t.Now(), t.Name)
		},
		Claim: func(ctx context.Context, _ string, _ int) ([]shop.StoreID, error) {
			return db.Collect(ctx, t.Pool, pgx.RowTo[shop.StoreID], `
				INSERT INTO report_tasks AS t (store_id, name, due_at, lease_until)
				SELECT id, $2, due_at, now() + $3::interval FROM (`+next+`) next
				ON CONFLICT (store_id, name) DO UPDATE SET lease_until = excluded.lease_until
				WHERE t.due_at <= $1 AND (t.lease_until IS NULL OR t.lease_until <= now())
				RETURNING store_id`, t.Now(), t.Name, t.Lease)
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
	if err != nil {
		return next, err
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
