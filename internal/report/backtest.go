package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report/backtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const (
	// BacktestSpan is how far back a backtest takes carts.
	BacktestSpan = 30 * day

	differencesShown = 200
	peoplePerPart    = 500
)

// Backtest is what a draft and the live policy would each have done with the last
// 30 days' carts. It predicts no revenue: nobody knows what shoppers would have done.
type Backtest struct {
	From        time.Time        `json:"from"`
	To          time.Time        `json:"to"`
	Carts       int              `json:"carts"`
	LiveVersion int              `json:"live_version"`
	Live        Projection       `json:"live"`
	Draft       Projection       `json:"draft"`
	Differing   int              `json:"differing" doc:"Carts that get other steps, channels, times or coupons, or none for another reason."`
	Differences []CartDifference `json:"differences" nullable:"false" doc:"The latest 200 of them."`

	Unpaid *UnpaidBacktest `json:"unpaid_orders,omitempty" doc:"Left out unless one of the two policies has unpaid_steps."`
}

// Projection is what one policy would have done.
type Projection struct {
	Reminded    Tally         `json:"reminded" doc:"Carts, or unpaid orders."`
	Messages    MessageCount  `json:"messages"`
	WithCoupon  int           `json:"with_coupon" doc:"Messages that show a coupon."`
	NotReminded []ReasonTally `json:"not_reminded" nullable:"false"`
}

// CartDifference is one cart under both policies.
type CartDifference struct {
	Cart  shop.CartID      `json:"cart"`
	Live  backtest.Outcome `json:"live"`
	Draft backtest.Outcome `json:"draft"`
}

// Backtest runs a draft beside the live policy. It changes nothing.
func (r *Reports) Backtest(ctx context.Context, store shop.Store, draft policy.Document) (b Backtest, err error) {
	err = r.read(ctx, store, func(v *storeView) (err error) {
		b, err = v.backtest(&draft)
		return err
	})
	return b, err
}

// backtest loads and plans a few hundred people at a time, unless a daily cap makes
// each one's reminders depend on everyone's.
func (v *storeView) backtest(draft *policy.Document) (Backtest, error) {
	live, from := &v.versions[0].Document, v.now.Add(-BacktestSpan)
	o, err := v.outline(from, from.Add(-max(live.Lookback(), draft.Lookback())))
	if err != nil {
		return Backtest{}, err
	}
	groups, together := o.LinkedCarts(), peoplePerPart
	if live.DailyCap > 0 || draft.DailyCap > 0 {
		together += len(groups)
	}
	c := backtestBuilder{live: newProjectionBuilder(live, shop.AbandonedCart), draft: newProjectionBuilder(draft, shop.AbandonedCart)}
	for some := range slices.Chunk(groups, together) {
		h, err := v.history(o, slices.Concat(some...))
		if err == nil {
			err = c.add(v, h)
		}
		if err != nil {
			return Backtest{}, err
		}
	}
	unpaid, err := v.backtestUnpaid(o, from, live, draft)
	return Backtest{
		From: from.UTC(), To: v.now.UTC(), Carts: c.carts, LiveVersion: v.versions[0].Number, Live: c.live.result(), Draft: c.draft.result(),
		Differing: c.differing, Differences: sliceutil.Map(c.latest, func(d difference) CartDifference { return d.CartDifference }),
		Unpaid: unpaid,
	}, err
}

// backtestBuilder adds up a backtest, part by part.
type backtestBuilder struct {
	live, draft      *projectionBuilder
	carts, differing int
	latest           []difference
}

type difference struct {
	CartDifference
	heardAt time.Time
}

func (c *backtestBuilder) add(v *storeView, h *backtest.History) error {
	live, draft := c.live.document, c.draft.document
	h.Carts = slices.DeleteFunc(h.Carts, func(cart backtest.Cart) bool {
		return len(cart.Reads) > 0 && live.ExcludesAsCrawler(cart.Reads[0].EmailDomain) && draft.ExcludesAsCrawler(cart.Reads[0].EmailDomain)
	})
	before, after := h.Run(live), h.Run(draft)
	c.carts += len(h.Carts)
	for i, cart := range h.Carts {
		if !before[i].Same(after[i]) {
			c.differing++
			c.latest = append(c.latest, difference{CartDifference{cart.ID, before[i], after[i]}, cart.HeardAt})
		}
	}
	slices.SortFunc(c.latest, func(a, b difference) int { return cmp.Or(b.heardAt.Compare(a.heardAt), cmp.Compare(b.Cart, a.Cart)) })
	c.latest = c.latest[:min(len(c.latest), differencesShown)]
	return cmp.Or(c.live.add(v, h.Carts, before), c.draft.add(v, h.Carts, after))
}

// projectionBuilder adds up what one policy would have done.
type projectionBuilder struct {
	Projection
	document *policy.Document
	kind     shop.Kind
	reasons  byReason
}

func newProjectionBuilder(document *policy.Document, kind shop.Kind) *projectionBuilder {
	return &projectionBuilder{Projection: Projection{Messages: newMessageCount()}, document: document, kind: kind, reasons: byReason{}}
}

func (p *projectionBuilder) add(v *storeView, carts []backtest.Cart, outcomes []backtest.Outcome) error {
	for i, outcome := range outcomes {
		var value Amount
		if reads := carts[i].Reads; len(reads) > 0 {
			total := reads[len(reads)-1].Cart.Total
			value.Amount, _ = decimal.NewFromString(total.Amount) // one that is not stated has no currency either
			value.Currency = total.Currency
		}
		if len(outcome.Messages) == 0 {
			getOrAdd(p.reasons, outcome.Reason).add(value)
			continue
		}
		p.Reminded.add(value)
		for _, m := range outcome.Messages {
			cost, err := v.estimateCost(sequence{p.document, outcome.Variant, p.kind}, m.Step, m.Channel)
			if err != nil {
				return err
			}
			p.Messages.add(m.Step, m.Channel, cost)
			p.WithCoupon += oneIf(m.Coupon)
		}
	}
	return nil
}

func (p *projectionBuilder) result() Projection {
	p.NotReminded = p.reasons.sorted()
	return p.Projection
}
