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

// PauseFleet holds or frees every store's sending, and leaves each one's own
// switch as it is. Once it has returned, no permit begins under the old setting.
func (s *Stores) PauseFleet(ctx context.Context, paused bool) error {
	_, err := s.config.Pool.Exec(ctx, `
		UPDATE fleet SET paused = $1, restored = restored AND $1, resumed_at = CASE WHEN restored AND NOT $1 THEN $2 ELSE resumed_at END`,
		paused, s.config.Now())
	return err
}

// NoticeRestore pauses a database that came from one of Awda's own backups. It
// must run before any work.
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
