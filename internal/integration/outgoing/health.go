package outgoing

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/shop"
)

const (
	maxExhaustions   = 3
	exhaustionWindow = 7 * 24 * time.Hour
)

// OffReason says why an endpoint is off.
type OffReason string

// The reasons.
const (
	ByMerchant     OffReason = "switched_off"
	Gone           OffReason = "gone"
	TooManyFailed  OffReason = "failed_attempts"
	OftenExhausted OffReason = "exhausted_deliveries"
)

func (e Endpoint) offAlert() alert.Condition {
	return alert.Condition{Store: e.store, Kind: alert.EndpointOff, Subject: strconv.FormatInt(int64(e.ID), 10)}
}

// countAttempt adds an attempt to the endpoint's counts of failures. It returns the reason to switch the endpoint off,
// or "".
func (e *Endpoint) countAttempt(a Attempt) OffReason {
	if a.Status == Success {
		e.Failures = 0
		return ""
	}
	e.Failures++
	e.exhaustions = slices.DeleteFunc(e.exhaustions, func(at time.Time) bool { return a.At.Sub(at) > exhaustionWindow })
	if a.Status == Exhausted {
		e.exhaustions = append(e.exhaustions, a.At)
	}
	switch {
	case a.HTTPStatus == http.StatusGone:
		return Gone
	case len(e.exhaustions) >= maxExhaustions:
		return OftenExhausted
	case e.Failures >= e.FailureLimit:
		return TooManyFailed
	}
	return ""
}

func (s *Service) setEnabled(ctx context.Context, tx pgx.Tx, e *Endpoint, enabled *bool) error {
	switch {
	case enabled == nil || *enabled == e.Enabled():
		return nil
	case *enabled:
		return s.switchOn(ctx, tx, e)
	default:
		return s.switchOff(ctx, tx, e, ByMerchant)
	}
}

// switchOn makes the pending deliveries due at once. Those that were parked while the endpoint was off wait for a
// replay.
func (s *Service) switchOn(ctx context.Context, tx pgx.Tx, e *Endpoint) error {
	e.OffReason, e.Failures, e.exhaustions = "", 0, nil
	if err := saveSwitch(ctx, tx, e, new(s.config.Now())); err != nil {
		return err
	}
	return alert.Resolve(ctx, tx, e.offAlert(), s.config.Now())
}

func (s *Service) switchOff(ctx context.Context, tx pgx.Tx, e *Endpoint, reason OffReason) error {
	e.OffReason = reason
	if err := saveSwitch(ctx, tx, e, nil); err != nil || reason == ByMerchant {
		return err
	}
	detail := map[OffReason]shop.Explanation{
		Gone:           sayGone(e.ID),
		TooManyFailed:  sayTooManyFailed(e.ID, e.FailureLimit),
		OftenExhausted: sayOftenExhausted(e.ID, maxExhaustions),
	}[reason]
	return alert.Raise(ctx, tx, e.offAlert(), detail, s.config.Now())
}

func saveSwitch(ctx context.Context, tx pgx.Tx, e *Endpoint, due *time.Time) error {
	if err := saveHealth(ctx, tx, e); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE webhook_deliveries SET due_at = $3 WHERE store_id = $1 AND endpoint_id = $2 AND status = 'pending'`,
		e.store, e.ID, due)
	return err
}

func saveHealth(ctx context.Context, tx pgx.Tx, e *Endpoint) error {
	_, err := tx.Exec(ctx, `
		UPDATE webhook_endpoints SET off_reason = $3, failures = $4, exhaustions = coalesce($5::timestamptz[], '{}')
		WHERE store_id = $1 AND id = $2`, e.store, e.ID, e.OffReason, e.Failures, e.exhaustions)
	return err
}
