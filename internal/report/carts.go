package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/report/backtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// abandonedCart is a cart, and what became of it.
type abandonedCart struct {
	heardAt  time.Time
	state    workflow.State
	arm      policy.Arm
	obstacle policy.Reason  // what stood in the way of its next reminder, before any purchase
	lostTo   shop.WaitCause // what held its reminder, if the obstacle is that it grew too old
	value    Amount         // as last read or, if it has not been read, its first order's total
	valuedAt time.Time      // when that order was placed; zero if the value comes from a read
	customer shop.CustomerID
	revenue  Amounts // of its attributed orders
	items    []shop.Item
	reads    int

	sent, delivered, opened, clicked   bool
	recovered, boughtUnaided, inShadow bool
	doubtful                           bool // one of its messages may have gone out
	withheld                           policy.Reason
}

// heardSQL lists the carts that were first heard of from $2 until $3. A cart without any
// activity is left out: only a purchase or another stop has named it, so it was never abandoned.
const heardSQL = `
	SELECT c.* FROM unnest($4::text[]) wanted, LATERAL (
		SELECT * FROM carts WHERE state = wanted AND store_id = $1 AND heard_at >= $2 AND heard_at < $3 OFFSET 0) c
	WHERE c.last_activity IS NOT NULL AND kind(c.id) = 'cart'`

// lastReadSQL is the snapshot of what the latest read of the cart c said.
const lastReadSQL = `(SELECT snapshot FROM cart_reads WHERE store_id = $1 AND cart_id = c.id AND number = c.snapshot_read)`

// obstacleSQL is what stood in the way of the next reminder of the cart c, before any purchase.
const obstacleSQL = `CASE WHEN c.state <> 'converted' THEN c.reason ELSE coalesce((
	SELECT CASE WHEN to_state IN ('suppressed', 'expired', 'review_required') THEN reason END FROM cart_log
	WHERE store_id = $1 AND cart_id = c.id AND attempt IS NULL AND to_state <> 'converted' ORDER BY sequence DESC LIMIT 1), '') END`

const abandonedSQL = `
	SELECT c.id, c.heard_at, c.state, coalesce(c.arm, ''), c.read_count, c.policy_version,
		` + obstacleSQL + `, ` + lastReadSQL + `
	FROM (` + heardSQL + `) c`

// abandonedCarts returns the period's carts, without those of crawlers.
func (v *storeView) abandonedCarts(p Period) (map[shop.CartID]*abandonedCart, error) {
	var (
		id      shop.CartID
		c       abandonedCart
		version int
		seen    workflow.Snapshot
	)
	carts := map[shop.CartID]*abandonedCart{}
	err := v.each(abandonedSQL, []any{p.start, p.end, sliceutil.Strings(workflow.States())}, []any{
		&id, db.ScanTime(&c.heardAt), &c.state, &c.arm, &c.reads, &version, &c.obstacle, &seen,
	}, func() (err error) {
		if v.document(version).ExcludesAsCrawler(seen.EmailDomain) {
			return nil
		}
		c.customer, c.items = seen.Cart.Person.Customer, seen.Cart.Items
		c.value, err = amountOf(seen.Cart.Total)
		carts[id] = new(c)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read carts: %w", err)
	}
	return carts, nil
}

// explainTooOld finds what held each of the carts that grew too old without a reminder.
func (v *storeView) explainTooOld(carts map[shop.CartID]*abandonedCart) error {
	var tooOld []shop.CartID
	for id, c := range carts {
		if !c.sent && c.whyNotReminded() == policy.TooOld {
			tooOld = append(tooOld, id)
		}
	}
	causes, err := cartview.LostTo(v.ctx, v.tx, v.store.ID, tooOld, v.now)
	for id, cause := range causes {
		carts[id].lostTo = cause
	}
	return err
}

func (c *abandonedCart) addPurchase(p purchase) {
	if c.value.Currency == "" || p.order.PlacedAt.Before(c.valuedAt) {
		c.value, c.valuedAt = p.total, p.order.PlacedAt
	}
	switch {
	case !p.standing.Earns():
	case p.attributed():
		c.recovered = true
		c.revenue.add(p.total)
	default:
		c.boughtUnaided = true
	}
}

// whyNotReminded returns the reason why a cart is not known to have had a message.
func (c *abandonedCart) whyNotReminded() policy.Reason {
	if c.doubtful {
		return policy.UnknownOutcome
	}
	rest := backtest.Waiting
	if c.state == workflow.Converted {
		rest = backtest.BoughtFirst
	}
	return cmp.Or(c.withheld, c.obstacle, rest)
}

// ReasonTally is the carts that one reason accounts for.
type ReasonTally struct {
	Reason policy.Reason `json:"reason"`
	Tally
	HeldBy map[shop.WaitCause]int `json:"held_by,omitempty" doc:"With too_old: how many of the carts each cause had held until then."`
}

type byReason map[policy.Reason]*Tally

// sorted puts the commonest first.
func (tallies byReason) sorted() []ReasonTally {
	reasons := slices.Sorted(maps.Keys(tallies))
	rows := sliceutil.Map(reasons, func(reason policy.Reason) ReasonTally { return ReasonTally{Reason: reason, Tally: *tallies[reason]} })
	slices.SortStableFunc(rows, func(a, b ReasonTally) int { return b.Count - a.Count })
	return rows
}
