package world

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
)

// longestRest bounds the wait for work that comes unseen, as by a connection that a test has opened itself.
const longestRest = 250 * time.Millisecond

// activity watches the pools of the world and of its Awda, so that an idle world need not keep reading the backlogs.
type activity struct {
	mu    sync.Mutex
	pools []*pgxpool.Pool
}

// watching returns an Opener like another, whose shared pools are watched.
func (a *activity) watching(open db.Opener) db.Opener {
	return func(ctx context.Context, url, name string) (db.Pools, error) {
		pools, err := open(ctx, url, name)
		if err == nil {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.pools = append(a.pools, pools.Shared)
		}
		return pools, err
	}
}

// usage is how often connections have been taken, and how many are in use.
type usage struct {
	taken int64
	inUse int32
}

func (a *activity) usage() (u usage) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, pool := range a.pools {
		stat := pool.Stat()
		u.taken, u.inUse = u.taken+stat.AcquireCount(), u.inUse+stat.AcquiredConns()
	}
	return u
}

// reading is one successful reading of the backlogs.
type reading struct {
	at       time.Time // real time
	before   usage
	backlogs []backlog
}

// stillHolds reports whether another reading would wake no queue: nothing has used the database since, and nothing is due.
func (r reading) stillHolds(current usage, now time.Time) bool {
	for _, backlog := range r.backlogs {
		if !backlog.Due.After(now) {
			return false
		}
	}
	return current == r.before && current.inUse == 0 && time.Since(r.at) < longestRest
}
