package world

import (
	"time"

	"github.com/awda/awda/internal/base/alert"
)

const (
	patience = 5 * time.Minute
	glance   = 5 * time.Millisecond
)

// Await waits until a condition holds.
func (w *World) Await(what string, holds func() bool) {
	w.Host.Helper()
	for began := time.Now(); !holds(); time.Sleep(glance) {
		w.must(w.Host.Context().Err())
		if time.Since(began) > patience {
			w.Host.Fatalf("waited %s for %s", patience, what)
		}
	}
}

// One statement, so that work cannot slip from one queue to the next unseen. Work
// that needs Salla counts only while Salla may be called.
const busySQL = `
	WITH callable AS (
		SELECT s.id, s.paused OR hold(s) <> '' AS paused FROM stores s LEFT JOIN quotas q ON q.store_id = s.id, outage
		WHERE s.connection = 'ok' AND coalesce(greatest(q.blocked_until, outage.blocked_until) <= $1, true)
	)
	SELECT EXISTS (SELECT FROM inbox_queue WHERE status = 'due' AND due_at <= $1)
		OR EXISTS (SELECT FROM stores WHERE profile_due_at <= $1)
		OR EXISTS (SELECT FROM stores, outage WHERE refresh_due_at <= $1 AND coalesce(blocked_until <= $1, true))
		OR EXISTS (SELECT FROM sweep_states WHERE due_at <= $1)
		OR EXISTS (SELECT FROM subscription_checks WHERE due_at <= $1)
		OR EXISTS (SELECT FROM details WHERE due_at <= $1 AND store_id IN (SELECT id FROM callable))
		OR EXISTS (SELECT FROM opt_ins WHERE expires_at <= $1)
		OR EXISTS (SELECT FROM template_checks WHERE due_at <= $1)
		OR EXISTS (SELECT FROM accounts WHERE replaced_at IS NULL AND (resume_at <= $1
			OR check_due_at <= $1 AND store_id IN (SELECT id FROM stores WHERE connection <> 'uninstalled')))
		OR EXISTS (SELECT FROM link_hosts WHERE due_at <= $1)
		OR EXISTS (SELECT FROM letters WHERE due_at <= $1)
		OR $2 AND EXISTS (SELECT FROM (` + alert.UnmailedSQL + `) a WHERE store_id = '' OR store_id IN (
			SELECT id FROM contacts JOIN stores ON id = store_id WHERE connection <> 'uninstalled'))
		OR EXISTS (SELECT FROM carts WHERE wake_at <= $1)
		OR EXISTS (SELECT FROM carts WHERE read_at <= $1 AND (lease_until > now() OR store_id IN (SELECT id FROM callable)))
		OR EXISTS (SELECT FROM outbox WHERE claim IS NOT NULL OR status IN ('unknown', 'sent') AND due_at <= $1)
		OR EXISTS (SELECT FROM webhook_endpoints WHERE feed_waits(store_id, feed_cursor))
		OR EXISTS (SELECT FROM webhook_deliveries WHERE due_at <= $1)
		OR EXISTS (SELECT FROM sources WHERE quiet_at <= $1)
		OR EXISTS (SELECT FROM coupons WHERE due_at <= $1 AND store_id IN (SELECT id FROM callable))
		OR EXISTS (
			SELECT FROM outbox o
			JOIN callable s ON s.id = o.store_id AND NOT s.paused
			JOIN accounts a ON a.store_id = s.id AND a.channel = o.channel AND a.replaced_at IS NULL AND (a.paused_by IS NULL OR a.probe_at <= $1)
			WHERE o.status = 'pending' AND o.due_at <= $1
				AND NOT EXISTS (SELECT FROM paces WHERE store_id = s.id AND account_id = a.id
				AND (blocked_until > $1 OR allowance = 0 AND counted_for = a.daily_limit AND recount_at > $1)))`

const nextDueSQL = `
	SELECT least($2, min(at)) FROM (
		SELECT due_at FROM inbox_queue WHERE status = 'due'
		UNION ALL SELECT unnest(ARRAY[wake_at, read_at]) FROM carts
		UNION ALL SELECT due_at FROM outbox
		UNION ALL SELECT refresh_due_at FROM stores
		UNION ALL SELECT due_at FROM sweep_states
		UNION ALL SELECT due_at FROM coupons
		UNION ALL SELECT due_at FROM webhook_deliveries
		UNION ALL SELECT quiet_at FROM sources
		UNION ALL SELECT due_at FROM template_checks
		UNION ALL SELECT due_at FROM link_hosts
		UNION ALL SELECT due_at FROM letters
		UNION ALL SELECT unnest(ARRAY[blocked_until, recount_at]) FROM paces
		UNION ALL SELECT unnest(ARRAY[probe_at, resume_at, check_due_at]) FROM accounts WHERE replaced_at IS NULL
		UNION ALL SELECT blocked_until FROM quotas
		UNION ALL SELECT blocked_until FROM outage
	) due (at) WHERE at > $1`

// Settle waits until Awda has done everything that is due. What has not been
// sent by then will not be, until something changes or time passes.
func (w *World) Settle() {
	w.Host.Helper()
	idle := func() bool {
		var busy bool
		w.must(w.Pool.QueryRow(w.Host.Context(), busySQL, w.Clock.Now(), w.Config.SMTPURL != "").Scan(&busy))
		return !busy
	}
	// Twice, since work that is queued just after the clock was read is not yet due by it.
	w.Await("Awda to finish what is due", func() bool {
		if !idle() {
			return false
		}
		return idle()
	})
}

// Skip settles, moves the clock ahead in one jump, and settles again.
func (w *World) Skip(d time.Duration) {
	w.Host.Helper()
	w.Settle()
	w.Clock.Skip(d)
	w.Settle()
}

// Pass lets time go by as it really would: it stops at each moment when something
// falls due, and settles there.
func (w *World) Pass(d time.Duration) {
	w.Host.Helper()
	for end := w.Clock.Now().Add(d); ; {
		// Read first, so that what falls due just after Awda has settled is not skipped over.
		now := w.Clock.Now()
		w.Settle()
		var next time.Time
		if !now.Before(end) {
			return
		}
		w.must(w.Pool.QueryRow(w.Host.Context(), nextDueSQL, now, end).Scan(&next))
		w.Settle() // whatever fell due while we asked
		w.Clock.SkipTo(next)
	}
}
