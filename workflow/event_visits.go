package workflow

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// ProveSent settles a message in doubt as sent, because one of its own links was visited. If an operator has ordered the
// step sent again and the repeat still waits, that is cancelled.
//
// The message is as the caller read it. Nothing changes if it has been settled since, or tried anew under another
// reference, and so with other links.
func (e *Engine) ProveSent(ctx context.Context, store shop.StoreID, visited *outbox.Message) error {
	return e.transact(ctx, store, scope{carts: []shop.CartID{visited.Cart}, claimed: true}, func(_ pgx.Tx, u *unit) error {
		c := u.carts[visited.Cart]
		m := c.message(visited.Attempt)
		if m == nil || m.Reference != visited.Reference || m.Status != outbox.Unknown && m.Status != outbox.Sending {
			return nil
		}
		u.cause = byVisit
		u.changeMessage(c, m, nil, func() { m.MarkSent(string(linkVisited), u.now) })
		u.advance(c)
		return nil
	})
}

// NoteClick has a cart planned again soon, since a step may go by whether its last reminder was clicked.
func (e *Engine) NoteClick(ctx context.Context, store shop.StoreID, cart shop.CartID) error {
	_, err := e.config.Pool.Exec(ctx,
		`UPDATE carts SET wake_at = least(wake_at, $3) WHERE store_id = $1 AND id = $2 AND (wake_at IS NOT NULL OR reason = $4)`,
		store, cart, e.config.Now(), policy.AwaitsChange)
	return err
}
