package workflow

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
)

// dayCount is how much of the store's daily cap is used.
type dayCount struct{ sent, limit int }

func (d dayCount) full() bool { return d.limit > 0 && d.sent >= d.limit }

// countDay counts the messages that a store with a daily cap has sent today. It takes a lock for the whole store, so
// that two permits cannot both use the day's last message. That lock comes after those of people and carts.
func (u *unit) countDay(ctx context.Context, tx pgx.Tx) (err error) {
	if u.day.limit = u.policy.Document.DailyCap; u.day.limit == 0 {
		return nil
	}
	if _, err = tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, db.LockKey("daily cap", string(u.store.ID))); err == nil {
		u.day.sent, err = u.config.Outbox.PermittedSince(ctx, tx, u.store.ID, midnight(u.now, u.store.Zone, 0), u.day.limit)
	}
	if err != nil {
		return fmt.Errorf("count the day's messages: %w", err)
	}
	return nil
}

// tomorrow returns when the store's next day first allows the cart's reminder.
func (u *unit) tomorrow(c *cart, plan *cartPlan) time.Time {
	start := midnight(u.now, u.store.Zone, 1)
	if then := u.document(c).Plan(*plan.Facts, start); then.Verdict == policy.Send {
		return then.Next.At
	}
	return start
}

// midnight returns the start of the day that lies some days after a time's.
func midnight(t time.Time, zone *time.Location, daysLater int) time.Time {
	year, month, day := t.In(zone).Date()
	return time.Date(year, month, day+daysLater, 0, 0, 0, 0, zone)
}
