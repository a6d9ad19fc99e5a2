package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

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
