package outbox

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

const (
	limitWindow = 24 * time.Hour
	// recountEvery is how often the allowance is counted afresh, which gives back what failed messages had used.
	recountEvery = 10 * time.Minute
)

// dailyAllowance returns how many messages are worth claiming under an account's daily limit. Counting a day's messages is
// costly, so the result is stored. Another sender may spend it at any moment, so only takeAllowance lets a message go.
func (o *Outbox) dailyAllowance(ctx context.Context, lane Lane, account shop.Account) (int, error) {
	switch {
	case account.LimitUnread:
		return 0, nil
	case account.DailyLimit == 0:
		return math.MaxInt, nil
	}
	left, err := db.One(ctx, o.config.Pool, pgx.RowTo[int],
		`SELECT allowance FROM paces WHERE store_id = $1 AND account_id = $2 AND counted_for = $3 AND recount_at > $4`,
		lane.Store, account.ID, account.DailyLimit, o.config.Now())
	if errors.Is(err, shop.ErrNotFound) {
		err = db.Tx(ctx, o.config.Pool, func(tx pgx.Tx) (err error) {
			left, err = o.recount(ctx, tx, lane, account)
			return err
		})
	}
	if err != nil {
		return 0, fmt.Errorf("read the account's daily allowance: %w", err)
	}
	return left, nil
}

// takeAllowance takes up to so many messages off an account's stored allowance, and returns how many it got. An allowance
// that runs out is counted afresh.
func (o *Outbox) takeAllowance(ctx context.Context, through laneAccount, wanted int) (int, error) {
	if through.account.DailyLimit == 0 {
		return wanted, nil
	}
	taken, err := db.One(ctx, o.config.Pool, pgx.RowTo[int], `
		UPDATE paces SET allowance = allowance - taken, recount_at = CASE WHEN allowance > taken THEN recount_at END
		FROM (SELECT least(allowance, $3) FROM paces WHERE store_id = $1 AND account_id = $2 FOR UPDATE) locked (taken)
		WHERE store_id = $1 AND account_id = $2 RETURNING taken`, through.lane.Store, through.account.ID, wanted)
	if err != nil && !errors.Is(err, shop.ErrNotFound) { // a crash of the server empties the table
		return 0, fmt.Errorf("take from the account's daily allowance: %w", err)
	}
	return taken, nil
}

// dayCount is how much of its limit a lane has used in the last 24 hours. The limit is on people and this counts carts,
// so it may be too high but never too low.
type dayCount struct {
	reached, claimed, waiting int
	oldest                    time.Time // of the messages that reached someone
}

// dayCountSQL counts the messages of the whole channel and not of one account, because connecting the same number again
// makes a new account but does not reset the provider's limit.
const dayCountSQL = `
	SELECT * FROM
		(SELECT count(DISTINCT cart_id), min(permitted_at) FROM outbox
			WHERE store_id = $1 AND channel = $2 AND permitted_at > $4 AND status NOT IN ('failed', 'withheld')) reached,
		(SELECT count(*) FILTER (WHERE lease_until > now()), count(*) FILTER (WHERE lease_until IS NULL OR lease_until <= now()) FROM outbox
			WHERE store_id = $1 AND channel = $2 AND status = 'pending' AND due_at <= $3) due`

func (o *Outbox) recount(ctx context.Context, tx pgx.Tx, lane Lane, account shop.Account) (int, error) {
	// The row is locked before the count. Otherwise a message could be claimed after the count and taken off the old
	// allowance, and the new one would not know of it.
	_, err := tx.Exec(ctx, `
		INSERT INTO paces (store_id, account_id, counted_for) VALUES ($1, $2, $3)
		ON CONFLICT (store_id, account_id) DO UPDATE SET counted_for = $3`, lane.Store, account.ID, account.DailyLimit)
	if err != nil {
		return 0, err
	}
	var day dayCount
	now := o.config.Now()
	err = tx.QueryRow(ctx, dayCountSQL, lane.Store, lane.Channel, now, now.Add(-limitWindow)).
		Scan(&day.reached, db.ScanTime(&day.oldest), &day.claimed, &day.waiting)
	if err != nil {
		return 0, err
	}
	left, next := max(account.DailyLimit-day.reached-day.claimed, 0), now.Add(recountEvery)
	switch freed := day.oldest.Add(limitWindow); {
	case left == 0 && day.claimed > 0: // the gate may yet refuse some of those
		next = now
	case left == 0 && freed.Before(next):
		next = freed
	}
	_, err = tx.Exec(ctx, `UPDATE paces SET allowance = $3, recount_at = $4 WHERE store_id = $1 AND account_id = $2`,
		lane.Store, account.ID, left, next)
	if err != nil {
		return 0, err
	}
	var trouble shop.Explanation
	if day.waiting > left {
		if err := spell.Expect(ctx, tx, lane.overLimit(), now, next); err != nil {
			return 0, err
		}
		trouble = sayDailyLimit(account.DailyLimit)
	}
	full := alert.Condition{Store: lane.Store, Kind: alert.ChannelDailyLimit, Subject: string(lane.Channel)}
	return left, alert.Set(ctx, tx, full, trouble, now)
}
