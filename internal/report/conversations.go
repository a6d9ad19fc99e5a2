package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Conversations follows the conversations that were first opened in a period, and counts the period's answers.
type Conversations struct {
	Opened      int             `json:"opened"`
	Answered    int             `json:"answered" doc:"Through Awda, or from the merchant's phone."`
	FirstAnswer policy.Duration `json:"median_first_answer" doc:"From the first question, among those that were answered."`
	Orders      Tally           `json:"orders" doc:"Of their carts, within the window after the first question, whether or not because of it."`

	Answers     int  `json:"answers" doc:"Those sent through Awda that did or may have gone out."`
	FreeAnswers int  `json:"free_answers" doc:"Of those, the ones that Meta reported as free."`
	Cost        Cost `json:"cost" doc:"An estimate. On WhatsApp only delivered answers are charged."`
}

// RoughFirstAnswer returns FirstAnswer in a whole number of the unit that suits it, for a page to show.
func (c Conversations) RoughFirstAnswer() policy.Duration {
	wait := time.Duration(c.FirstAnswer)
	for _, unit := range []time.Duration{time.Hour, time.Minute} {
		if wait >= 2*unit {
			return policy.Duration(wait.Round(unit))
		}
	}
	return max(c.FirstAnswer, policy.Duration(time.Second))
}

// conversationsSQL gives each conversation's cart, its first question and its first answer.
const conversationsSQL = `
	SELECT cart_id, opened_at, (
		SELECT min(at) FROM conversation_entries e
		WHERE store_id = $1 AND cart_id = c.cart_id AND conversation_id = c.id AND at >= c.opened_at AND (side = 'phone' OR EXISTS (
			SELECT FROM chat_outbox WHERE store_id = $1 AND cart_id = c.cart_id AND attempt = e.chat_message AND status IN ('sent', 'delivered'))))
	FROM conversations c WHERE store_id = $1 AND open_until >= $2 AND opened_at >= $2 AND opened_at < $3
	ORDER BY opened_at DESC`

// answersSQL says of each answer whether its provider called it free, and whether it was delivered.
const answersSQL = `
	SELECT channel, ` + partsSQL + `, coalesce(pricing_type LIKE 'free%', false), status = 'delivered'
	FROM chat_outbox m WHERE store_id = $1 AND created_at >= $2 AND created_at < $3 AND status IN ('sent', 'delivered', 'unknown')`

// conversations counts all but the orders, and returns when each cart's shopper first asked, for addPurchase to count those.
func (v *storeView) conversations(p Period) (c Conversations, asked map[shop.CartID]time.Time, err error) {
	var (
		cart             shop.CartID
		opened, answered time.Time
		waits            []time.Duration
	)
	asked = map[shop.CartID]time.Time{}
	err = v.each(conversationsSQL, []any{p.start, p.end}, []any{&cart, db.ScanTime(&opened), db.ScanTime(&answered)}, func() error {
		c.Opened++
		if asked[cart] = opened; !answered.IsZero() {
			waits = append(waits, answered.Sub(opened))
		}
		return nil
	})
	if err != nil {
		return c, nil, fmt.Errorf("read conversations: %w", err)
	}
	if c.Answered = len(waits); c.Answered > 0 {
		slices.Sort(waits)
		c.FirstAnswer = policy.Duration(((waits[(len(waits)-1)/2] + waits[len(waits)/2]) / 2).Round(time.Second))
	}
	return c, asked, v.countAnswers(&c, p)
}

func (v *storeView) countAnswers(c *Conversations, p Period) error {
	var (
		channel         shop.Channel
		parts           int
		free, delivered bool
	)
	prices := v.prices
	prices.WhatsApp = prices.WhatsAppAnswer
	return v.each(answersSQL, []any{p.start, p.end}, []any{&channel, &parts, &free, &delivered}, func() error {
		c.Answers++
		if free {
			c.FreeAnswers++
		} else if delivered || channel != shop.WhatsApp {
			c.Cost.add(prices.cost(channel, parts))
		}
		return nil
	})
}

// followsQuestion reports whether a purchase came within the window after its shopper's first question.
func (b *figuresBuilder) followsQuestion(p purchase) bool {
	asked, did := b.asked[p.cart]
	since := p.order.PlacedAt.Sub(asked.Truncate(time.Second)) // a store's own times have no fractions
	return did && since >= 0 && since < b.window()
}
