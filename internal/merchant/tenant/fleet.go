package tenant

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/spell"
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
	audit.Note(ctx, audit.Paused, paused)
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		now := s.config.Now()
		_, err := tx.Exec(ctx, `
			UPDATE fleet SET paused = $1, restored = restored AND $1, resumed_at = CASE WHEN restored AND NOT $1 THEN $2 ELSE resumed_at END`,
			paused, now)
		if err != nil {
			return err
		}
		return spell.Set(ctx, tx, hostPause(), paused, now)
	})
}

// NoticeRestore pauses all stores if the database came from one of Awda's own backups. Those leave out the fleet's row,
// which is how it can tell. It also begins the spell of a pause that MarkRestored has made. It must run before any work.
func NoticeRestore(ctx context.Context, pool *pgxpool.Pool, now time.Time) error {
	return db.Tx(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO fleet (paused, restored) VALUES (true, true) ON CONFLICT DO NOTHING`); err != nil {
			return err
		}
		paused, err := db.One(ctx, tx, pgx.RowTo[bool], `SELECT paused FROM fleet FOR SHARE`)
		if err != nil || !paused {
			return err
		}
		return spell.Begin(ctx, tx, hostPause(), now)
	})
}

// MarkRestored does the same for a database that was restored by other means.
func MarkRestored(ctx context.Context, q db.Querier) error {
	_, err := q.Exec(ctx, `
		INSERT INTO fleet (paused, restored) VALUES (true, true) ON CONFLICT (singleton) DO UPDATE SET paused = true, restored = true`)
	return err
}
