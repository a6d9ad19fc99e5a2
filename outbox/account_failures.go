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

	// suspectWindow and maxSuspects bound the age and the number of the failures that count against an account.
	suspectWindow = 30 * 24 * time.Hour
	maxSuspects   = 1000
)

// noteSuspicion sets SuspectedAt if the failure may be the account's fault, and clears it otherwise.
func (m *Message) noteSuspicion(result providers.Result, now time.Time) {
	transient := result.Outcome == providers.Retry && result.RateLimited && m.tries < toleratedRateLimits
	m.SuspectedAt = time.Time{}
	if result.BlamesAccount() || result.Unexplained() && !transient && !OverLongLimit(result) {
		m.SuspectedAt = now
	}
}

// Suspect is a message whose latest failure may have been its account's fault.
type Suspect struct {
	shop.MessageRef
	At     time.Time
	Failed bool // it has failed for good; otherwise it waits for another try, or was cancelled
	Repeat bool // an earlier message of its cart was already excused as this account's fault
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

// The index orders messages by the time of their permit and not of their success. So the query takes the 200 latest by
// permit, and finds the latest success among them.
const lastSuccessSQL = `
	SELECT coalesce(max(at), @since) FROM (
		SELECT CASE WHEN @late THEN coalesce(delivered_at, answered_at) ELSE answered_at END AS at FROM outbox
		WHERE store_id = @store AND account_id = @account AND permitted_at >= @since
			AND (status = 'delivered' OR status = 'sent' AND (NOT @late OR permitted_at < @permitted))
		ORDER BY permitted_at DESC LIMIT 200) latest`

// LastSuccess returns when the account that sent a failed message last had a success. If it has had none, LastSuccess
// returns the earliest time from which failures count.
//
// Late says that the provider accepted the message and failed it afterwards. A newer message that has only been
// accepted is then no success, since its own failure may still be on its way.
func (o *Outbox) LastSuccess(ctx context.Context, tx pgx.Tx, store shop.StoreID, failed *Message, late bool) (time.Time, error) {
	at, err := db.One(ctx, tx, pgx.RowTo[time.Time], lastSuccessSQL, pgx.NamedArgs{
		"store": store, "account": failed.Account, "late": late, "permitted": failed.PermittedAt, "since": o.config.Now().Add(-suspectWindow),
	})
	if err != nil {
		return at, fmt.Errorf("find the account's last success: %w", err)
	}
	return at, nil
}
