package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sheet"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Each table is paged by a key that never changes, so no row is written twice.

const cartHeading = `cart_id heard_at last_activity state reason policy_version arm variant customer_id total currency products bought_at`

const cartPageSQL = `
	SELECT c.id, c.heard_at, c.last_activity, c.state, c.reason, c.policy_version, coalesce(c.arm, ''),
		coalesce((SELECT variant FROM entries WHERE store_id = $1 AND cart_id = c.id), ''),
		c.bought_at, ` + lastReadSQL + `
	FROM (
		SELECT * FROM carts WHERE store_id = $1 AND id > $4 AND heard_at >= $2 AND heard_at < $3 AND last_activity IS NOT NULL
			AND kind(id) = 'cart'
		ORDER BY id LIMIT $5) c ORDER BY c.id`

func cartPages(p Period) pager {
	var id shop.CartID
	return func(v *storeView) (rows [][]sheet.Cell, more bool, err error) {
		var (
			heard, active, bought       time.Time
			state, reason, arm, variant string
			version, read               int
			seen                        workflow.Snapshot
		)
		err = v.each(cartPageSQL, []any{p.start, p.end, id, exportPage}, []any{
			&id, db.ScanTime(&heard), db.ScanTime(&active), &state, &reason, &version, &arm, &variant, db.ScanTime(&bought), &seen,
		}, func() error {
			cart := seen.Cart
			if read++; v.document(version).ExcludesAsCrawler(seen.EmailDomain) {
				return nil
			}
			products := sliceutil.Map(cart.Items, func(item shop.Item) string {
				return fmt.Sprintf("%s × %d", cmp.Or(item.Name, string(item.Product)), item.Quantity)
			})
			rows = append(rows, []sheet.Cell{
				sheet.Text(id), v.timeCell(heard), v.timeCell(active), sheet.Text(state), sheet.Text(reason), sheet.Count(version),
				sheet.Text(arm), sheet.Text(variant), sheet.Text(cart.Person.Customer),
				sheet.Number(cart.Total.Amount), sheet.Text(cart.Total.Currency),
				sheet.Text(strings.Join(products, " | ")), v.timeCell(bought),
			})
			return nil
		})
		return rows, read == exportPage, err
	}
}

const messageHeading = `attempt policy_version step channel status reason planned_at permitted_at delivered_at clicked stale
	to subject text cost currency read_at`

const messagePageSQL = `
	SELECT cart_id, policy_version, step, attempt, channel, status, reason, created_at, permitted_at, delivered_at, read_at,
		` + clickedSQL + `, stale, sealed_content, ` + partsSQL + `, utility IS TRUE
	FROM outbox m
	WHERE store_id = $1 AND (cart_id, policy_version, step, attempt) > ($4, $5, $6, $7) AND kind(cart_id) = $9
		AND coalesce(permitted_at, created_at) >= $2 AND coalesce(permitted_at, created_at) < $3
	ORDER BY cart_id, policy_version, step, attempt LIMIT $8`

func messagePages(p Period, kind shop.Kind) pager {
	var m outbox.Message
	return func(v *storeView) (rows [][]sheet.Cell, more bool, err error) {
		var (
			clicked, utility bool
			sealed           []byte
			parts            int
		)
		err = v.each(messagePageSQL, []any{p.start, p.end, m.Cart, m.PolicyVersion, m.Step, m.Attempt, exportPage, kind}, []any{
			&m.Cart, &m.PolicyVersion, &m.Step, &m.Attempt, &m.Channel, &m.Status, &m.Reason,
			db.ScanTime(&m.CreatedAt), db.ScanTime(&m.PermittedAt), db.ScanTime(&m.DeliveredAt), db.ScanTime(&m.ReadAt),
			&clicked, &m.Stale, &sealed, &parts, &utility,
		}, func() error {
			content, err := v.openContent(sealed)
			shown, cost := message.Show(content, true), Amount{}
			if (reminder{status: m.Status}).billed() {
				cost = v.prices.costOfPayment(m.Channel, parts, utility)
			}
			rows = append(rows, []sheet.Cell{
				sheet.Text(cmp.Or(string(m.Cart.Order()), string(m.Cart))),
				sheet.Count(m.Attempt), sheet.Count(m.PolicyVersion), sheet.Count(m.Step), sheet.Text(m.Channel),
				sheet.Text(m.Status), sheet.Text(m.Reason), v.timeCell(m.CreatedAt), v.timeCell(m.PermittedAt), v.timeCell(m.DeliveredAt),
				sheet.Bool(clicked), sheet.Bool(m.Stale), sheet.Text(shown.To), sheet.Text(shown.Subject),
				sheet.Text(cmp.Or(shown.Text, shown.Template)), amountCell(cost), sheet.Text(cost.Currency), v.timeCell(m.ReadAt),
			})
			return err
		})
		return rows, len(rows) == exportPage, err
	}
}

