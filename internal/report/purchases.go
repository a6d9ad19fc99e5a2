package report

import (
	"fmt"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Purchases are worked out from the present state of orders and carts, and never from what
// the engine did with each event. So repeated or reordered events cannot change them.

// purchaseSpanSQL is the time in which an order by the same person may be the purchase of the cart c. If
// the store has said that the cart was bought, the span is short, with a margin for clocks that differ.
const purchaseSpanSQL = `CASE c.reason
	WHEN 'purchased' THEN tstzrange(
		least(c.last_activity, coalesce(c.bought_at, c.changed_at)) - interval '1 hour',
		coalesce(c.bought_at, c.changed_at) + interval '24 hours')
	ELSE tstzrange(
		least(coalesce(c.last_activity, c.heard_at), c.bought_at),
		coalesce(c.last_activity, c.heard_at) + interval '720 hours') END`

// candidateOrdersSQL lists the orders that could be the purchase of the cart c.
const candidateOrdersSQL = `
	SELECT FROM unnest(c.identifiers || ('cart:' || c.id)) name, LATERAL (
		SELECT order_id, (SELECT placed_at FROM orders WHERE store_id = $1 AND id = order_id)
		FROM order_people WHERE store_id = $1 AND identifier = name OFFSET 0) candidate
	WHERE (name = 'cart:' || c.id OR candidate.placed_at <@ ` + purchaseSpanSQL + `)`

// ordersSQL lists the orders that meet the condition %s, each with its cart. That is the cart that the order names.
// Failing that, it is the person's latest cart that is neither named by another order nor matched by an earlier one.
const ordersSQL = `
	SELECT o.id, o.number, o.placed_at AS at, o.status, o.payment_method, o.standing, o.total, o.currency,
		o.discount, o.coupon_codes, matched.id AS cart_id, matched.named, people.names, NULL::bytea AS snapshot
	FROM orders o
	CROSS JOIN LATERAL (SELECT ARRAY(SELECT identifier FROM order_people WHERE store_id = $1 AND order_id = o.id) AS names OFFSET 0) people
	LEFT JOIN LATERAL (
		SELECT c.id, link.named FROM (
			SELECT DISTINCT found.* FROM unnest(people.names) wanted, LATERAL (
				SELECT substr(wanted, length('cart:') + 1) AS cart_id, true AS named WHERE starts_with(wanted, 'cart:')
				UNION ALL
				SELECT cart_id, false FROM cart_people WHERE store_id = $1 AND identifier = wanted OFFSET 0) found) link,
			LATERAL (SELECT * FROM carts WHERE store_id = $1 AND id = link.cart_id OFFSET 0) c
		WHERE link.named OR kind(c.id) = 'cart' AND o.placed_at <@ ` + purchaseSpanSQL + ` AND NOT EXISTS (` + candidateOrdersSQL + `
			AND (name = 'cart:' || c.id OR (candidate.placed_at, candidate.order_id) < (o.placed_at, o.id)) OFFSET 0)
		ORDER BY link.named DESC, c.reason = 'purchased' DESC, c.last_activity DESC, c.id DESC LIMIT 1) matched ON true
	WHERE o.store_id = $1 AND %s`

// orderlessSQL lists the carts that meet the condition %s and that the store says were bought, but whose
// order Awda has not seen. The total is the one in the store's event, or else that of the cart's latest read.
const orderlessSQL = `
	SELECT '' AS id, '' AS number, coalesce(c.bought_at, c.changed_at) AS at, '' AS status, '' AS payment_method,
		'payment_not_shown' AS standing, said.total::numeric AS total, said.currency, 0 AS discount, NULL::json AS coupon_codes,
		c.id AS cart_id, true AS named, c.identifiers AS names, CASE WHEN said.total IS NULL THEN ` + lastReadSQL + ` END AS snapshot
	FROM carts c LEFT JOIN LATERAL (SELECT * FROM cart_conversions WHERE store_id = $1 AND cart_id = c.id LIMIT 1) said ON true
	WHERE c.store_id = $1 AND c.reason = 'purchased' AND c.reason <> '' AND c.last_activity IS NOT NULL AND %s
		AND NOT EXISTS (` + candidateOrdersSQL + ` OFFSET 0)`

// creditSQL finds two reminders for each of the purchases %s, among those of its cart within the window $4 before it: the
// last one sent, and the last one whose link was followed before the purchase.
const creditSQL = `
	SELECT p.id, coalesce(p.number, ''), p.at, coalesce(p.status, ''), coalesce(p.payment_method, ''), p.standing,
		coalesce(p.total, 0)::text, coalesce(p.currency, ''), coalesce(p.discount, 0)::text,
		coalesce(used.code, ''), coalesce(used.kind, ''), coalesce(used.percent, 0), coalesce(used.amount, ''),
		coalesce(p.cart_id, ''), coalesce(p.named, false),
		coalesce(
			(SELECT person FROM entries WHERE store_id = $1 AND cart_id = p.cart_id),
			(` + personSQL + `), ''),
		coalesce(m.policy_version, 0), coalesce(m.step, 0), coalesce(m.channel, ''),
		coalesce(clicked.policy_version, 0), coalesce(clicked.step, 0), coalesce(clicked.channel, ''), p.snapshot
	FROM (%s) p
	LEFT JOIN LATERAL (` + creditableSQL + ` ORDER BY permitted_at DESC LIMIT 1) m ON true
	LEFT JOIN LATERAL (
		SELECT sent.* FROM (SELECT attempt, at FROM clicks WHERE store_id = $1 AND cart_id = p.cart_id AND suspicion IS NULL OFFSET 0) click
		JOIN (` + creditableSQL + `) sent USING (attempt)
		WHERE date_trunc('second', click.at) <= p.at ORDER BY click.at DESC LIMIT 1) clicked ON true
	LEFT JOIN LATERAL (
		SELECT upper(typed) AS code, kind, percent, amount FROM json_array_elements_text(p.coupon_codes) typed
		LEFT JOIN LATERAL (
			SELECT * FROM coupons WHERE store_id = $1 AND cart_id = p.cart_id AND code = upper(typed) AND kind <> 'own_code' OFFSET 0) ours ON true
		WHERE typed <> '' ORDER BY kind IS NULL, 1 LIMIT 1) used ON true`

// creditableSQL lists the reminders that the purchase p may be credited to.
const creditableSQL = `
	SELECT * FROM (
		SELECT policy_version, step, channel, attempt, status, stale, permitted_at FROM outbox
		WHERE store_id = $1 AND cart_id = p.cart_id OFFSET 0) message
	WHERE status IN ('sent', 'delivered') AND NOT stale AND permitted_at BETWEEN p.at - $4::interval AND p.at`

// personSQL finds the identifier under which a person was first drawn into an arm, given all their identifiers in p.names.
const personSQL = `
	SELECT person FROM unnest(p.names) wanted, LATERAL (
		SELECT person, assigned_at FROM arms WHERE store_id = $1 AND identifier = wanted OFFSET 0) drawn
	ORDER BY assigned_at LIMIT 1`

const (
	placedWithin = `o.placed_at >= $2 AND o.placed_at < $3`
	boughtWithin = `coalesce(c.bought_at, c.changed_at) >= $2 AND coalesce(c.bought_at, c.changed_at) < $3`
)

var purchasesSQL = fmt.Sprintf(creditSQL, fmt.Sprintf(ordersSQL, placedWithin)+` UNION ALL `+fmt.Sprintf(orderlessSQL, boughtWithin))

// purchase is an order, or a bought cart whose order is not known.
type purchase struct {
	order    shop.Order // without its person and money; only its time if it is not known
	standing shop.Standing
	total    Amount
	discount Amount // what its coupons took off
	coupon   Coupon // Awda's if it used one, and otherwise its first

	cart   shop.CartID
	named  bool            // the cart was matched by its id, and not by its person
	person shop.Identifier // empty for someone who was never drawn into an arm

	credit      messageOrigin // zero if it is unaided
	clickCredit messageOrigin // the credit if a click is required

	// An order is never counted for both a cart and a payment. These say that the figures of unpaid orders have it.
	remindedToPay bool
	inPaymentLift bool
}

// messageOrigin is the policy version, step and channel that a message comes from.
type messageOrigin struct {
	version, step int
	channel       shop.Channel
}

func (p purchase) attributed() bool { return p.credit != messageOrigin{} }

// under returns the purchase with the credit that a rule gives.
func (p purchase) under(rule Attribution) purchase {
	if rule == AfterClick {
		p.credit = p.clickCredit
	}
	return p
}

// purchases visits the purchases from one time until another, in no order. It leaves out the orders that had a reminder to pay.
func (v *storeView) purchases(from, until time.Time, window time.Duration, visit func(purchase)) error {
	return v.eachPurchase(purchasesSQL, from, []any{until, window}, func(p purchase) {
		if !p.remindedToPay {
			visit(p)
		}
	})
}

// eachPurchase runs a query whose $2 is the time of its earliest purchase.
func (v *storeView) eachPurchase(sql string, from time.Time, args []any, visit func(purchase)) error {
	payments, err := v.paymentClaims(from)
	if err != nil {
		return err
	}
	var (
		p    purchase
		seen *workflow.Snapshot // if only a read gives the total
	)
	err = v.each(sql, append([]any{from}, args...), []any{
		&p.order.ID, &p.order.Number, db.ScanTime(&p.order.PlacedAt), &p.order.Status, &p.order.PaymentMethod, &p.standing,
		&p.total.Amount, &p.total.Currency, &p.discount.Amount, &p.coupon.Code, &p.coupon.Kind, &p.coupon.Percent, &p.coupon.Amount,
		&p.cart, &p.named, &p.person, &p.credit.version, &p.credit.step, &p.credit.channel,
		&p.clickCredit.version, &p.clickCredit.step, &p.clickCredit.channel, &seen,
	}, func() (err error) {
		if seen != nil {
			if p.total, err = amountOf(seen.Cart.Total); err != nil {
				return err
			}
		}
		switch p.discount.Currency = p.total.Currency; {
		case p.coupon.Kind != "":
			p.coupon.Source, p.coupon.Code = AwdasCoupon, ""
		case p.coupon.Code != "":
			p.coupon.Source = OtherCoupon
		default:
			p.coupon.Source = NoCoupon
		}
		if p.remindedToPay, p.inPaymentLift = payments.reminded[p.order.ID], payments.inLift[p.order.ID]; p.remindedToPay {
			p.credit, p.clickCredit = messageOrigin{}, messageOrigin{}
		}
		visit(p)
		return nil
	})
	if err != nil {
		return fmt.Errorf("read purchases: %w", err)
	}
	return nil
}
