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
func (g gate) Record(ctx context.Context, report outbox.Answer) error {
	_, err := g.reports.Do(ctx, report.Store, report)
	return err
}

func (e *Engine) recordReports(ctx context.Context, store shop.StoreID, reports []outbox.Answer) ([]struct{}, error) {
	s := scope{carts: sliceutil.Map(reports, func(r outbox.Answer) shop.CartID { return r.Cart }), claimed: true}
	return make([]struct{}, len(reports)), e.transact(ctx, store, s, func(tx pgx.Tx, u *unit) error {
		for _, report := range reports {
			u.recordReport(report)
		}
		return e.announceRecipients(ctx, tx, store, reports)
	})
}

func (u *unit) recordReport(report outbox.Answer) {
	c := u.carts[report.Cart]
	m := c.message(report.Attempt)
	if u.cause = byLookup; !report.Lookup {
		u.cause = byReply
	}
	report.Paused = u.paused(m.Channel, report.Account)
	if report.Replay && c.state != Dispatched { // the gate would refuse every other, each after it had used a turn of the account's
		report.StopAsking()
	}
	u.objectIfAddressFailed(report.To, m.Channel, report.Result)
	u.applyResult(c, m, report.Result, report.Lookup, func() { u.config.Outbox.Record(m, report, u.now) })
	u.advance(c)
}

// objectIfAddressFailed has the ledger told if a result shows that an address must get no more.
func (u *unit) objectIfAddressFailed(address shop.Address, channel shop.Channel, result providers.Result) {
	if address != "" && concernsAddress(channel, result) {
		u.addObjection(shop.Objection{
			Address: address, Channel: channel, Bounce: result.Outcome == providers.Unreachable,
			Source: "provider", Evidence: "A reminder was refused: " + result.Code + ".",
		})
	}
}

// concernsAddress leaves out an unreachable phone, which may be only switched off or not on WhatsApp yet.
func concernsAddress(channel shop.Channel, result providers.Result) bool {
	return result.Outcome == providers.OptedOut || result.Outcome == providers.Unreachable && channel == shop.Email
}

// addObjection takes effect in the unit at once, and in the ledger when the unit is saved.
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

// saveProviderFeedback tells the stores and the ledger what providers have said of accounts and addresses.
func (u *unit) saveProviderFeedback(ctx context.Context, tx pgx.Tx) error {
	if err := u.judgeAccounts(ctx, tx); err != nil {
		return err
	}
	return u.config.Consents.Object(ctx, tx, u.store.ID, u.objections)
}
