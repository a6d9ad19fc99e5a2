package workflow

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Record commits what a provider said, together with what follows for the cart.
func (g gate) Record(ctx context.Context, answer outbox.Answer) error {
	_, err := g.answers.Do(ctx, answer.Store, answer)
	return err
}

func (e *Engine) recordAnswers(ctx context.Context, store shop.StoreID, answers []outbox.Answer) ([]struct{}, error) {
	s := scope{carts: sliceutil.Map(answers, func(r outbox.Answer) shop.CartID { return r.Cart }), claimed: true}
	return make([]struct{}, len(answers)), e.share(ctx, e.recording, store, s, func(tx pgx.Tx, u *unit) error {
		for _, answer := range answers {
			u.recordAnswer(answer)
			if err := e.withdrawPicture(ctx, tx, store, answer.Cart, answer.Attempt, answer.Result); err != nil {
				return err
			}
		}
		return e.announceRecipients(ctx, tx, store, answers)
	})
}

func (u *unit) recordAnswer(answer outbox.Answer) {
	c := u.carts[answer.Cart]
	m := c.message(answer.Attempt)
	u.cause = byReply
	if answer.Lookup {
		u.cause = byLookup
	}
	answer.Paused = u.paused(m.Channel, answer.Account)
	if answer.Replay && c.state != Dispatched {
		// Stop replaying: the cart has moved on, so the gate would refuse each replay, and each would waste a send slot.
		answer.StopAsking()
	}
	u.objectIfAddressFailed(answer.To, m.Channel, answer.Result)
	u.applyResult(c, m, answer.Result, answer.Lookup, func() { u.config.Outbox.Record(m, answer, u.now) })
	u.advance(c)
}

// objectIfAddressFailed records an opt-out or a bounce if a provider's result shows that an address must get no more
// messages.
func (u *unit) objectIfAddressFailed(address shop.Address, channel shop.Channel, result providers.Result) {
	if address != "" && concernsAddress(channel, result) {
		u.addObjection(shop.Objection{
			Address: address, Channel: channel, Bounce: result.Outcome == providers.Unreachable,
			Source: "provider", Evidence: sayReminderRefused(result.Code),
		})
	}
}

// concernsAddress reports whether a result bars its address. An unreachable phone does not, since it may only be
// switched off, or not on WhatsApp yet.
func concernsAddress(channel shop.Channel, result providers.Result) bool {
	return result.Outcome == providers.OptedOut || result.Outcome == providers.Unreachable && channel == shop.Email
}

// addObjection applies an opt-out or a bounce to the unit at once. It reaches the consent ledger when the unit is
// saved.
func (u *unit) addObjection(objection shop.Objection) {
	u.objections = append(u.objections, objection)
	address := objection.Address.Identifier(u.config.Hasher, u.store.ID)
	consent := u.consents[address]
	if objection.Bounce {
		consent.Bounced = true
	} else {
		consent.OptedOut = true
	}
	u.consents[address] = consent
}

// saveProviderFeedback passes on what providers' results showed: about accounts to the stores, and about addresses to
// the consent ledger.
func (u *unit) saveProviderFeedback(ctx context.Context, tx pgx.Tx) error {
	if err := u.judgeAccounts(ctx, tx); err != nil {
		return err
	}
	return u.config.Consents.Object(ctx, tx, u.store.ID, u.objections)
}
