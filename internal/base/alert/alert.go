// Package alert records conditions that need a person. A condition has one open
// alert however often it is raised, and keeps its history when it is resolved.
package alert

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/eventlog"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Kind names a condition.
type Kind string

// The kinds.
const (
	ChannelPaused      Kind = "channel_paused"
	ChannelLimited     Kind = "channel_limited"
	ChannelDailyLimit  Kind = "channel_daily_limit"
	AccountCheckFailed Kind = "account_check_failed"
	CouponsFailing     Kind = "coupons_failing"
	CodeUnusable       Kind = "code_unusable" // its subject is the code
	DeadLetterBlocking Kind = "dead_letter_blocking"
	CartFlood          Kind = "cart_flood"
	Reauthorize        Kind = "reauthorize"
	RefreshFailing     Kind = "refresh_failing"
	RefreshUnknown     Kind = "refresh_unknown"
	WebhooksSilent     Kind = "webhooks_silent"
	SweepFailing       Kind = "sweep_failing"
	SubscriptionDrift  Kind = "subscription_drift"
	NoWebhookScope     Kind = "no_webhook_scope"
	EndpointOff        Kind = "endpoint_off"
	SourceQuiet        Kind = "source_quiet"
	PlatformDown       Kind = "platform_down"
	TemplateRejected   Kind = "template_rejected"
	TemplatesStuck     Kind = "templates_stuck"
	LinkHostFailing    Kind = "link_host_failing"
	PlanLapsed         Kind = "plan_lapsed"
	NobodyReachable    Kind = "nobody_reachable"
	QuotaSpent         Kind = "quota_spent"
	RemindersLate      Kind = "reminders_late"
	SeasonOvertaken    Kind = "season_overtaken"
	SeasonMissed       Kind = "season_missed"
	DetailsUnreadable  Kind = "details_unreadable"
	InstallLost        Kind = "install_lost"
)

// These kinds say which guess about the platform a store has contradicted.
const (
	OptInsUnmatched Kind = "opt_ins_unmatched"
	WebhooksRefused Kind = "webhooks_refused"
	PurchasesLag    Kind = "purchases_lag"
	TimesShifted    Kind = "times_shifted"
	CartIDsReused   Kind = "cart_ids_reused"
)

// These kinds say why the guard paused a store, or the channel that is the alert's subject.
const (
	GuardStale      Kind = "guard_stale"
	GuardUnknown    Kind = "guard_unknown"
	GuardOptOuts    Kind = "guard_opt_outs"
	GuardComplaints Kind = "guard_complaints"
)

// GuardKinds lists the guard's kinds.
func GuardKinds() []Kind { return []Kind{GuardStale, GuardUnknown, GuardOptOuts, GuardComplaints} }

// Condition is what an alert is about.
type Condition struct {
	Store   shop.StoreID // empty for the whole installation
	Kind    Kind
	Subject string // tells apart several of a kind, such as two paused channels
}

// Alert is one occurrence of a condition, from when it was raised until it was resolved.
type Alert struct {
	Condition
	ID         int64
	Detail     shop.Explanation // holds no name, address or secret
	Since      time.Time
	ResolvedAt time.Time // zero while it is open
}

// Both statements also log an event for the store's feed. The installation's own alerts have no store, so they log none.
// PostgreSQL leaves xmax at zero in a row that an upsert has inserted, which tells a new alert from an updated one.
const (
	raiseSQL = `
		WITH raised AS (
			INSERT INTO alerts (store_id, kind, subject, detail, since, sentences) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (store_id, kind, subject) WHERE resolved_at IS NULL
			DO UPDATE SET detail = excluded.detail, sentences = excluded.sentences
			WHERE (alerts.detail, alerts.sentences) IS DISTINCT FROM (excluded.detail, excluded.sentences)
			RETURNING store_id, id, xmax = 0 AS inserted
		) ` + eventlog.AppendSQL + `SELECT store_id, 'alert.raised', $5, id, NULL, NULL FROM raised WHERE inserted AND store_id <> ''`
	resolveSQL = `
		WITH resolved AS (
			UPDATE alerts SET resolved_at = $4 WHERE store_id = $1 AND kind = $2 AND subject = $3 AND resolved_at IS NULL
			RETURNING store_id, id
		) ` + eventlog.AppendSQL + `SELECT store_id, 'alert.resolved', $4, id, NULL, NULL FROM resolved WHERE store_id <> ''`
)

// Raise opens an alert for the condition and logs that as an event, or updates the open alert's detail.
// Declare the detail with [shop.NewSentence], so that the console and the emails can translate it.
func Raise(ctx context.Context, q db.Querier, c Condition, detail shop.Explanation, now time.Time) error {
	_, err := q.Exec(ctx, raiseSQL, c.Store, c.Kind, c.Subject, detail.English, now, detail.Sentences)
	if err != nil {
		return fmt.Errorf("raise the alert %s: %w", c.Kind, err)
	}
	return nil
}

