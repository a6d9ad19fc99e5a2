// Package cartview reads what the workflow has recorded: lists of carts, one cart's whole record, and a store's totals.
// It takes no locks and writes nothing, and what it returns holds no name or address unless a method says so.
package cartview

import (
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// Views reads carts.
type Views struct {
	Pool   *pgxpool.Pool
	Outbox *outbox.Outbox
	Hasher shop.Hasher
	Sealer shop.Sealer
	Now    func() time.Time
}
