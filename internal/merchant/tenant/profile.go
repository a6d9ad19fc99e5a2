package tenant

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

const (
	profileLifetime = 24 * time.Hour
	probeInterval   = time.Hour
	profileDue      = `profile_due_at <= $1 AND (profile_lease_until IS NULL OR profile_lease_until <= now())`
)

// ProfileReader asks a store about itself.
type ProfileReader interface {
	Profile(ctx context.Context, store shop.StoreID) (shop.Profile, error)
}

type profileJob struct {
	Failures int
	Probe    bool // the store's user was inactive when the read began
}

// ProfileQueue reads each store's profile when it is authorised and daily after
// that. While its user is inactive it tries hourly, and
// a success connects the store again.
func (s *Stores) ProfileQueue(reader ProfileReader) queue.Queue {
	return queue.Jobs[shop.StoreID, profileJob]{
		Name: "profiles", Backlog: `SELECT profile_due_at, NULL FROM stores`,
		Logger: s.config.Logger, Poll: s.config.Poll, PerLane: 1,
		Due: db.DueStores(s.config.Pool, s.config.Now, `SELECT id FROM stores WHERE `+profileDue),
		Claim: func(ctx context.Context, store shop.StoreID, _ int) ([]profileJob, error) {
			return db.Collect(ctx, s.config.Pool, pgx.RowToStructByPos[profileJob], `
				UPDATE stores SET profile_lease_until = clock_timestamp() + $3::interval
				WHERE `+profileDue+` AND id = $2 RETURNING profile_failures, refusal IS NOT DISTINCT FROM $4`,
				s.config.Now(), store, s.config.Lease, shop.UserInactive)
		},
		Do: func(ctx context.Context, store shop.StoreID, job profileJob) error {
			return s.readProfile(ctx, reader, store, job)
		},
	}
}

func (s *Stores) readProfile(ctx context.Context, reader ProfileReader, store shop.StoreID, job profileJob) error {
	profile, err := reader.Profile(ctx, store)
	failures, wait, probeWait := 0, profileLifetime, probeInterval
	throttle, throttled := errors.AsType[*shop.ThrottledError](err)
	switch {
	case throttled:
		failures, wait, probeWait = job.Failures, throttle.Wait, throttle.Wait
	case err != nil:
		s.config.Logger.Warn("cannot read the store's profile", "store", store, "error", err)
		failures = job.Failures + 1
		wait = backoff.Delay(s.config.RetryBase, failures)
	case job.Probe:
		if err := s.reactivate(ctx, store); err != nil {
			return err
		}
	}
	if profile.Email != "" {
		if err := s.saveContact(ctx, store, "sealed_own", string(profile.Email)); err != nil {
			return err
		}
	}
	now := s.config.Now()
	_, err = s.config.Pool.Exec(ctx, `
		UPDATE stores SET name = coalesce(@name, name), url = coalesce(@url, url), currency = coalesce(@currency, currency),
			logo_url = coalesce(@logo_url, logo_url),
			profile_tried = profile_tried OR @tried, profile_failures = @failures, profile_lease_until = NULL,
			profile_due_at = CASE WHEN connection = 'ok' THEN @due_at::timestamptz WHEN refusal = @inactive THEN @probe_at::timestamptz END
		WHERE id = @store`, pgx.NamedArgs{
		"store": store, "name": db.Text(profile.Name), "url": db.Text(profile.URL), "currency": db.Text(profile.Currency),
		"logo_url": db.Text(profile.LogoURL), "tried": !throttled, "failures": failures,
		"due_at": now.Add(wait), "inactive": shop.UserInactive, "probe_at": now.Add(probeWait),
	})
	return err
}

func (s *Stores) reactivate(ctx context.Context, store shop.StoreID) error {
	return s.changeTokens(ctx, store, func(_ pgx.Tx, t *tokens, _ time.Time) error {
		if t.refusal == shop.UserInactive {
			t.refusal = ""
		}
		return nil
	})
}
