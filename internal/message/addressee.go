package message

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Addressee returns the address that a message was sent to. It reads it from the message's links, which are kept for
// longer than its text.
func (c Composer) Addressee(ctx context.Context, tx pgx.Tx, store shop.StoreID, cart shop.CartID, attempt int) (shop.Address, error) {
	sealed, err := db.Collect(ctx, tx, pgx.RowTo[[]byte],
		`SELECT sealed_address FROM links WHERE store_id = $1 AND cart_id = $2 AND attempt = $3`, store, cart, attempt)
	if err != nil || len(sealed) == 0 {
		return "", err
	}
	address, err := c.Sealer.Open(store, sealed[0])
	return shop.Address(address), err
}
