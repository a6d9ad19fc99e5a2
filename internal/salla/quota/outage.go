package quota

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

const (
	// A backoff begins only after this many failures in a row across this many stores, so that one broken store can
	// neither start an outage nor prolong it.
	outageFailures = 10
	outageStores   = 3

	longestBackoff = 5 * time.Minute

	// Down forgets an outage that no call has confirmed for this long. Tokens are not refreshed during an outage, so if
	// every token had expired, no call could ever succeed and end it.
	outageMemory = 5 * time.Minute
)

var (
	platformDown    = alert.Condition{Kind: alert.PlatformDown}
	sayPlatformDown = shop.NewSentence("platform_down",
		"Calls to several stores keep failing. Every store waits, and is tried again at intervals.")
)

type outcome struct {
	store  shop.StoreID
	failed bool
}

// outage is what has failed since the last success.
type outage struct {
	failures     int      // since the last backoff
	stores       []string // that had them, up to runStores
	failedAt     time.Time
	backoffs     int
	blockedUntil time.Time
}

const selectOutage = `SELECT failures, stores, failed_at, backoffs, blocked_until FROM outage`

func scanOutage(row pgx.CollectableRow) (o outage, err error) {
	err = row.Scan(&o.failures, &o.stores, db.ScanTime(&o.failedAt), &o.backoffs, db.ScanTime(&o.blockedUntil))
	return o, err
}

func (o *outage) record(call outcome, now time.Time, retryBase time.Duration) {
	if !call.failed {
		*o = outage{}
		return
	}
	if now.Before(o.blockedUntil) {
		return // the call was made before the backoff began
	}
	o.failures, o.failedAt = o.failures+1, now
	if len(o.stores) < outageStores && !slices.Contains(o.stores, string(call.store)) {
		o.stores = append(o.stores, string(call.store))
	}
	if o.failures >= outageFailures && len(o.stores) == outageStores {
		o.failures, o.stores, o.backoffs = 0, nil, o.backoffs+1
		o.blockedUntil = now.Add(min(backoff.Delay(retryBase, o.backoffs), longestBackoff))
	}
}

// Down reports whether the platform as a whole is failing. That outlasts a
// backoff: it ends with a success, or some minutes after the last sign of trouble.
func (q *Quota) Down(ctx context.Context) (bool, error) {
	o, err := db.One(ctx, q.config.Pool, scanOutage, selectOutage)
	if err != nil {
		return false, fmt.Errorf("read the platform's state: %w", err)
	}
	recently := q.config.Now().Add(-outageMemory)
	return o.backoffs > 0 && (o.blockedUntil.After(recently) || o.failedAt.After(recently)), nil
}

func (q *Quota) recordOutcomes(ctx context.Context, _ struct{}, calls []outcome) ([]struct{}, error) {
	return make([]struct{}, len(calls)), db.Tx(ctx, q.config.Pool, func(tx pgx.Tx) error {
		o, err := db.One(ctx, tx, scanOutage, selectOutage+` FOR UPDATE`)
		if err != nil {
			return err
		}
		wasDown, now := o.backoffs > 0, q.config.Now()
		for _, call := range calls {
			o.record(call, now, q.config.RetryBase)
		}
		_, err = tx.Exec(ctx, `UPDATE outage SET failures = $1, stores = $2, failed_at = $3, backoffs = $4, blocked_until = $5`,
			o.failures, o.stores, db.Time(o.failedAt), o.backoffs, db.Time(o.blockedUntil))
		if err == nil && o.blockedUntil.After(now) {
			err = spell.Expect(ctx, tx, platformFailing(), now, o.blockedUntil)
		}
		switch down := o.backoffs > 0; {
		case err != nil || down == wasDown:
			return err
		case down:
			db.AfterCommit(tx, func() { q.config.Logger.Warn("the platform is failing; backing off for every store") })
			return alert.Raise(ctx, tx, platformDown, sayPlatformDown, now)
		default:
			db.AfterCommit(tx, func() { q.config.Logger.Info("the platform answers again") })
			return errors.Join(spell.End(ctx, tx, platformFailing(), now), alert.Resolve(ctx, tx, platformDown, now))
		}
	})
}
