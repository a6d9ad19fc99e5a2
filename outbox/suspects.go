package outbox

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const (
	// toleratedRateLimits is how often a message may meet a rate limit before that counts
	// against its account. A few such refusals are part of any busy minute.
	toleratedRateLimits = 5

	// suspectWindow bounds how far back a run of failures reaches, and maxSuspects how long it is.
	suspectWindow = 30 * 24 * time.Hour
	maxSuspects   = 1000
)

// noteSuspicion notes whether a failure may be the account's fault.
func (m *Message) noteSuspicion(result providers.Result, now time.Time) {
	passing := result.Outcome == providers.Retry && result.RateLimited && m.tries < toleratedRateLimits
	m.SuspectedAt = time.Time{}
	if result.BlamesAccount() || result.Unexplained() && !passing && !OverLongLimit(result) {
		m.SuspectedAt = now
	}
}

// Suspect is a message whose latest failure may have been its account's fault.
type Suspect struct {
	shop.MessageRef
	At     time.Time
	Failed bool // for good; otherwise it waits for another try, or has been cancelled
	Repeat bool // a failure of its cart has been put down to this account before
}

// Suspects returns an account's suspects since a time, newest first.
func (*Outbox) Suspects(ctx context.Context, tx pgx.Tx, store shop.StoreID, account shop.AccountID, since time.Time) ([]Suspect, error) {
	suspects, err := db.Collect(ctx, tx, func(row pgx.CollectableRow) (s Suspect, err error) {
		err = row.Scan(&s.Cart, &s.Attempt, &s.At, &s.Failed, &s.Repeat)
		return s, err
	}, `
		SELECT cart_id, attempt, suspected_at, status = 'failed',
			EXISTS (SELECT FROM outbox WHERE store_id = $1 AND cart_id = m.cart_id AND account_id = $2 AND excused)
		FROM outbox m WHERE store_id = $1 AND account_id = $2 AND suspected_at >= $3 AND NOT excused
		ORDER BY suspected_at DESC LIMIT $4`, store, account, since, maxSuspects)
	if err != nil {
		return nil, fmt.Errorf("list the account's failures: %w", err)
	}
	return suspects, nil
}

// The index orders messages by their permits, so the latest news is looked for among the latest few hundred.
const lastSuccessSQL = `
	SELECT coalesce(max(at), @since) FROM (
		SELECT CASE WHEN @late THEN coalesce(delivered_at, answered_at) ELSE answered_at END AS at FROM outbox
		WHERE store_id = @store AND account_id = @account AND permitted_at >= @since
			AND (status = 'delivered' OR status = 'sent' AND (NOT @late OR permitted_at < @permitted))
		ORDER BY permitted_at DESC LIMIT 200) latest`

// LastSuccess returns when the account of a failed message last showed that it works,
// or else the earliest time from which its failures count.
//
// A late failure is one that follows acceptance. Against that, the acceptance of a
// newer message proves nothing, since its own failure may still be on its way.
func (o *Outbox) LastSuccess(ctx context.Context, tx pgx.Tx, store shop.StoreID, failed *Message, late bool) (time.Time, error) {
	at, err := db.One(ctx, tx, pgx.RowTo[time.Time], lastSuccessSQL, pgx.NamedArgs{
		"store": store, "account": failed.Account, "late": late, "permitted": failed.PermittedAt, "since": o.config.Now().Add(-suspectWindow),
	})
	if err != nil {
		return at, fmt.Errorf("find the account's last success: %w", err)
	}
	return at, nil
}
