package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report/backtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// UnpaidBacktest is what the two policies would have done with the orders that waited for payment.
type UnpaidBacktest struct {
	Orders    int        `json:"orders"`
	Live      Projection `json:"live"`
	Draft     Projection `json:"draft"`
	Differing int        `json:"differing"`
}

// pastUnpaidSQL lists the orders placed since $2 that were seen waiting for payment. Their events are recorded whatever
// the policy, so a store can try reminders to pay before it has ever sent one.
const pastUnpaidSQL = `
	SELECT o.id, p.names, coalesce((` + personSQL + `), p.names[1], ''), o.placed_at, coalesce(o.unpaid_at, o.placed_at), o.pay_by,
		CASE WHEN o.moved_on_at IS NULL AND o.may_be_paid THEN o.as_of ELSE o.moved_on_at END, o.standing,
		coalesce(o.total, 0)::text, coalesce(o.currency, ''), coalesce(o.customer_id, '')
	FROM orders o, LATERAL (SELECT ARRAY(
		SELECT identifier FROM order_people WHERE store_id = $1 AND order_id = o.id AND NOT starts_with(identifier, 'cart:')) AS names) p
	WHERE o.store_id = $1 AND o.placed_at >= $2 AND (o.unpaid_at IS NOT NULL OR o.progress = 'unpaid') AND NOT o.erased`

// backtestUnpaid returns nil if neither policy reminds anyone to pay.
func (v *storeView) backtestUnpaid(o *outline, from time.Time, live, draft *policy.Document) (*UnpaidBacktest, error) {
	if !live.RemindsToPay() && !draft.RemindsToPay() {
		return nil, nil
	}
	h, err := v.unpaidHistory(o, from)
	if err != nil {
		return nil, fmt.Errorf("load unpaid orders: %w", err)
	}
	before, after := newProjectionBuilder(live, shop.UnpaidOrder), newProjectionBuilder(draft, shop.UnpaidOrder)
	was, would := h.Run(live.For(shop.UnpaidOrder)), h.Run(draft.For(shop.UnpaidOrder))
	err = cmp.Or(before.add(v, h.Carts, was), after.add(v, h.Carts, would))
	b := &UnpaidBacktest{Orders: len(h.Carts), Live: before.result(), Draft: after.result()}
	for i := range h.Carts {
		b.Differing += oneIf(!was[i].Same(would[i]))
	}
	return b, err
}

func (v *storeView) unpaidHistory(o *outline, from time.Time) (*backtest.History, error) {
	h := o.History
	h.Carts, h.People = nil, map[shop.Identifier]*backtest.Record{}
	var (
		c        backtest.Cart
		order    shop.Order
		deadline time.Time
		standing shop.Standing
		people   []shop.Identifier
	)
	err := v.each(pastUnpaidSQL, []any{from}, []any{
		&order.ID, &c.People, &c.Drawn, db.ScanTime(&order.PlacedAt), db.ScanTime(&c.HeardAt), db.ScanTime(&deadline), db.ScanTime(&c.EndedAt),
		&standing, &order.Total.Amount, &order.Total.Currency, &order.Person.Customer,
	}, func() error {
		cart := order.AsCart(order.PlacedAt)
		cart.CheckoutURL, cart.Bill.Unpaid = "unknown", true
		cart.Bill.Deadline = cmp.Or(deadline, order.PlacedAt.Add(time.Duration(policy.UsualTimeToPay)))
		c.ID, c.Activity, c.Reads, c.Ending = cart.ID, []time.Time{order.PlacedAt}, []backtest.Read{{Cart: cart}}, endingOf(standing)
		h.Carts, people, c = append(h.Carts, c), append(people, c.People...), backtest.Cart{}
		return nil
	})
	people = sliceutil.SortedSet(people)
	for _, person := range people {
		if record := o.People[person]; record != nil {
			h.People[person] = &backtest.Record{Orders: record.Orders} // without her cart reminders, which hold no reminder to pay back
		}
	}
	if err := cmp.Or(err, v.loadConsents(&h, sliceutil.Strings(people))); err != nil {
		return nil, err
	}
	for _, c := range h.Carts {
		c.Reads[0].Phone, c.Reads[0].Email = addressOf(&h, c.People, shop.SMS, shop.WhatsApp), addressOf(&h, c.People, shop.Email)
	}
	return &h, v.loadDetails(&h)
}

func endingOf(standing shop.Standing) policy.Reason {
	switch standing {
	case shop.Cancelled:
		return policy.CancelledUnpaid
	case shop.AwaitingPayment:
		return policy.MayBePaid
	default:
		return backtest.PaidFirst
	}
}

// addressOf guesses which of an order's identifiers is the address for some channels, since an order's record does not
// say. It is the one with consent to them. Without one, the shopper is taken to have such an address.
func addressOf(h *backtest.History, people []shop.Identifier, channels ...shop.Channel) (address shop.Identifier) {
	for _, person := range people {
		record := cmp.Or(h.People[person], new(backtest.Record))
		if slices.ContainsFunc(record.Granted, func(g backtest.Grant) bool { return slices.Contains(channels, g.Channel) }) {
			return person
		}
		address = cmp.Or(address, person)
	}
	return address
}
