package report

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/workflow/shop"
)

// reminder is a message that passed the gate, to be sent or withheld.
type reminder struct {
	source
	cart    shop.CartID
	person  shop.Identifier // empty in shadow
	status  outbox.Status
	reason  policy.Reason
	at      time.Time
	readAt  time.Time // of the cart, last before it
	clicked bool
	cost    Amount
}

func (m reminder) sent() bool { return m.status == outbox.Sent || m.status == outbox.Delivered }

// billed takes a message that may have gone out for one that did.
func (m reminder) billed() bool { return m.sent() || m.status == outbox.Unknown }

// clickedSQL is whether the shopper followed the link of the message m.
const clickedSQL = `EXISTS (
	SELECT FROM clicks WHERE store_id = $1 AND cart_id = m.cart_id AND attempt = m.attempt AND suspicion IS NULL OFFSET 0)`

const remindersSQL = `
	SELECT policy_version, step, channel, cart_id, status, reason, permitted_at,
		coalesce((SELECT person FROM entries WHERE store_id = $1 AND cart_id = m.cart_id), ''),
		(SELECT at FROM cart_reads WHERE store_id = $1 AND cart_id = m.cart_id AND at <= m.permitted_at ORDER BY number DESC LIMIT 1),
		` + clickedSQL + `, CASE WHEN channel = 'sms' AND $4 THEN sealed_content END
	FROM outbox m WHERE store_id = $1 AND permitted_at >= $2 AND permitted_at < $3
	ORDER BY permitted_at`

// reminders visits the messages that passed the gate from one time until another, oldest first.
func (v *view) reminders(from, until time.Time, visit func(reminder) error) error {
	var (
		m      reminder
		sealed []byte
	)
	err := v.each(remindersSQL, []any{from, until, v.prices.SMS != ""}, []any{
		&m.version, &m.step, &m.channel, &m.cart, &m.status, &m.reason, db.ScanTime(&m.at), &m.person, db.ScanTime(&m.readAt), &m.clicked, &sealed,
	}, func() error {
		content, err := v.open(sealed)
		if err != nil {
			return err
		}
		m.cost = v.prices.cost(m.channel, parts(m.channel, content))
		return visit(m)
	})
	if err != nil {
		return fmt.Errorf("read messages: %w", err)
	}
	return nil
}

// open returns a message as it was rendered, and a blank one for no content.
func (v *view) open(sealed []byte) (content providers.Message, err error) {
	if sealed == nil {
		return content, nil
	}
	plain, err := v.Sealer.Open(v.store.ID, sealed)
	if err == nil {
		err = json.Unmarshal(plain, &content)
	}
	return content, err
}

// parts is how many times a message is billed.
func parts(channel shop.Channel, content providers.Message) int {
	if channel != shop.SMS {
		return 1
	}
	return max(1, message.Segments(content.Text).Segments)
}
