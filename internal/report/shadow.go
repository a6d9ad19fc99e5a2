package report

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const shadowCartsShown = 50

// ShadowReport is what Awda would have done with the period's carts that were in shadow.
type ShadowReport struct {
	Period
	Carts    Tally        `json:"carts" doc:"That would have been reminded."`
	Messages MessageCount `json:"messages" doc:"That would have been sent."`
	Latest   []ShadowCart `json:"latest" nullable:"false" doc:"Up to 50 of those carts; the export of messages has all."`

	// The carts are divided among these four.
	BoughtCarts   Tally `json:"bought_carts" doc:"Bought within the window after a withheld message."`
	NotBought     Tally `json:"not_bought" doc:"Within that window."`
	StillOpen     Tally `json:"still_open" doc:"Not bought so far, with the window still open."`
	RemindedLater Tally `json:"reminded_later" doc:"They got a real reminder too, so they do not show what happens without one."`

	Bought Tally `json:"bought_anyway" doc:"The orders of bought_carts, at the orders' own totals."`

	Stopped    []StoppedMessages `json:"stopped" nullable:"false" doc:"Planned messages that would not have gone out."`
	OutOfReach []OutOfReach      `json:"out_of_reach" nullable:"false" doc:"Carts, in shadow or not, that lacked only consent or a channel."`
}

// MessageCount is some messages that were never sent, with an estimate of their cost.
type MessageCount struct {
	Count int           `json:"count"`
	Cost  Cost          `json:"cost"`
	Parts []MessagePart `json:"by_step_and_channel" nullable:"false"`
}

// MessagePart is those of one step on one channel.
type MessagePart struct {
	Step    int          `json:"step"`
	Channel shop.Channel `json:"channel"`
	Count   int          `json:"count"`
	Cost    Cost         `json:"cost"`
}

func newMessageCount() MessageCount { return MessageCount{Parts: []MessagePart{}} }

func (c *MessageCount) add(step int, channel shop.Channel, cost Amount) {
	origin := messageOrigin{step: step, channel: channel}
	i, found := slices.BinarySearchFunc(c.Parts, origin, func(part MessagePart, wanted messageOrigin) int {
		return messageOrigin{step: part.Step, channel: part.Channel}.compare(wanted)
	})
	if !found {
		c.Parts = slices.Insert(c.Parts, i, MessagePart{Step: step, Channel: channel})
	}
	c.Count++
	c.Cost.add(cost)
	c.Parts[i].Count++
	c.Parts[i].Cost.add(cost)
}

// ShadowCart is one cart that would have been reminded.
type ShadowCart struct {
	ID       shop.CartID     `json:"id"`
	Customer shop.CustomerID `json:"customer,omitempty" doc:"The store's id; none for a guest."`
	Value    Amounts         `json:"value" nullable:"false"`
	Messages int             `json:"messages"`
	LastAt   time.Time       `json:"last_at"`
	Bought   bool            `json:"bought"`
}

// StoppedMessages is those that one reason cancelled.
type StoppedMessages struct {
	Reason policy.Reason `json:"reason"`
	Count  int           `json:"count"`
	AtGate int           `json:"at_gate" doc:"Those that only the last check before sending caught."`
}

// OutOfReach is the carts that one lack kept from any reminder.
type OutOfReach struct {
	Reason    policy.Reason `json:"reason" enum:"no_consent,no_channel"`
	Carts     Tally         `json:"carts"`
	NotBought Tally         `json:"not_bought"`
}

// Shadow returns a store's shadow report. It refuses a bad query with shop.FieldErrors.
func (r *Reports) Shadow(ctx context.Context, store shop.Store, query Query) (ShadowReport, error) {
	period, err := r.Period(store, query)
	if err != nil {
		return ShadowReport{}, err
	}
	s := ShadowReport{Period: period, Messages: newMessageCount()}
	err = r.read(ctx, store, s.read)
	return s, err
}