// openContent returns a message as it was rendered, and a blank one if it never was or is past keeping.
func (v *storeView) openContent(sealed []byte) (content providers.Message, err error) {
	if sealed == nil {
		return content, nil
	}
	plain, err := v.Sealer.Open(v.store.ID, sealed)
	if err == nil {
		err = json.Unmarshal(plain, &content)
	}
	return content, err
}

const orderHeading = `order_id number placed_at standing status payment_method total currency coupon_discount
	cart_id matched_by attribution policy_version step channel other_coupon`

var (
	orderPageSQL = fmt.Sprintf(creditSQL, fmt.Sprintf(ordersSQL,
		placedWithin+` AND (o.placed_at, o.id) > ($2, $5) ORDER BY o.placed_at, o.id LIMIT $6`)) + ` ORDER BY p.at, p.id`
	orderlessPageSQL = fmt.Sprintf(creditSQL,
		fmt.Sprintf(orderlessSQL, boughtWithin+` AND c.id > $5`)+` ORDER BY c.id LIMIT $6`) + ` ORDER BY p.cart_id`
)

func orderPages(p Period) pager {
	last := shop.Order{PlacedAt: p.start}
	return func(v *storeView) (rows [][]sheet.Cell, more bool, err error) {
		err = v.eachPurchase(orderPageSQL, last.PlacedAt, []any{p.end, p.window(), last.ID, exportPage}, func(line purchase) {
			rows, last = append(rows, v.purchaseCells(line.under(p.Attribution))), line.order
		})
		return rows, len(rows) == exportPage, err
	}
}

func orderlessPages(p Period) pager {
	var last shop.CartID
	return func(v *storeView) (rows [][]sheet.Cell, more bool, err error) {
		err = v.eachPurchase(orderlessPageSQL, p.start, []any{p.end, p.window(), last, exportPage}, func(line purchase) {
			rows, last = append(rows, v.purchaseCells(line.under(p.Attribution))), line.cart
		})
		return rows, len(rows) == exportPage, err
	}
}

func (v *storeView) purchaseCells(p purchase) []sheet.Cell {
	var matchedBy string
	switch {
	case p.order.ID == "":
		matchedBy = "purchase_event"
	case p.named:
		matchedBy = "cart_id"
	case p.cart != "":
		matchedBy = "person"
	}
	attribution := "unaided"
	switch {
	case p.attributed():
		attribution = "attributed"
	case p.remindedToPay:
		attribution = "reminded_to_pay"
	}
	var discount Amount
	if p.coupon.Source == AwdasCoupon {
		discount = p.discount
	}
	return []sheet.Cell{
		sheet.Text(p.order.ID), sheet.Text(p.order.Number), v.timeCell(p.order.PlacedAt), sheet.Text(p.standing), sheet.Text(p.order.Status),
		sheet.Text(p.order.PaymentMethod), amountCell(p.total), sheet.Text(p.total.Currency), amountCell(discount),
		sheet.Text(p.cart), sheet.Text(matchedBy), sheet.Text(attribution),
		sheet.Count(p.credit.version), sheet.Count(p.credit.step), sheet.Text(p.credit.channel), sheet.Text(p.coupon.Code),
	}
}

const unpaidHeading = `order_id number placed_at heard_at state reason policy_version arm customer_id total currency payment_method
	standing left_unpaid_at reminded recovered`

func unpaidPages(p Period) pager {
	page := unpaidPage{from: p.start, until: p.end, limit: new(exportPage)}
	return func(v *storeView) (rows [][]sheet.Cell, more bool, err error) {
		err = v.unpaidOrders(page, func(o *unpaidOrder) {
			page.from, page.after = o.heardAt, o.id.CartID()
			rows = append(rows, []sheet.Cell{
				sheet.Text(o.id), sheet.Text(o.number), v.timeCell(o.placedAt), v.timeCell(o.heardAt), sheet.Text(o.state), sheet.Text(o.reason),
				sheet.Count(o.version), sheet.Text(o.draw.arm), sheet.Text(o.customer), amountCell(o.total), sheet.Text(o.total.Currency),
				sheet.Text(o.method), sheet.Text(o.standing), v.timeCell(o.movedOnAt), sheet.Bool(o.reminded()), sheet.Bool(o.recovered(p)),
			})
		})
		return rows, len(rows) > 0, err
	}
}

func (v *storeView) timeCell(t time.Time) sheet.Cell { return sheet.Time(t, v.store.Zone) }

func amountCell(a Amount) sheet.Cell {
	if a.Currency == "" {
		return sheet.Cell{}
	}
	return sheet.Number(a.Amount.String())
}
