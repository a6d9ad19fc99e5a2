package workflow

import (
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

var orderColumns = db.Columns[orderSighting]{
	db.TextColumn("id", func(s orderSighting) shop.OrderID { return s.order.ID }),
	db.TimeColumn("placed_at", func(s orderSighting) time.Time { return s.order.PlacedAt }),
	db.TimeColumn("as_of", orderSighting.rank),
	db.TextColumn("number", func(s orderSighting) string { return s.order.Number }),
	db.TextColumn("status", func(s orderSighting) string { return s.order.Status }),
	db.TextColumn("total", func(s orderSighting) string { return s.order.Total.Amount }),
	db.TextColumn("currency", func(s orderSighting) string { return s.order.Total.Currency }),
	db.TextColumn("payment_method", func(s orderSighting) string { return s.order.PaymentMethod }),
	db.ColumnOf("pending_payment", "bool", func(s orderSighting) bool { return s.order.PendingPayment }),
	db.ColumnOf("coupon_codes", "json", func(s orderSighting) []byte { return jsonList(s.order.CouponCodes) }),
	db.TextColumn("discount", func(s orderSighting) string { return s.order.Discount.Amount }),
	db.TextColumn("customer_id", func(s orderSighting) shop.CustomerID { return s.customer }),
	db.ColumnOf("erased", "bool", func(s orderSighting) bool { return s.erased }),
	db.TextColumn("progress", func(s orderSighting) string { return string(s.order.Progress) }),
	db.ColumnOf("prepaid", "bool", func(s orderSighting) bool { return s.order.Prepaid }),
	db.ColumnOf("may_be_paid", "bool", func(s orderSighting) bool { return s.order.MayBePaid() }),
	db.TimeColumn("placed_by", orderSighting.placedBy),
	db.TimeColumn("unpaid_at", orderSighting.unpaidAt),
	db.TimeColumn("pay_by", func(s orderSighting) time.Time { return s.order.AsCart(s.asOf).Bill.Deadline }),
	db.TimeColumn("moved_on_at", orderSighting.movedOnAt),
}

// standingSQL is the shop.Standing of a row that has an order's progress, prepaid and pending_payment.
const standingSQL = `CASE
	WHEN progress IN ('cancelled', 'refunded') THEN progress
	WHEN progress = 'unpaid' OR pending_payment THEN 'awaiting_payment'
	WHEN progress = 'delivered' OR progress = 'accepted' AND prepaid THEN 'paid'
	ELSE 'payment_not_shown' END`

// The newest sighting gives an order its details, and what one leaves out is kept. The standing is worked out
// after that merge, since the status and the payment method may come from different sightings.
var saveOrdersSQL = `
	INSERT INTO orders AS o (store_id, id, placed_at, as_of, number, status, total, currency, payment_method,
		pending_payment, coupon_codes, discount, customer_id, erased, may_be_paid, placed_by, unpaid_at, pay_by, moved_on_at,
		progress, prepaid, standing)
	SELECT store_id, id, placed_at, as_of, nullif(number, ''), nullif(status, ''),
		nullif(total, '')::numeric, nullif(currency, ''), nullif(payment_method, ''), pending_payment, coupon_codes,
		nullif(discount, '')::numeric, nullif(customer_id, ''), erased, may_be_paid, placed_by, unpaid_at, pay_by, moved_on_at,
		nullif(progress, ''), CASE WHEN payment_method <> '' THEN prepaid END, ` + standingSQL + `
	FROM ` + orderColumns.StoreTable() + `
	ORDER BY store_id, id
	ON CONFLICT (store_id, id) DO UPDATE SET
		placed_at = greatest(o.placed_at, excluded.placed_at),
		placed_by = least(coalesce(o.placed_by, o.as_of), excluded.placed_by),
		unpaid_at = least(o.unpaid_at, excluded.unpaid_at),
		pay_by = coalesce(o.pay_by, excluded.pay_by),
		moved_on_at = least(o.moved_on_at, excluded.moved_on_at),
		as_of = greatest(o.as_of, excluded.as_of),
		customer_id = coalesce(excluded.customer_id, o.customer_id),
		erased = o.erased AND excluded.erased,
		may_be_paid = o.may_be_paid OR excluded.may_be_paid,
		number = coalesce(o.number, excluded.number),
		coupon_codes = coalesce(o.coupon_codes, excluded.coupon_codes),
		discount = coalesce(o.discount, excluded.discount),
		(status, total, currency, payment_method, pending_payment, progress, prepaid, standing) = (
			SELECT *, ` + standingSQL + ` FROM (
				SELECT coalesce(newer.status, older.status), coalesce(newer.total, older.total),
					coalesce(newer.currency, older.currency), coalesce(newer.payment_method, older.payment_method),
					newer.pending_payment, coalesce(newer.progress, older.progress) AS progress,
					coalesce(newer.prepaid, older.prepaid) AS prepaid
				FROM (SELECT (CASE WHEN excluded.as_of >= o.as_of THEN excluded ELSE o END).*) newer,
					(SELECT (CASE WHEN excluded.as_of >= o.as_of THEN o ELSE excluded END).*) older) merged)`

func (b *orderTable) save(writes *pgx.Batch, store shop.StoreID) {
	rows := b.seen
	if len(rows) == 0 {
		return
	}
	for _, round := range oncePerOrder(rows) {
		writes.Queue(saveOrdersSQL, orderColumns.StoreArgs(round, store)...)
	}
	writes.Queue(`
		INSERT INTO order_people (store_id, identifier, order_id)
		SELECT store_id, string_to_table(names, ' '), id FROM unnest($1::text[], $2::text[], $3::text[]) AS t (store_id, id, names)
		ON CONFLICT DO NOTHING`, db.ColumnOfStore(store, rows),
		sliceutil.Map(rows, func(s orderSighting) string { return string(s.order.ID) }),
		sliceutil.Map(rows, func(s orderSighting) string { return db.Words(s.names) }))
}

// oncePerOrder splits sightings into rounds in which no order appears twice. One statement can change
// a row only once, and each sighting may have a detail that the others lack.
func oncePerOrder(sightings []orderSighting) (rounds [][]orderSighting) {
	seen := map[shop.OrderID]int{}
	for _, s := range sightings {
		round := seen[s.order.ID]
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], s)
		seen[s.order.ID]++
	}
	return rounds
}

// jsonList encodes texts as a JSON array, and none as NULL.
func jsonList(texts []string) []byte {
	if len(texts) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(texts) // strings always encode
	return encoded
}