func (s *ShadowReport) read(v *storeView) error {
	if !v.hasRowsOf(s.Period) {
		return shop.Refuse("from", errCartsNotKept(v.reportedFrom))
	}
	carts, err := v.abandonedCarts(s.Period)
	if err != nil {
		return err
	}
	shadowed, reached := map[shop.CartID]*ShadowCart{}, map[shop.CartID]bool{}
	err = v.reminders(s.start, s.horizon(), func(m reminder) error {
		cart := carts[m.cart]
		if cart == nil {
			return nil
		}
		reached[m.cart], cart.sent = true, cart.sent || m.sent()
		if m.status != outbox.Withheld || m.reason != policy.InShadow {
			return nil
		}
		c := getOrAdd(shadowed, m.cart)
		c.Messages, c.LastAt = c.Messages+1, m.at
		document := v.document(m.version)
		cost, err := v.estimateCost(sequence{document, document.VariantOf(m.person), shop.AbandonedCart}, m.step, m.channel)
		s.Messages.add(m.step, m.channel, cost)
		return err
	})
	if err != nil {
		return err
	}
	err = v.purchases(s.start, s.horizon(), s.window(), func(p purchase) {
		c := shadowed[p.cart]
		if c != nil && !c.Bought && !carts[p.cart].sent && p.standing.Earns() && p.order.PlacedAt.Sub(c.LastAt) <= s.window() {
			c.Bought = true
			s.Bought.add(p.total)
		}
	})
	if err != nil {
		return err
	}
	s.follow(shadowed, carts, v.now)
	s.OutOfReach = outOfReach(carts, reached)
	s.Stopped, err = v.stoppedInShadow(carts, s.Period)
	return err
}

func (s *ShadowReport) follow(shadowed map[shop.CartID]*ShadowCart, carts map[shop.CartID]*abandonedCart, now time.Time) {
	for id, c := range shadowed {
		value := carts[id].value
		c.ID, c.Customer = id, carts[id].customer
		c.Value.add(value)
		switch s.Carts.add(value); {
		case carts[id].sent:
			s.RemindedLater.add(value)
		case c.Bought:
			s.BoughtCarts.add(value)
		case now.Sub(c.LastAt) < s.window():
			s.StillOpen.add(value)
		default:
			s.NotBought.add(value)
		}
	}
	latest := slices.SortedFunc(maps.Values(shadowed), func(a, b *ShadowCart) int { return b.LastAt.Compare(a.LastAt) })
	s.Latest = sliceutil.Map(latest[:min(len(latest), shadowCartsShown)], func(c *ShadowCart) ShadowCart { return *c })
}

func outOfReach(carts map[shop.CartID]*abandonedCart, reached map[shop.CartID]bool) []OutOfReach {
	return sliceutil.Map([]policy.Reason{policy.NoConsent, policy.NoChannel}, func(reason policy.Reason) OutOfReach {
		row := OutOfReach{Reason: reason}
		for id, c := range carts {
			if c.obstacle != reason || reached[id] {
				continue
			}
			if row.Carts.add(c.value); c.state != workflow.Converted {
				row.NotBought.add(c.value)
			}
		}
		return row
	})
}

const cancelledSQL = `
	SELECT cart_id, reason, EXISTS (
		SELECT FROM cart_log WHERE store_id = $1 AND cart_id = m.cart_id AND attempt = m.attempt
			AND to_state = 'cancelled' AND trigger = 'gate' OFFSET 0)
	FROM outbox m WHERE store_id = $1 AND status = 'cancelled' AND created_at >= $2 AND created_at < $3 AND reason <> 'replanned'`

func (v *storeView) stoppedInShadow(carts map[shop.CartID]*abandonedCart, p Period) ([]StoppedMessages, error) {
	var (
		id     shop.CartID
		reason policy.Reason
		atGate bool
	)
	stopped := map[policy.Reason]*StoppedMessages{}
	err := v.each(cancelledSQL, []any{p.start, p.horizon()}, []any{&id, &reason, &atGate}, func() error {
		if c := carts[id]; c != nil && c.arm == policy.Shadow {
			row := getOrAdd(stopped, reason)
			row.Reason, row.Count, row.AtGate = reason, row.Count+1, row.AtGate+oneIf(atGate)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read cancelled messages: %w", err)
	}
	return sliceutil.Map(slices.Sorted(maps.Keys(stopped)), func(reason policy.Reason) StoppedMessages { return *stopped[reason] }), nil
}
