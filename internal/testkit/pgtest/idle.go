package pgtest

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
)

type poolsKey struct{ url, name string }

// idlePools are pools that their last user has finished with.
type idlePools struct {
	db.Pools
	poolsKey
}

// acquireAll waits until no connection is in use, as closing the pools would, and returns them all.
func (p idlePools) acquireAll(ctx context.Context) ([]*pgxpool.Conn, error) {
	for _, pool := range []*pgxpool.Pool{p.Shared, p.Long} {
		for stat := pool.Stat(); stat.IdleConns() < stat.TotalConns(); stat = pool.Stat() {
			if queue.Sleep(ctx, time.Millisecond); ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
	}
	return append(p.Shared.AcquireAllIdle(ctx), p.Long.AcquireAllIdle(ctx)...), nil
}

// resetSessions undoes what was set or locked in each session. It fails if one has been cut, or if a test has closed the pool.
func (p idlePools) resetSessions(ctx context.Context) error {
	conns, err := p.acquireAll(ctx)
	for _, conn := range conns {
		_, failure := conn.Exec(ctx, `RESET ALL; SELECT pg_advisory_unlock_all()`)
		err = errors.Join(err, failure)
		conn.Release()
	}
	return errors.Join(err, p.Shared.Ping(ctx))
}
