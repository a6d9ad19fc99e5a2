package catalog

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	fetchesPerLane = 4

	productFreshFor  = 7 * 24 * time.Hour
	customerFreshFor = 24 * time.Hour
	failureFreshFor  = time.Hour // nothing is retried until another cart wants it
)

// Reader reads details from a store's platform. A call that must wait for quota fails with a *shop.ThrottledError.
type Reader interface {
	Allowance(ctx context.Context, store shop.StoreID, purpose shop.Purpose) (int, error)
	Product(ctx context.Context, store shop.StoreID, id shop.ProductID) (shop.Product, error)
	Customer(ctx context.Context, store shop.StoreID, id shop.CustomerID) (shop.Customer, error)
}

// Fetcher fills the cache.
type Fetcher struct {
	Pool   *pgxpool.Pool
	Reader Reader
	Engine *workflow.Engine

	Now    func() time.Time
	Poll   time.Duration
	Lease  time.Duration
	Logger *slog.Logger
}

var dueLanesSQL = db.FreeLanes("details", "store_id, kind", "due_at", "due_at IS NOT NULL")

// lane keeps customers, who have a limit of their own, apart from products.
type lane struct {
	Store shop.StoreID
	Kind  kind
}

// Queue fetches what is wanted.
func (f Fetcher) Queue() queue.Queue {
	return queue.Jobs[lane, string]{
		Name: "details", Backlog: `SELECT due_at, ` + queue.WhileStoreBlocked + ` FROM details`,
		Logger: f.Logger, Poll: f.Poll, PerLane: fetchesPerLane, Busy: db.Busy(f.Pool),
		Due:   db.Due[lane](f.Pool, f.Now, dueLanesSQL),
		Claim: f.claim, Do: f.fetch,
	}
}

func (f Fetcher) claim(ctx context.Context, l lane, limit int) ([]string, error) {
	allowed, err := f.Reader.Allowance(ctx, l.Store, shop.ForEnrichment)
	if err != nil || allowed == 0 {
		return nil, err
	}
	return db.Claim(ctx, f.Pool, pgx.RowTo[string], `
		UPDATE details SET lease_until = clock_timestamp() + $5::interval
		WHERE `+db.Unleased("details", "store_id = $1 AND kind = $2 AND due_at <= $3", "due_at", "$4")+`
		RETURNING id`, l.Store, l.Kind, f.Now(), min(limit, allowed), f.Lease)
}

func (f Fetcher) fetch(ctx context.Context, l lane, id string) error {
	var (
		item     shop.Product
		shopper  shop.Customer
		err      error
		asked    = f.Now()
		freshFor = productFreshFor
	)
	if l.Kind == product {
		item, err = f.Reader.Product(ctx, l.Store, shop.ProductID(id))
	} else {
		shopper, err = f.Reader.Customer(ctx, l.Store, shop.CustomerID(id))
		freshFor = customerFreshFor
	}
	if throttled, ok := errors.AsType[*shop.ThrottledError](err); ok {
		return f.wait(ctx, l, id, throttled.Wait)
	}
	if err != nil {
		freshFor = failureFreshFor
		if !errors.Is(err, shop.ErrNoScope) && !errors.Is(err, shop.ErrNotFound) {
			f.Logger.Warn("cannot fetch details", "store", l.Store, "kind", l.Kind, "error", err)
		}
	}
	return db.Tx(ctx, f.Pool, func(tx pgx.Tx) error {
		if shopper.Notifications != shop.Unstated {
			// Events are dated in whole seconds, and one from this second must not look older.
			seen := shop.CustomerSeen{
				At: asked.Truncate(time.Second), Person: shop.Person{Customer: shop.CustomerID(id)}, Notifications: shopper.Notifications,
			}
			if err := f.Engine.Apply(ctx, tx, l.Store, []inbox.Event{{Kind: "customer.read", Data: seen}}); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, `
			UPDATE details SET name = coalesce($4, name), image_url = coalesce($5, image_url), language = coalesce($6, language),
				fresh_until = $7, due_at = NULL, lease_until = NULL
			WHERE store_id = $1 AND kind = $2 AND id = $3`,
			l.Store, l.Kind, id, db.Text(item.Name), db.Text(item.ImageURL), db.Text(shopper.Language), asked.Add(freshFor))
		return err
	})
}

// wait postpones a throttled fetch. It also sleeps briefly, since the lane's other fetches would otherwise be claimed
// at once and meet the same limit.
func (f Fetcher) wait(ctx context.Context, l lane, id string, wait time.Duration) error {
	defer queue.Sleep(ctx, min(wait, fetchesPerLane*f.Poll))
	_, err := f.Pool.Exec(ctx, `UPDATE details SET due_at = $4, lease_until = NULL WHERE store_id = $1 AND kind = $2 AND id = $3`,
		l.Store, l.Kind, id, f.Now().Add(wait))
	return err
}
