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
	if err != nil || allowed == 0 {
		return nil, err
	}
	return db.Claim(ctx, c.config.Pool, pgx.RowToStructByPos[job], `
		UPDATE details SET lease_until = clock_timestamp() + $6::interval
		WHERE `+db.Unleased("details", "store_id = $1 AND kind = $2 AND purpose = $3 AND due_at <= $4", "due_at", "$5")+`
		RETURNING id, events`, l.Store, l.Kind, l.Purpose, c.config.Now(), min(limit, allowed), c.config.Lease)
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
		r.err, r.product, r.customer = nil, shop.Product{Stock: shop.SoldOut, Categories: []shop.CategoryID{}}, shop.Customer{Groups: []shop.GroupID{}}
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

// save records a reading, and ends its job. If an event has overtaken the read, the subject is read again.
func (c *Catalog) save(ctx context.Context, tx pgx.Tx, store shop.StoreID, r reading, eventsBefore int) error {
	was, err := lockState(ctx, tx, store, r.subject)
	if errors.Is(err, shop.ErrNotFound) { // its customer has been erased meanwhile
		return nil
	} else if err != nil {
		return err
	}
	now, overtaken := was, was.Events != eventsBefore
	if now.InDoubt = r.err != nil || overtaken; r.Kind == Product && r.err == nil {
		now.History = was.History.With(r.at, r.product)
	}
	var readAt, dueAt time.Time
	if r.err == nil {
		readAt = r.at
	}
	freshUntil, watched := r.freshUntil(), was.WatchedUntil != nil && was.WatchedUntil.After(r.at)
	switch {
	case overtaken:
		freshUntil, dueAt = r.at, r.at
	case watched:
		dueAt = r.at.Add(pollEvery)
	}
	_, err = tx.Exec(ctx, `
		UPDATE details SET name = coalesce($4, name), language = coalesce($6, language), belongs_to = coalesce($7, belongs_to),
			image_url = CASE WHEN $9::timestamptz IS NULL THEN image_url ELSE $5 END,
			history = $8, read_at = coalesce($9, read_at), in_doubt = $10, asked = true, fresh_until = $11, due_at = $12,
			purpose = CASE WHEN $13 THEN purpose ELSE $14 END, lease_until = NULL
		WHERE store_id = $1 AND kind = $2 AND id = $3`,
		store, r.Kind, r.ID, db.Text(r.product.Name), r.product.ImageURL, db.Text(r.customer.Language), r.belongsTo(),
		now.History, db.Time(readAt), now.InDoubt, freshUntil, db.Time(dueAt), overtaken, shop.ForEnrichment)
	if err != nil || !watched || !now.isNewsAfter(was) {
		return err
	}
	return c.config.Inbox.Put(ctx, tx, store, shop.WatchedProductChanged{Product: shop.ProductID(r.ID)})
}

// state is the part of a subject's row that a read or an event builds on.
type state struct {
	History      shop.ProductHistory
	InDoubt      bool
	Events       int
	WatchedUntil *time.Time
}

func lockState(ctx context.Context, tx pgx.Tx, store shop.StoreID, s subject) (state, error) {
	return db.One(ctx, tx, pgx.RowToStructByPos[state], `
		SELECT history, in_doubt, events, watched_until FROM details WHERE store_id = $1 AND kind = $2 AND id = $3 FOR UPDATE`,
		store, s.Kind, s.ID)
}

// isNewsAfter reports whether a waiting cart might be planned otherwise now. That includes a read that ends a doubt or a
// long silence, since a cart is not told of a change in a product that cannot be shown.
func (s state) isNewsAfter(was state) bool {
	latest, before := s.History.Latest(), was.History.Latest()
	return !s.InDoubt && (was.InDoubt || latest.Stock != before.Stock || !latest.Price.Equal(before.Price) ||
		latest.Until.Sub(before.Until) > shop.ProductShownFor)
}

// putOff postpones a throttled read. It also sleeps briefly, since the lane's other reads would otherwise be claimed
// at once and meet the same limit.
func (c *Catalog) putOff(ctx context.Context, l lane, id string, wait time.Duration) error {
	defer queue.Sleep(ctx, min(wait, fetchesPerLane*c.config.Poll))
	_, err := c.config.Pool.Exec(ctx, `UPDATE details SET due_at = $4, lease_until = NULL WHERE store_id = $1 AND kind = $2 AND id = $3`,
		l.Store, l.Kind, id, c.config.Now().Add(wait))
	return err
}
