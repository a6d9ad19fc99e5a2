package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/report/backtest"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// UnpaidFigures follows the unpaid orders that were first heard of in the period.
type UnpaidFigures struct {
	Orders   Tally `json:"orders"`
	Reminded int   `json:"reminded" doc:"Orders that had a reminder to pay."`
	Clicked  int   `json:"clicked" doc:"Orders whose payment link was followed."`

	// Each order is in one of these four.
	Recovered   Tally `json:"recovered" doc:"Revenue within the window after a reminder. Some would have come anyway: see unpaid_lift."`
	PaidUnaided Tally `json:"paid_unaided" doc:"The others that became revenue."`
	Cancelled   Tally `json:"cancelled" doc:"Cancelled, deleted or refunded."`
	StillUnpaid Tally `json:"still_unpaid"`

	Sent        int           `json:"sent" doc:"Messages."`
	Withheld    int           `json:"withheld" doc:"Messages."`
	Cost        Cost          `json:"cost"`
	NotReminded []ReasonTally `json:"not_reminded" nullable:"false" doc:"Commonest reason first."`
}

// unpaidOrder is an order that waited for payment, and what became of it.
type unpaidOrder struct {
	id       shop.OrderID
	number   string
	method   string
	customer shop.CustomerID
	version  int

	heardAt, placedAt time.Time
	movedOnAt         time.Time // zero while it waits
	standing          shop.Standing
	total             Amount

	state    workflow.State
	reason   policy.Reason
	obstacle policy.Reason // as an abandonedCart's

	person shop.Identifier
	draw   participant // zero if it was never drawn

	// Her next order that is revenue, if one followed soon: she may have paid by ordering again.
	reorder      shop.OrderID
	reorderTotal Amount

	messages []paymentMessage // that passed the gate
}

type paymentMessage struct {
	Status    outbox.Status
	Reason    policy.Reason
	Channel   shop.Channel
	At        time.Time
	ClickedAt time.Time // the first time
	Stale     bool
	Parts     int
	Utility   bool
}

func (m paymentMessage) sent() bool   { return reminder{status: m.Status}.sent() }
func (m paymentMessage) billed() bool { return reminder{status: m.Status}.billed() }

func (o *unpaidOrder) reminded() bool { return slices.ContainsFunc(o.messages, paymentMessage.sent) }

// recovered reports whether the order became revenue after a reminder, by a period's window and rule.
func (o *unpaidOrder) recovered(p Period) bool {
	return o.standing.Earns() && slices.ContainsFunc(o.messages, func(m paymentMessage) bool {
		// A store's own times have no fractions of a second.
		before := func(t time.Time) bool { return !t.IsZero() && !t.Truncate(time.Second).After(o.movedOnAt) }
		return m.sent() && !m.Stale && before(m.At) && o.movedOnAt.Sub(m.At) <= p.window() && (p.Attribution != AfterClick || before(m.ClickedAt))
	})
}

func (o *unpaidOrder) whyNotReminded() policy.Reason {
	c := abandonedCart{state: o.state, obstacle: o.obstacle}
	for _, m := range o.messages {
		if c.doubtful = c.doubtful || m.Status == outbox.Unknown; m.Status == outbox.Withheld {
			c.withheld = m.Reason
		}
	}
	if reason := c.whyNotReminded(); reason != backtest.BoughtFirst {
		return reason
	}
	return backtest.PaidFirst
}

// unpaidOrdersSQL lists up to $5 of the unpaid orders heard of from $2 until $3, after the one with the id $4.
const unpaidOrdersSQL = `
	SELECT o.id, coalesce(o.number, ''), coalesce(o.payment_method, ''), coalesce(o.customer_id, ''), c.policy_version,
		c.heard_at, o.placed_at, o.moved_on_at, CASE WHEN c.reason = 'not_found' THEN 'cancelled' ELSE o.standing END,
		coalesce(o.total, 0)::text, coalesce(o.currency, ''), c.state, c.reason, ` + obstacleSQL + `,
		coalesce(e.person, ''), e.at, coalesce(e.arm, c.arm, ''), coalesce(e.holdout_percent, 0),
		coalesce(again.id, ''), coalesce(again.total, 0)::text, coalesce(again.currency, ''),
		ARRAY(SELECT to_json(message) FROM (
			SELECT status, reason, channel, permitted_at AS at, stale, ` + partsSQL + ` AS parts, utility,
				(SELECT min(at) FROM clicks WHERE store_id = $1 AND cart_id = m.cart_id AND attempt = m.attempt AND suspicion IS NULL) AS clickedat
			FROM outbox m WHERE store_id = $1 AND cart_id = c.id AND permitted_at IS NOT NULL) message)
	FROM (
		SELECT * FROM carts WHERE store_id = $1 AND kind(id) = 'unpaid_order' AND heard_at >= $2 AND heard_at < $3 AND (heard_at, id) > ($2, $4)
			AND last_activity IS NOT NULL
		ORDER BY heard_at, id LIMIT $5) c
	JOIN LATERAL (SELECT * FROM orders WHERE store_id = $1 AND id = substr(c.id, length('order:') + 1) OFFSET 0) o ON true
	LEFT JOIN LATERAL (SELECT * FROM entries WHERE store_id = $1 AND cart_id = c.id OFFSET 0) e ON true
	LEFT JOIN LATERAL (
		SELECT other.* FROM unnest(c.identifiers) name, LATERAL (
			SELECT order_id FROM order_people WHERE store_id = $1 AND identifier = name OFFSET 0) p, LATERAL (
			SELECT id, placed_at, standing, total, currency FROM orders WHERE store_id = $1 AND id = p.order_id OFFSET 0) other
		WHERE o.standing NOT IN ('paid', 'payment_not_shown') AND other.standing IN ('paid', 'payment_not_shown')
			AND other.placed_at BETWEEN o.placed_at AND o.placed_at + interval '48 hours'
		ORDER BY other.placed_at, other.id LIMIT 1) again ON true
	ORDER BY c.heard_at, c.id`

