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
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const (
	// maxBookedAhead is how long a claimed message may wait for its slot. No more are claimed than fit in that time.
	maxBookedAhead = 500 * time.Millisecond

	// After a provider refuses a message for its rate limit, the account sends nothing for firstPause. It then leaves
	// firstInterval between messages until slowFor has passed. Each further refusal in that time is a strike, which
	// doubles both the pause and the interval.
	firstPause    = time.Second
	firstInterval = 50 * time.Millisecond
	slowFor       = 10 * time.Minute
	maxStrikes    = 6

	// longLimit is the shortest Retry-After that raises an alert.
	longLimit = time.Hour
)

// pace is how fast one account may be given messages, by all processes together.
type pace struct {
	store    shop.StoreID
	account  shop.AccountID
	blocked  bool
	interval time.Duration // between messages; zero for no limit
	room     int           // how many may be claimed now
}

func (o *Outbox) paceOf(ctx context.Context, lane Lane, id shop.AccountID, account Account) (pace, error) {
	type row struct {
		Booked       time.Duration
		Strikes      int
		BlockedUntil time.Time
		Alerted      bool
	}
	r, err := db.One(ctx, o.config.Pool, pgx.RowToStructByPos[row], `
		SELECT greatest(free_at - clock_timestamp(), '0s'), strikes, coalesce(blocked_until, 'epoch'), alerted
		FROM paces WHERE store_id = $1 AND account_id = $2`, lane.Store, id)
	if err != nil && !errors.Is(err, shop.ErrNotFound) {
		return pace{}, fmt.Errorf("read the account's pace: %w", err)
	}
	now := o.config.Now()
	p := pace{store: lane.Store, account: id, blocked: r.BlockedUntil.After(now)}
	if pacer, ok := account.Sender.(providers.Pacer); ok {
		p.interval = time.Second / time.Duration(pacer.PerSecond())
	}
	if r.BlockedUntil.Add(slowFor).After(now) {
		p.interval = max(p.interval, firstInterval<<(r.Strikes-1))
	}
	switch {
	case p.blocked:
		return p, nil
	case p.interval == 0:
		p.room = math.MaxInt
	case r.Booked < maxBookedAhead:
		p.room = 1 + int((maxBookedAhead-r.Booked)/p.interval)
	}
	if r.Alerted {
		return p, o.resolveLimitAlert(ctx, lane, id)
	}
	return p, nil
}

// bookSlots reserves the account's next times to send, and returns the first.
func (o *Outbox) bookSlots(ctx context.Context, p pace, slots int) (time.Time, error) {
	if p.interval == 0 {
		return time.Time{}, nil
	}
	wait, err := db.One(ctx, o.config.Pool, pgx.RowTo[time.Duration], `
		INSERT INTO paces AS p (store_id, account_id, free_at) VALUES ($1, $2, clock_timestamp() + $3::interval)
		ON CONFLICT (store_id, account_id) DO UPDATE SET free_at = greatest(p.free_at, clock_timestamp()) + $3::interval
		RETURNING free_at - $3::interval - clock_timestamp()`, p.store, p.account, time.Duration(slots)*p.interval)
	if err != nil {
		return time.Time{}, fmt.Errorf("book the account's turns: %w", err)
	}
	return time.Now().Add(wait), nil
}

// OverLongLimit reports whether a result says that the account is over a limit which
// waiting a little will not lift.
func OverLongLimit(result providers.Result) bool {
	return result.RateLimited && result.RetryAfter >= longLimit
}

func (d dispatcher) slowDown(ctx context.Context, lane Lane, id shop.AccountID, result providers.Result) error {
	if !result.RateLimited {
		return nil
	}
	return db.Tx(ctx, d.config.Pool, func(tx pgx.Tx) error { return d.SlowDown(ctx, tx, lane, id, result) })
}

// SlowDown pauses an account's sending after its provider has refused a message for a rate limit. Refusals that arrive
// during the pause add no strike, because those messages were already on their way.
func (o *Outbox) SlowDown(ctx context.Context, tx pgx.Tx, lane Lane, id shop.AccountID, result providers.Result) error {
	now, asked, long := o.config.Now(), min(result.RetryAfter, maxRetryAfter), OverLongLimit(result)
	until, err := db.One(ctx, tx, pgx.RowTo[time.Time], `
		INSERT INTO paces AS p (store_id, account_id, strikes, blocked_until, alerted)
		VALUES ($1, $2, 1, $3::timestamptz + greatest($4::interval, $5::interval), $8)
		ON CONFLICT (store_id, account_id) DO UPDATE SET alerted = p.alerted OR $8, (strikes, blocked_until) = (
			SELECT n, greatest(p.blocked_until, $3::timestamptz + greatest($4::interval, $5::interval * 2 ^ (n - 1)))
			FROM (SELECT CASE
				WHEN p.blocked_until > $3 THEN p.strikes
				WHEN p.blocked_until + $6::interval > $3 THEN least(p.strikes + 1, $7)
				ELSE 1
			END) next (n))
		RETURNING blocked_until`, lane.Store, id, now, asked, min(firstPause, o.config.RetryBase), slowFor, maxStrikes, long)
	if err != nil {
		return err
	}
	if err := spell.Expect(ctx, tx, lane.overLimit(), now, until); err != nil || !long {
		return err
	}
	return alert.Raise(ctx, tx, lane.limitAlert(), sayOverLimit(result.Code, now.Add(asked)), now)
}

func (o *Outbox) resolveLimitAlert(ctx context.Context, lane Lane, id shop.AccountID) error {
	now := o.config.Now()
	return db.Tx(ctx, o.config.Pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `UPDATE paces SET alerted = false WHERE store_id = $1 AND account_id = $2 AND blocked_until <= $3`,
			lane.Store, id, now)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		return alert.Resolve(ctx, tx, lane.limitAlert(), now)
	})
}

func (l Lane) limitAlert() alert.Condition {
	return alert.Condition{Store: l.Store, Kind: alert.ChannelLimited, Subject: string(l.Channel)}
}

func (l Lane) overLimit() spell.Obstacle {
	return spell.Obstacle{Store: l.Store, Cause: shop.WaitChannelLimit, Holds: spell.On(l.Channel)}
}
