package report

import (
	"fmt"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// reminder is a message that passed the gate, to be sent or withheld.
type reminder struct {
	messageOrigin
	cart    shop.CartID
	person  shop.Identifier
	status  outbox.Status
	reason  policy.Reason
	at      time.Time
	readAt  time.Time // of the cart, last before it
	opened  bool      // the shopper read it
	clicked bool
	cost    Amount
}

func (m reminder) sent() bool { return m.status == outbox.Sent || m.status == outbox.Delivered }

// billed reports whether the message is counted as a cost, which it is even if it only may have gone out.
func (m reminder) billed() bool { return m.sent() || m.status == outbox.Unknown }

// clickedSQL is whether the shopper followed the link of the message m.
const clickedSQL = `EXISTS (
	SELECT FROM clicks WHERE store_id = $1 AND cart_id = m.cart_id AND attempt = m.attempt AND suspicion IS NULL OFFSET 0)`

// partsSQL is how many times the message m is billed.
const partsSQL = `coalesce(m.segments, 1)`

// remindersSQL falls back on the table arms for a cart's person, because a cart in shadow has no row in entries.
const remindersSQL = `
	SELECT policy_version, step, channel, cart_id, status, reason, permitted_at,
		coalesce(
			(SELECT person FROM entries WHERE store_id = $1 AND cart_id = m.cart_id),
			(SELECT (` + personSQL + `) FROM (SELECT identifiers AS names FROM carts WHERE store_id = $1 AND id = m.cart_id) p), ''),
		(SELECT at FROM cart_reads WHERE store_id = $1 AND cart_id = m.cart_id AND at <= m.permitted_at ORDER BY number DESC LIMIT 1),
		read_at IS NOT NULL, ` + clickedSQL + `, ` + partsSQL + `
	FROM outbox m WHERE store_id = $1 AND permitted_at >= $2 AND permitted_at < $3 AND kind(cart_id) = 'cart'
	ORDER BY permitted_at`

// reminders visits the messages that passed the gate from one time until another, oldest first.
func (v *storeView) reminders(from, until time.Time, visit func(reminder) error) error {
	var (
		m     reminder
		parts int
	)
	err := v.each(remindersSQL, []any{from, until}, []any{
		&m.version, &m.step, &m.channel, &m.cart, &m.status, &m.reason, db.ScanTime(&m.at), &m.person, db.ScanTime(&m.readAt),
		&m.opened, &m.clicked, &parts,
	}, func() error {
		m.cost = v.prices.cost(m.channel, parts)
		return visit(m)
	})
	if err != nil {
		return fmt.Errorf("read messages: %w", err)
	}
	return nil
}
