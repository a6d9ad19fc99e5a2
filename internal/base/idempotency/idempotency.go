// Package idempotency remembers the replies to requests that have an Idempotency-Key header,
// so that a repeated request gets the same reply and has no further effect.
package idempotency

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Lifetime is how long a key and its reply are kept.
const Lifetime = 24 * time.Hour

// Keys is the record of keys.
type Keys struct {
	Pool   *pgxpool.Pool
	Hasher shop.Hasher
	Sealer shop.Sealer
	Now    func() time.Time
}

// Key is an idempotency key, with the store and the caller that it belongs to.
type Key struct {
	Store shop.StoreID
	Actor string
	Text  string
}

// Reply is what a request was answered with. It may hold a secret.
type Reply struct {
	Request     []byte `json:"request"` // a digest of what was asked
	Status      int    `json:"status"`
	ContentType string `json:"content_type"`
	Body        []byte `json:"body"`
}

func (k Keys) hash(key Key) shop.Identifier {
	return k.Hasher.Hash(key.Store, "idempotency:"+key.Actor+":"+key.Text)
}

// Claim takes a key before its request is carried out, and reports whether it was
// free. If not, it returns the first request's reply, or nil if that has none:
// it is still running, ended without saying whether it took effect, or was erased.
func (k Keys) Claim(ctx context.Context, key Key) (free bool, first *Reply, err error) {
	var sealed []byte
	err = db.Tx(ctx, k.Pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			INSERT INTO idempotency_keys AS k (store_id, key, claimed_at) VALUES ($1, $2, $3)
			ON CONFLICT (store_id, key) DO UPDATE SET claimed_at = $3, sealed_reply = NULL WHERE k.claimed_at < $4`,
			key.Store, k.hash(key), k.Now(), k.Now().Add(-Lifetime))
		if free = tag.RowsAffected() == 1; err != nil || free {
			return err
		}
		const replySQL = `SELECT sealed_reply FROM idempotency_keys WHERE store_id = $1 AND key = $2`
		return tx.QueryRow(ctx, replySQL, key.Store, k.hash(key)).Scan(&sealed)
	})
	if err != nil || free || sealed == nil {
		return free, nil, err
	}
	plain, err := k.Sealer.Open(key.Store, sealed)
	if err != nil {
		return false, nil, fmt.Errorf("open a remembered reply: %w", err)
	}
	err = json.Unmarshal(plain, &first)
	return false, first, err
}

// Remember keeps the reply to a claimed key's request.
func (k Keys) Remember(ctx context.Context, key Key, reply Reply) error {
	plain, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	_, err = k.Pool.Exec(ctx, `UPDATE idempotency_keys SET sealed_reply = $3 WHERE store_id = $1 AND key = $2`,
		key.Store, k.hash(key), k.Sealer.Seal(key.Store, plain))
	return err
}

// Release frees a claimed key whose request certainly changed nothing.
func (k Keys) Release(ctx context.Context, key Key) error {
	_, err := k.Pool.Exec(ctx, `DELETE FROM idempotency_keys WHERE store_id = $1 AND key = $2`, key.Store, k.hash(key))
	return err
}

// Prune forgets some of the keys that have expired, and reports whether more may be left.
func (k Keys) Prune(ctx context.Context) (more bool, err error) {
	return db.Prune(ctx, k.Pool, "idempotency_keys", "claimed_at < $1", k.Now().Add(-Lifetime))
}

// Erase clears all of a store's remembered replies, since there is no record of which ones
// mention the shopper. Their keys stay claimed, so a repeated request still has no effect.
func Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, _ shop.ErasedShopper) error {
	_, err := tx.Exec(ctx, `UPDATE idempotency_keys SET sealed_reply = NULL WHERE store_id = $1 AND sealed_reply IS NOT NULL`, store)
	return err
}

// Purge deletes all of a store's keys.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "idempotency_keys") }
