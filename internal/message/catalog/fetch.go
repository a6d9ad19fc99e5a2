package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

const (
	fetchesPerLane = 8

	// failureFreshFor is how long nobody tries again after a failure that may pass.
	failureFreshFor = time.Minute
	// pollEvery is how often a watched product is read. Salla has no event for a change of quantity.
	pollEvery = time.Hour
)

var dueLanesSQL = db.FreeLanes("details", "store_id, kind, purpose", "due_at", "due_at IS NOT NULL")

// lane keeps the reads that a message waits for apart from the others, and customers, who have a limit of their own,
// apart from products.
type lane struct {
	Store   shop.StoreID
	Kind    Kind
	Purpose shop.Purpose
}

// job is a leased read.
type job struct {
	ID     string
	Events int // as counted before the read
}

// Queue reads what is wanted.
func (c *Catalog) Queue(engine Engine) queue.Queue {
	return queue.Jobs[lane, job]{
		Name: "details", Backlog: `SELECT due_at, ` + queue.WhileStoreBlocked + ` FROM details`,
		Logger: c.config.Logger, Poll: c.config.Poll, PerLane: fetchesPerLane, Busy: db.Busy(c.config.Pool),
		Due:   db.Due[lane](c.config.Pool, c.config.Now, dueLanesSQL),
		Claim: c.claim,
		Do:    func(ctx context.Context, l lane, j job) error { return c.fetch(ctx, engine, l, j) },
	}
}

func (c *Catalog) claim(ctx context.Context, l lane, limit int) ([]job, error) {
	allowed, err := c.config.Reader.Allowance(ctx, l.Store, l.Purpose)
	if err != nil || allowed.Calls == 0 {
		return nil, err
	}
	return db.Claim(ctx, c.config.Pool, pgx.RowToStructByPos[job], `
		UPDATE details SET lease_until = clock_timestamp() + $6::interval
		WHERE `+db.Unleased("details", "store_id = $1 AND kind = $2 AND purpose = $3 AND due_at <= $4", "due_at", "$5")+`
		RETURNING id, events`, l.Store, l.Kind, l.Purpose, c.config.Now(), min(limit, allowed.Calls), c.config.Lease)
}

// reading is the store's answer about one subject.
type reading struct {
	subject
	at  time.Time // when it was asked
	err error

	product  shop.Product
	customer shop.Customer
	entries  []entry // of a list
}

func (c *Catalog) read(ctx context.Context, store shop.StoreID, s subject, purpose shop.Purpose) reading {
	r := reading{subject: s, at: c.config.Now()}
	switch s.Kind {
	case Product:
		r.product, r.err = c.config.Reader.Product(ctx, store, shop.ProductID(s.ID), purpose)
	case customer:
		r.customer, r.err = c.config.Reader.Customer(ctx, store, shop.CustomerID(s.ID), purpose)
	default:
		r.entries, r.err = c.readList(ctx, store, Kind(s.ID), purpose)
	}
	if errors.Is(r.err, shop.ErrNotFound) { // a deleted product cannot be bought, and nothing deleted belongs anywhere
		r.err, r.product = nil, shop.Product{Stock: shop.SoldOut, Categories: []shop.CategoryID{}}
		r.customer.Groups = []shop.GroupID{}
	}
	return r
}

// belongsTo returns the product's categories or the customer's groups, or nil if the store did not say.
func (r reading) belongsTo() []string {
	if r.Kind == customer {
		return idsOf[string](r.customer.Groups)
	}
	return idsOf[string](r.product.Categories)
}

func (r reading) freshUntil() time.Time {
	if r.err != nil && !errors.Is(r.err, shop.ErrNoScope) {
		return r.at.Add(failureFreshFor)
	}
	return r.at.Add(shop.ProductFreshFor)
}

func (c *Catalog) fetch(ctx context.Context, engine Engine, l lane, j job) error {
	r := c.read(ctx, l.Store, subject{l.Kind, j.ID}, l.Purpose)
	if throttled, ok := errors.AsType[*shop.ThrottledError](r.err); ok {
		return c.putOff(ctx, l, j.ID, throttled.Wait)
	}
	if r.err != nil && !errors.Is(r.err, shop.ErrNoScope) {
		c.config.Logger.Warn("cannot fetch details", "store", l.Store, "kind", l.Kind, "error", r.err)
	}
	return db.Tx(ctx, c.config.Pool, func(tx pgx.Tx) error {
		if r.customer.Notifications != shop.Unstated {
			// Events are dated in whole seconds, and one from this second must not look older.
			seen := shop.CustomerSeen{
				At: r.at.Truncate(time.Second), Person: shop.Person{Customer: shop.CustomerID(j.ID)}, Notifications: r.customer.Notifications,
			}
			if err := engine.Apply(ctx, tx, l.Store, []inbox.Event{{Kind: "customer.read", Data: seen}}); err != nil {
				return err
			}
		}
		if r.Kind == list && r.err == nil {
			if err := saveList(ctx, tx, l.Store, r); err != nil {
				return err
			}
		}
		if err := c.save(ctx, tx, l.Store, r, j.Events); err != nil {
			return err
		}
		return c.alertIfUnreadable(ctx, tx, l, r)
	})
}

// putOff postpones a throttled read. It also sleeps briefly, since the lane's other reads would otherwise be claimed
// at once and meet the same limit.
func (c *Catalog) putOff(ctx context.Context, l lane, id string, wait time.Duration) error {
	defer queue.Sleep(ctx, min(wait, fetchesPerLane*c.config.Poll))
	_, err := c.config.Pool.Exec(ctx, `UPDATE details SET due_at = $4, lease_until = NULL WHERE store_id = $1 AND kind = $2 AND id = $3`,
		l.Store, l.Kind, id, c.config.Now().Add(wait))
	return err
}
