package tenant

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const (
	checkEvery = 24 * time.Hour
	// checkLimitEvery is how often an account with a daily limit is checked, since Meta may raise it within hours.
	checkLimitEvery = 6 * time.Hour
	// retryLimitAfter is how soon an account that has passed is checked again if its limit could not be read.
	retryLimitAfter = time.Hour
	// unclearChecksToAlert is how many checks in a row must get no clear
	// answer before an alert is raised. A clear refusal raises one at once.
	unclearChecksToAlert = 4
)

// firstCheck returns when a new account is first checked. One with a daily limit is checked at once, because its reminders
// wait until the check has read that limit. (WhatsApp's check also lets shoppers' requests to stop arrive.) Other accounts
// wait a moment, so that the merchant can test them and correct a mistake before an alert is raised.
func (s *Stores) firstCheck(hasLimit bool) time.Time {
	if hasLimit {
		return s.config.Now()
	}
	return s.config.Now().Add(4 * s.config.RetryBase)
}

// accountCheck is a claimed check.
type accountCheck struct {
	Channel    shop.Channel
	Failures   int
	DailyLimit int

	limitUnreadable bool
}

// AccountCheckQueue checks each installed store's accounts without sending anything. A failure
// raises an alert but never pauses the channel, since an account that fails its check may still be able to send.
func (s *Stores) AccountCheckQueue(poll time.Duration) queue.Queue {
	return queue.Jobs[accountKey, accountCheck]{
		Name: "account checks", Backlog: `SELECT a.check_due_at, NULL FROM accounts a JOIN stores s ON s.id = a.store_id
			WHERE a.replaced_at IS NULL AND s.connection <> 'uninstalled'`,
		Logger: s.config.Logger, Poll: poll, PerLane: 1,
		Due: db.Due[accountKey](s.config.Pool, s.config.Now, `
			SELECT a.store_id, a.id FROM accounts a JOIN stores s ON s.id = a.store_id
			WHERE a.replaced_at IS NULL AND a.check_due_at <= $1 AND coalesce(a.lease_until <= now(), true)
				AND s.connection <> 'uninstalled'
			ORDER BY a.check_due_at LIMIT 50`),
		Claim: func(ctx context.Context, key accountKey, _ int) ([]accountCheck, error) {
			return db.Claim(ctx, s.config.Pool, pgx.RowToStructByPos[accountCheck], `
				UPDATE accounts SET lease_until = clock_timestamp() + $4::interval
				WHERE `+db.Unleased("accounts", "store_id = $1 AND id = $2 AND check_due_at <= $3", "id", "1")+`
				RETURNING channel, check_failures, daily_limit`, key.Store, key.ID, s.config.Now(), s.config.Lease)
		},
		Do: s.checkAccount,
	}
}

func (s *Stores) checkAccount(ctx context.Context, key accountKey, check accountCheck) error {
	account, err := s.Account(ctx, key.Store, key.ID)
	if err != nil {
		return err
	}
	result := providers.Result{Outcome: providers.Accepted}
	if checker, ok := account.Sender.(providers.Checker); ok {
		call, cancel := context.WithTimeout(ctx, account.Timeout)
		defer cancel()
		result = checker.Check(call)
	}
	if limit, err := dailyLimit(ctx, account); err == nil {
		check.DailyLimit = limit
	} else { // the last one that was read stays in force
		check.limitUnreadable = true
		s.config.Logger.Info("cannot read an account's daily limit", "store", key.Store, "channel", check.Channel, "error", err)
	}
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error { return s.recordCheck(ctx, tx, key, check, result) })
}

func dailyLimit(ctx context.Context, account outbox.Account) (int, error) {
	limiter, ok := account.Sender.(providers.DailyLimiter)
	if !ok {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, account.Timeout)
	defer cancel()
	return limiter.DailyLimit(ctx)
}

func (s *Stores) recordCheck(ctx context.Context, tx pgx.Tx, key accountKey, check accountCheck, result providers.Result) error {
	p, err := lockPause(ctx, tx, key)
	if errors.Is(err, shop.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	var (
		failures int
		failure  string
	)
	wait := checkEvery
	switch {
	case result.Outcome != providers.Accepted:
		failures = check.Failures + 1
		wait = backoff.Delay(4*s.config.RetryBase, failures)
		if result.BlamesAccount() || failures >= unclearChecksToAlert {
			failure = result.Code
		}
	case check.limitUnreadable:
		wait = retryLimitAfter
	case check.DailyLimit > 0:
		wait = checkLimitEvery
	}
	now := s.config.Now()
	_, err = tx.Exec(ctx, `
		UPDATE accounts SET check_due_at = @due_at, check_failures = @failures, lease_until = NULL,
			daily_limit = @daily_limit, limit_unread = false,
			check_failure = CASE WHEN @failures > 0 AND @failure = '' THEN check_failure ELSE @failure END
		WHERE store_id = @store AND id = @id`, pgx.NamedArgs{
		"store": key.Store, "id": key.ID, "due_at": now.Add(wait), "failures": failures, "failure": failure, "daily_limit": check.DailyLimit,
	})
	if err != nil {
		return err
	}
	about := func(kind alert.Kind) alert.Condition {
		return alert.Condition{Store: key.Store, Kind: kind, Subject: string(check.Channel)}
	}
	if check.DailyLimit == 0 {
		if err := alert.Resolve(ctx, tx, about(alert.ChannelDailyLimit), now); err != nil {
			return err
		}
	}
	switch {
	case failures == 0:
		return alert.Resolve(ctx, tx, about(alert.AccountCheckFailed), now)
	case failure != "" && p.cause == "": // a paused channel has an alert already
		return alert.Raise(ctx, tx, about(alert.AccountCheckFailed), sayCheckFailed(failure), now)
	}
	return nil
}

func (s *Stores) repeatFailedCheck(ctx context.Context, q db.Querier, key accountKey) error {
	_, err := q.Exec(ctx, `UPDATE accounts SET check_due_at = $3 WHERE store_id = $1 AND id = $2 AND check_failures > 0`,
		key.Store, key.ID, s.config.Now())
	return err
}

// AccountPassedTest repeats an account's check if it had failed, and brings its next probe
// forward if it is paused, so that a merchant who has mended something need not wait.
func (s *Stores) AccountPassedTest(ctx context.Context, store shop.StoreID, id shop.AccountID) error {
	if err := s.repeatFailedCheck(ctx, s.config.Pool, accountKey{store, id}); err != nil {
		return err
	}
	_, err := s.config.Pool.Exec(ctx, `UPDATE accounts SET probe_at = $3 WHERE store_id = $1 AND id = $2 AND probe_at > $3`,
		store, id, s.config.Now())
	return err
}
