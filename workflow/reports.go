package workflow

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/workflow/shop"
)

// Record commits what a provider said, together with what follows for the cart.
func (g gate) Record(ctx context.Context, report outbox.Report) error {
	_, err := g.reports.Do(ctx, report.Store, report)
	return err
}

func (e *Engine) recordReports(ctx context.Context, store shop.StoreID, reports []outbox.Report) ([]struct{}, error) {
	s := scope{carts: db.Column(reports, func(r outbox.Report) shop.CartID { return r.Cart })}
	return make([]struct{}, len(reports)), e.transact(ctx, store, s, func(tx pgx.Tx, u *unit) error {
		refused := map[shop.AccountID]string{}
		for _, report := range reports {
			u.recordReport(report)
			if outcome := report.Result.Outcome; !report.Lookup && (outcome == providers.BadCredential || outcome == providers.BadConfig) {
				refused[report.Account] = report.Result.Code
			}
		}
		for account, code := range refused {
			if err := e.config.Stores.PauseAccount(ctx, tx, store, account, code); err != nil {
				return err
			}
		}
		return nil
	})
}

func (u *unit) recordReport(report outbox.Report) {
	if u.cause = byReply; report.Lookup {
		u.cause = byLookup
	}
	c := u.carts[report.Cart]
	m := c.message(report.Attempt)
	u.changeMessage(c, m, nil, func() { u.config.Outbox.Record(m, report, u.now) })
	u.advance(c)
}
