package tenant

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
)

// Fleet is the switch that all stores share.
type Fleet struct {
	Paused   bool
	Restored bool // from a backup, and paused ever since
}

// Fleet returns the installation's switch.
func (s *Stores) Fleet(ctx context.Context) (Fleet, error) {
	return db.One(ctx, s.config.Pool, pgx.RowToStructByPos[Fleet], `SELECT paused, restored FROM fleet`)
}

// PauseFleet puts every store's sending on hold, or lifts that hold. It leaves each store's own
// switch as it is. Once it has returned, the gate permits no message under the old setting.
func (s *Stores) PauseFleet(ctx context.Context, paused bool) error {
	_, err := s.config.Pool.Exec(ctx, `
		UPDATE fleet SET paused = $1, restored = restored AND $1, resumed_at = CASE WHEN restored AND NOT $1 THEN $2 ELSE resumed_at END`,
		paused, s.config.Now())
	return err
}

// NoticeRestore pauses all stores if the database came from one of Awda's own backups.
// Those leave out the fleet's row, which is how it can tell. It must run before any work.
func NoticeRestore(ctx context.Context, q db.Querier) error {
	_, err := q.Exec(ctx, `INSERT INTO fleet (paused, restored) VALUES (true, true) ON CONFLICT DO NOTHING`)
	return err
}

// MarkRestored does the same for a database that was restored by other means.
func MarkRestored(ctx context.Context, q db.Querier) error {
	_, err := q.Exec(ctx, `
		INSERT INTO fleet (paused, restored) VALUES (true, true) ON CONFLICT (singleton) DO UPDATE SET paused = true, restored = true`)
	return err
}
