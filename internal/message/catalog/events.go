package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/shop"
)

// Apply makes what was read of a product stale as soon as an event says that it changed.
func (c *Catalog) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	for _, event := range events {
		var err error
		switch event := event.Data.(type) {
		case shop.ProductChanged:
			err = c.productChanged(ctx, tx, store, event)
		case shop.Authorized:
			err = c.retryFailures(ctx, tx, store)
		case shop.StoreChanged: // the policy may no longer go by what cannot be read; if it does, the next read says so again
			if event.What == "policy.changed" && event.After == "" {
				err = c.resolveAlerts(ctx, tx, store)
			}
		}
		if err != nil {
			return fmt.Errorf("apply an event to the catalog: %w", err)
		}
	}
	return nil
}

func (c *Catalog) productChanged(ctx context.Context, tx pgx.Tx, store shop.StoreID, event shop.ProductChanged) error {
	s, err := lockState(ctx, tx, store, subject{Product, string(event.Product)})
	if errors.Is(err, shop.ErrNotFound) { // no cart has wanted it
		return nil
	} else if err != nil {
		return err
	}
	now, latest := c.config.Now(), s.History.Latest()
	// The event's word counts until the next read, for which there may be no quota. It is dated in whole seconds.
	if event.SoldOut && !event.At.Before(latest.Until.Truncate(time.Second)) {
		s.History = s.History.With(now, shop.Product{Stock: shop.SoldOut, Price: latest.Price})
	}
	// A product that was sold out is read at once, or a new cart would be stopped by what may no longer be true.
	readNow := latest.Stock == shop.SoldOut || s.WatchedUntil != nil && s.WatchedUntil.After(now)
	_, err = tx.Exec(ctx, `
		UPDATE details SET history = $4, in_doubt = true, events = events + 1, fresh_until = least(fresh_until, $5),
			due_at = CASE WHEN $6 THEN least(due_at, $5) ELSE due_at END
		WHERE store_id = $1 AND kind = $2 AND id = $3`, store, Product, event.Product, s.History, now, readNow)
	return err
}

// retryFailures lets the failed reads be made again at once, since new tokens may bring the scope that they lacked.
func (c *Catalog) retryFailures(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	_, err := tx.Exec(ctx, `UPDATE details SET fresh_until = $2 WHERE store_id = $1 AND in_doubt AND fresh_until > $2`, store, c.config.Now())
	return err
}
