package tenant

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/backoff"
	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/internal/lanes"
	"github.com/awda/awda/workflow/shop"
)

const (
	profileLifetime = 24 * time.Hour
	profileDue      = `profile_due_at <= $1 AND (profile_lease_until IS NULL OR profile_lease_until <= now())`
)

// ProfileReader asks a store about itself.
type ProfileReader interface {
	Profile(ctx context.Context, store shop.StoreID) (shop.Profile, error)
}

// KeepProfiles reads each store's profile when it is authorised and daily after
// that, until the context ends.
func (s *Stores) KeepProfiles(ctx context.Context, reader ProfileReader) {
	lanes.Jobs[shop.StoreID, int]{
		Logger: s.config.Logger.With("queue", "profiles"), Poll: s.config.Poll, PerLane: 1,
		Due: func(ctx context.Context) ([]shop.StoreID, error) {
			return db.Collect(ctx, s.config.Pool, pgx.RowTo[shop.StoreID], `SELECT id FROM stores WHERE `+profileDue, s.config.Now())
		},
		Claim: func(ctx context.Context, store shop.StoreID, _ int) ([]int, error) {
			return db.Collect(ctx, s.config.Pool, pgx.RowTo[int], `
				UPDATE stores SET profile_lease_until = clock_timestamp() + $3::interval
				WHERE `+profileDue+` AND id = $2 RETURNING profile_failures`, s.config.Now(), store, s.config.Lease)
		},
		Do: func(ctx context.Context, store shop.StoreID, failures int) error {
			return s.readProfile(ctx, reader, store, failures)
		},
	}.Run(ctx)
}

func (s *Stores) readProfile(ctx context.Context, reader ProfileReader, store shop.StoreID, failuresSoFar int) error {
	failures, wait := 0, profileLifetime
	profile, err := reader.Profile(ctx, store)
	if err != nil {
		s.config.Logger.Warn("cannot read the store's profile", "store", store, "error", err)
		failures = failuresSoFar + 1
		wait = backoff.Delay(s.config.RetryBase, failures)
	}
	_, err = s.config.Pool.Exec(ctx, `
		UPDATE stores SET name = coalesce($2, name), url = coalesce($3, url), currency = coalesce($4, currency),
			profile_tried = true, profile_failures = $5, profile_lease_until = NULL,
			profile_due_at = CASE WHEN connection = 'ok' THEN $6::timestamptz END
		WHERE id = $1`,
		store, db.Text(profile.Name), db.Text(profile.URL), db.Text(profile.Currency), failures, s.config.Now().Add(wait))
	return err
}