// unpaidPage selects some of a store's unpaid orders.
type unpaidPage struct {
	from, until time.Time
	after       shop.CartID // among those heard of at from
	limit       *int
}

// unpaidOrders visits some unpaid orders, oldest first.
func (v *storeView) unpaidOrders(page unpaidPage, visit func(*unpaidOrder)) error {
	var o unpaidOrder
	err := v.each(unpaidOrdersSQL, []any{page.from, page.until, page.after, page.limit}, []any{
		&o.id, &o.number, &o.method, &o.customer, &o.version, db.ScanTime(&o.heardAt), db.ScanTime(&o.placedAt), db.ScanTime(&o.movedOnAt),
		&o.standing, &o.total.Amount, &o.total.Currency, &o.state, &o.reason, &o.obstacle,
		&o.person, db.ScanTime(&o.draw.at), &o.draw.arm, &o.draw.holdout,
		&o.reorder, &o.reorderTotal.Amount, &o.reorderTotal.Currency, &o.messages,
	}, func() error {
		visit(&o)
		o.messages = nil // or the next row would be decoded into these
		return nil
	})
	if err != nil {
		return fmt.Errorf("read unpaid orders: %w", err)
	}
	return nil
}

func (v *storeView) unpaidFigures(p Period) (f UnpaidFigures, err error) {
	reasons := byReason{}
	err = v.unpaidOrders(unpaidPage{from: p.start, until: p.end}, func(o *unpaidOrder) {
		f.Orders.add(o.total)
		f.outcomeOf(o, p).add(o.total)
		f.Reminded += oneIf(o.reminded())
		f.Clicked += oneIf(slices.ContainsFunc(o.messages, func(m paymentMessage) bool { return !m.ClickedAt.IsZero() }))
		if !o.reminded() {
			getOrAdd(reasons, o.whyNotReminded()).add(o.total)
		}
		for _, m := range o.messages {
			f.Sent, f.Withheld = f.Sent+oneIf(m.sent()), f.Withheld+oneIf(m.Status == outbox.Withheld)
			if m.billed() {
				f.Cost.add(v.prices.costOfPayment(m.Channel, m.Parts, m.Utility))
			}
		}
	})
	if f.Orders.Count > 0 {
		f.NotReminded = reasons.sorted()
	}
	return f, err
}

func (f *UnpaidFigures) outcomeOf(o *unpaidOrder, p Period) *Tally {
	switch {
	case o.recovered(p):
		return &f.Recovered
	case o.standing.Earns():
		return &f.PaidUnaided
	case o.standing == shop.AwaitingPayment:
		return &f.StillUnpaid
	default:
		return &f.Cancelled
	}
}

// paymentClaims are the orders that the figures of unpaid orders count, so that those of carts must not.
type paymentClaims struct {
	reminded map[shop.OrderID]bool // they are out of the carts' revenue
	inLift   map[shop.OrderID]bool // they are out of the carts' lift, in both arms alike
}

// paymentClaims returns the claims on the orders that were placed since a time.
func (v *storeView) paymentClaims(since time.Time) (paymentClaims, error) {
	claims := paymentClaims{reminded: map[shop.OrderID]bool{}, inLift: map[shop.OrderID]bool{}}
	// An order may take the place of an unpaid one from two days before it.
	return claims, v.unpaidOrders(unpaidPage{from: since.Add(-3 * day), until: v.now.Add(day)}, func(o *unpaidOrder) {
		claims.reminded[o.id] = o.reminded()
		if o.person != "" {
			claims.inLift[o.id], claims.inLift[cmp.Or(o.reorder, o.id)] = true, true
		}
	})
}
