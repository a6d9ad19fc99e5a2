package workflow

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// watcherPages handles the news of products that carts wait on. Like recheckPage, it plans a limited number of carts
// again, and queues an event for the rest.
func (e *Engine) watcherPages(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) (handlers []eventHandler, _ error) {
	room := cartsPerUnit
	for _, event := range events {
		news, ok := event.Data.(shop.WatchedProductChanged)
		if !ok {
			continue
		}
		page, err := db.Collect(ctx, tx, pgx.RowTo[shop.CartID], `
			SELECT id FROM carts WHERE store_id = $1 AND id > $2 AND watched IS NOT NULL AND $3 = ANY(string_to_array(watched, ' '))
			ORDER BY id LIMIT $4`, store, news.After, news.Product, room)
		if err != nil {
			return nil, fmt.Errorf("page through the carts that wait on a product: %w", err)
		}
		if len(page) > 0 {
			news.After = page[len(page)-1]
			handlers = append(handlers, eventHandler{scope: scope{carts: page}, cause: causeOf(event), apply: func(u *unit) {
				for _, id := range page {
					u.advance(u.carts[id])
				}
			}})
		}
		if room -= len(page); room == 0 {
			if err := e.config.Inbox.Put(ctx, tx, store, news); err != nil {
				return nil, err
			}
		}
	}
	return handlers, nil
}
