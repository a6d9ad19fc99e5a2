package links

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Pair is the two links of one message, with what their pages need to know about it.
type Pair struct {
	Cart                 shop.CartID
	Attempt              int // of the reminder; zero for an answer in a conversation
	CartToken, StopToken Token
	Channel              shop.Channel
	Language             shop.Language
	To                   shop.Address
	UTM                  policy.UTM
}

// Table stores the links of messages.
type Table struct {
	Hasher shop.Hasher
	Sealer shop.Sealer
}

// Save stores the links of some messages. The origin is the URL that the links begin with.
func (t Table) Save(ctx context.Context, tx pgx.Tx, store shop.StoreID, origin string, pairs []Pair) error {
	parsed, err := url.Parse(origin)
	if err != nil {
		return fmt.Errorf("store links: %w", err)
	}
	columns := db.Columns[Pair]{
		db.TextColumn("host", func(Pair) string { return strings.ToLower(parsed.Host) }),
		db.TextColumn("cart_id", func(p Pair) shop.CartID { return p.Cart }),
		db.ColumnOf("attempt", "int", func(p Pair) int { return p.Attempt }),
		db.TextColumn("cart_token", func(p Pair) string { return p.CartToken.stored(t.Hasher) }),
		db.TextColumn("stop_token", func(p Pair) string { return p.StopToken.stored(t.Hasher) }),
		db.TextColumn("channel", func(p Pair) shop.Channel { return p.Channel }),
		db.TextColumn("language", func(p Pair) shop.Language { return p.Language }),
		db.ColumnOf("sealed_address", "bytea", func(p Pair) []byte { return t.Sealer.Seal(store, []byte(p.To)) }),
		db.ColumnOf("utm", "json", func(p Pair) policy.UTM { return p.UTM }),
	}
	if _, err := tx.Exec(ctx, columns.Insert("links"), columns.StoreArgs(pairs, store)...); err != nil {
		return fmt.Errorf("store links: %w", err)
	}
	return nil
}

// Addressee returns the address that a message was sent to. It reads it from the message's links, which are kept for
// longer than its text.
func (t Table) Addressee(ctx context.Context, tx pgx.Tx, store shop.StoreID, cart shop.CartID, attempt int) (shop.Address, error) {
	sealed, err := db.Collect(ctx, tx, pgx.RowTo[[]byte],
		`SELECT sealed_address FROM links WHERE store_id = $1 AND cart_id = $2 AND attempt = $3`, store, cart, attempt)
	if err != nil || len(sealed) == 0 {
		return "", err
	}
	address, err := t.Sealer.Open(store, sealed[0])
	return shop.Address(address), err
}

// LastLanguage returns the language of a cart's latest reminder, or "" if it has had none.
func LastLanguage(ctx context.Context, q db.Querier, store shop.StoreID, cart shop.CartID) (shop.Language, error) {
	return db.One(ctx, q, pgx.RowTo[shop.Language], `
		SELECT coalesce((SELECT language FROM links WHERE store_id = $1 AND cart_id = $2 ORDER BY attempt DESC LIMIT 1), '')`, store, cart)
}