// Resolve closes the condition's open alert, if it has one, and logs that as an event.
func Resolve(ctx context.Context, q db.Querier, c Condition, now time.Time) error {
	_, err := q.Exec(ctx, resolveSQL, c.Store, c.Kind, c.Subject, now)
	if err != nil {
		return fmt.Errorf("resolve the alert %s: %w", c.Kind, err)
	}
	return nil
}

// Set raises the condition with a detail, or resolves it if the detail is zero.
func Set(ctx context.Context, q db.Querier, c Condition, detail shop.Explanation, now time.Time) error {
	if detail.IsZero() {
		return Resolve(ctx, q, c, now)
	}
	return Raise(ctx, q, c, detail, now)
}

// Query selects a page of alerts, newest first.
type Query struct {
	Store     shop.StoreID // empty for every store's, and the installation's own
	Storeless bool         // only the installation's own
	Kinds     []Kind       // empty for every kind
	OpenOnly  bool
	Before    int64 // the last id of the page before; zero for the first page
	Limit     int
}

const columns = `store_id, kind, subject, id, detail, sentences, since, resolved_at`

func scanAlert(row pgx.CollectableRow) (a Alert, err error) {
	err = row.Scan(&a.Store, &a.Kind, &a.Subject, &a.ID, &a.Detail.English, &a.Detail.Sentences,
		db.ScanTime(&a.Since), db.ScanTime(&a.ResolvedAt))
	return a, err
}

// List lists alerts.
func List(ctx context.Context, q db.Querier, query Query) ([]Alert, error) {
	return db.Collect(ctx, q, scanAlert, `
		SELECT `+columns+` FROM alerts
		WHERE ($1 = '' AND NOT $5 OR store_id = $1) AND (NOT $2 OR resolved_at IS NULL) AND ($3::bigint = 0 OR id < $3)
			AND (coalesce(cardinality($6::text[]), 0) = 0 OR kind = ANY($6))
		ORDER BY id DESC LIMIT $4`, query.Store, query.OpenOnly, query.Before, query.Limit, query.Storeless, sliceutil.Strings(query.Kinds))
}

// StoresWith lists the stores that have an open alert of one of some kinds.
func StoresWith(ctx context.Context, q db.Querier, kinds ...Kind) ([]shop.StoreID, error) {
	return db.Collect(ctx, q, pgx.RowTo[shop.StoreID],
		`SELECT DISTINCT store_id FROM alerts WHERE resolved_at IS NULL AND kind = ANY($1)`, sliceutil.Strings(kinds))
}

// OpenDetail returns the detail of the condition's open alert, or zero if it has none.
func OpenDetail(ctx context.Context, q db.Querier, c Condition) (shop.Explanation, error) {
	open, err := db.Collect(ctx, q, scanAlert,
		`SELECT `+columns+` FROM alerts WHERE store_id = $1 AND kind = $2 AND subject = $3 AND resolved_at IS NULL`, c.Store, c.Kind, c.Subject)
	if len(open) == 0 {
		return shop.Explanation{}, err
	}
	return open[0].Detail, err
}

// OpenSubjects lists the subjects of a store's open alerts of one kind.
func OpenSubjects(ctx context.Context, q db.Querier, store shop.StoreID, kind Kind) ([]string, error) {
	return db.Collect(ctx, q, pgx.RowTo[string],
		`SELECT subject FROM alerts WHERE store_id = $1 AND kind = $2 AND resolved_at IS NULL`, store, kind)
}

// UnmailedSQL selects the open alerts that are yet to be emailed at the time $1.
// A condition that comes and goes is emailed at most once a day.
const UnmailedSQL = `
	SELECT store_id, id FROM alerts this WHERE resolved_at IS NULL AND mailed_at IS NULL AND NOT EXISTS (
		SELECT FROM alerts WHERE store_id = this.store_id AND kind = this.kind AND subject = this.subject
			AND mailed_at > $1::timestamptz - interval '24 hours')`

// MarkMailed marks a store's unmailed alerts as emailed, and returns them.
// The transaction should also queue the emails, so that each is written once.
func MarkMailed(ctx context.Context, tx pgx.Tx, store shop.StoreID, now time.Time) ([]Alert, error) {
	return db.Collect(ctx, tx, scanAlert, `
		UPDATE alerts SET mailed_at = $1
		WHERE store_id = $2 AND mailed_at IS NULL AND id IN (SELECT id FROM (`+UnmailedSQL+`) unmailed WHERE store_id = $2)
		RETURNING `+columns, now, store)
}

// Prune deletes a store's alerts that were resolved before the cutoff for carts.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	return p.DeleteWhere(ctx, "alerts", `resolved_at < $2`, before.Carts)
}

// PruneStoreless deletes some of the installation's own alerts that were resolved before a time, and reports whether more may be left.
func PruneStoreless(ctx context.Context, q db.Querier, before time.Time) (more bool, err error) {
	return db.Prune(ctx, q, "alerts", `store_id = '' AND resolved_at < $1`, before)
}

// Purge deletes all of a store's alerts.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "alerts") }
