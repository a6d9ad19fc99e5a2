// Package conversation keeps what shoppers write back to their reminders, other than requests to stop.
package conversation

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// A store may use one number for all of its chats, so only messages within these limits count as replies to a reminder.
const (
	replyWindow    = 7 * 24 * time.Hour
	repliesPerCart = 50
)

// Replies stores and reads shoppers' replies.
type Replies struct {
	Pool   *pgxpool.Pool
	Sealer shop.Sealer
	Now    func() time.Time
}

// Reply is what a shopper wrote back, other than a stop.
type Reply struct {
	Attempt int // of the message that it answers
	At      time.Time
	Text    string
}

// A reply belongs to the message that it quotes, or else to the latest one to its sender.
const keepReplySQL = `
	INSERT INTO replies (store_id, cart_id, attempt, at, sealed_text)
	SELECT $1, cart_id, attempt, $7, $8 FROM (
		SELECT $2::text AS cart_id, $3::int AS attempt WHERE $2 <> ''
		UNION ALL (
			SELECT o.cart_id, o.attempt FROM cart_people p JOIN outbox o USING (store_id, cart_id)
			WHERE $2 = '' AND p.store_id = $1 AND p.identifier = ANY($4) AND o.channel = $5 AND o.permitted_at > $6
				AND o.status IN ('sending', 'sent', 'delivered', 'unknown')
			ORDER BY o.permitted_at DESC LIMIT 1)
	) answered
	WHERE (SELECT count(*) FROM replies WHERE store_id = $1 AND cart_id = answered.cart_id) < $9`

// Keep stores the replies that answer a reminder, and drops the others. It changes no cart, and so locks none.
func (r Replies) Keep(ctx context.Context, tx pgx.Tx, store shop.StoreID, replies []workflow.IncomingReply) error {
	var writes pgx.Batch
	now := r.Now()
	for _, reply := range replies {
		writes.Queue(keepReplySQL, store, reply.Quoted.Cart, reply.Quoted.Attempt, sliceutil.Strings(reply.From), reply.Channel,
			now.Add(-replyWindow), now, r.Sealer.Seal(store, []byte(reply.Text)), repliesPerCart)
	}
	if err := tx.SendBatch(ctx, &writes).Close(); err != nil {
		return fmt.Errorf("keep replies: %w", err)
	}
	return nil
}

// To returns what a cart's shopper wrote back, oldest first. Unlike the cart's
// record, it may hold a name or an address.
func (r Replies) To(ctx context.Context, store shop.StoreID, id shop.CartID) ([]Reply, error) {
	return db.Collect(ctx, r.Pool, func(row pgx.CollectableRow) (reply Reply, err error) {
		var text []byte
		if err = row.Scan(&reply.Attempt, db.ScanTime(&reply.At), &text); err == nil {
			text, err = r.Sealer.Open(store, text)
		}
		reply.Text = string(text)
		return reply, err
	}, `SELECT attempt, at, sealed_text FROM replies WHERE store_id = $1 AND cart_id = $2 ORDER BY id`, store, id)
}

// EraseCarts adds to a batch the statements that delete the replies about some carts.
func EraseCarts(writes *pgx.Batch, store shop.StoreID, carts []shop.CartID) {
	db.QueueDeletes(writes, store, "cart_id", carts, "replies")
}

// Purge deletes all of a store's replies.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "replies") }
