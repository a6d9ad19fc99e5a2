package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/awda/awda/internal/report/backtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/workflow/shop"
)

const (
	// BacktestSpan is how far back a backtest takes carts.
	BacktestSpan = 30 * day

	differencesShown = 200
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
}

// Projection is what one policy would have done.
type Projection struct {
	Reminded    Tally         `json:"reminded" doc:"Carts."`
	Messages    MessageCount  `json:"messages"`
	WithCoupon  int           `json:"with_coupon" doc:"Messages of steps that offer a coupon."`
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
	err = r.inTurn(ctx, store.ID, func() error {
		var (
			seen *view
			h    *backtest.History
		)
		err := r.snapshot(ctx, store, func(v *view) (err error) {
			seen, b.From, b.To = v, v.now.Add(-BacktestSpan).UTC(), v.now.UTC()
			h, err = v.history(b.From, b.From.Add(-max(draft.Memory(), v.versions[0].Document.Memory())))
			return err
		})
		if err != nil {
			return err
		}
		// The planning may take seconds. It lets go of the database, but not of its turn.
		return b.compare(seen, h, &draft)
	})
	return b, err
}

func (b *Backtest) compare(v *view, h *backtest.History, draft *policy.Document) (err error) {
	live := &v.versions[0].Document
	h.Carts = slices.DeleteFunc(h.Carts, func(c backtest.Cart) bool {
		return len(c.Reads) > 0 && live.ExcludesAsCrawler(c.Reads[0].EmailDomain) && draft.ExcludesAsCrawler(c.Reads[0].EmailDomain)
	})
	slices.SortFunc(h.Carts, func(a, b backtest.Cart) int { return cmp.Or(b.HeardAt.Compare(a.HeardAt), cmp.Compare(b.ID, a.ID)) })
	before, after := h.Run(live), h.Run(draft)
	b.Carts, b.LiveVersion, b.Differences = len(h.Carts), v.versions[0].Number, []CartDifference{}
	for i, c := range h.Carts {
		if before[i].Same(after[i]) {
			continue
		}
		if b.Differing++; b.Differing <= differencesShown {
			b.Differences = append(b.Differences, CartDifference{c.ID, before[i], after[i]})
		}
	}
	if b.Live, err = v.project(live, h.Carts, before); err != nil {
		return err
	}
	b.Draft, err = v.project(draft, h.Carts, after)
	return err
}

func (v *view) project(document *policy.Document, carts []backtest.Cart, outcomes []backtest.Outcome) (Projection, error) {
	p, reasons := Projection{Messages: newMessageCount()}, byReason{}
	for i, outcome := range outcomes {
		var value Amount
		if reads := carts[i].Reads; len(reads) > 0 {
			total := reads[len(reads)-1].Cart.Total
			value.Amount, _ = decimal.NewFromString(total.Amount) // one that is not stated has no currency either
			value.Currency = total.Currency
		}
		if len(outcome.Messages) == 0 {
			entry(reasons, outcome.Reason).add(value)
			continue
		}
		p.Reminded.add(value)
		for _, m := range outcome.Messages {
			cost, err := v.estimate(sequence{document, outcome.Variant}, m.Step, m.Channel)
			if err != nil {
				return p, err
			}
			p.Messages.add(m.Step, m.Channel, cost)
			p.WithCoupon += count(m.Coupon)
		}
	}
	p.NotReminded = reasons.sorted()
	return p, nil
}
