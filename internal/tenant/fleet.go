package tenant

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
)

// FleetPaused reports whether the host has paused every store.
func (s *Stores) FleetPaused(ctx context.Context) (bool, error) {
	return db.One(ctx, s.config.Pool, pgx.RowTo[bool], `SELECT paused FROM fleet`)
}

// PauseFleet holds or frees every store's sending, and leaves each one's own
// switch as it is. Once it has returned, no permit begins under the old setting.
func (s *Stores) PauseFleet(ctx context.Context, paused bool) error {
	_, err := s.config.Pool.Exec(ctx, `UPDATE fleet SET paused = $1`, paused)
	return err
}
