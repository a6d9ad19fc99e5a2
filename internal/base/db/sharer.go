package db

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/shop"
)

const (
	// gatherTime is the longest that work waits for a running transaction, in the hope of sharing the next one.
	gatherTime = 100 * time.Millisecond
	// sharedTimeout bounds a shared transaction's statements, and leaves its members time to run alone afterwards. The commit
	// gets longer, since nothing can be run again after it.
	sharedTimeout, sharedCommitTimeout = 5 * time.Second, 15 * time.Second

	// A shared transaction gives up on a lock quickly, so that a store which has to wait does so alone.
	beginShared = begin + `; SET LOCAL lock_timeout = '250ms'; SET LOCAL plan_cache_mode = force_generic_plan`
)

// errRunAlone tells a member that the shared transaction was rolled back.
var errRunAlone = errors.New("the shared transaction has failed")

// Sharer lets different stores' concurrent transactions run as one, so that many small stores cost little more than one large
// one. They share the round trips and the commit, and statements that they have in common run once (merge.go). If anything
// fails or has to wait, all is rolled back and each runs alone, so that no store's fault or lock is another's.
type Sharer struct {
	pool   *pgxpool.Pool
	logger *slog.Logger
	limit  int

	mu      sync.Mutex
	waiting []*member
	size    int // of those that wait
	young   int // how many running transactions began less than gatherTime ago
}

// NewSharer returns a sharer whose transactions hold work up to some size, in any unit.
func NewSharer(pool *pgxpool.Pool, logger *slog.Logger, limit int) *Sharer {
	return &Sharer{pool: pool, logger: logger, limit: limit}
}

// Tx is [Tx] for work of some size that writes only one store's rows. Work that arrives while nothing is running begins at
// once. The function may use the transaction's Exec, Query, QueryRow and SendBatch, and reads a batch by its callbacks.
func (s *Sharer) Tx(ctx context.Context, store shop.StoreID, size int, fn func(pgx.Tx) error) error {
	m := &member{store: store, size: size, fn: fn, alone: func() error { return Tx(ctx, s.pool, fn) }, done: make(chan error, 1)}
	s.change(ctx, func() { s.waiting, s.size = append(s.waiting, m), s.size+size })
	if err := <-m.done; !errors.Is(err, errRunAlone) {
		return err
	}
	return m.alone()
}

// change changes the sharer's state, and begins the transactions that this allows.
func (s *Sharer) change(ctx context.Context, change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for change(); len(s.waiting) > 0 && (s.young == 0 || s.size >= s.limit); s.young++ {
		go s.run(context.WithoutCancel(ctx), s.take())
	}
}

// take removes the members of the next transaction from those that wait. It never takes a store twice, since two members of
// one transaction would not be kept apart by each other's locks.
func (s *Sharer) take() (members []*member) {
	size, taken := 0, map[shop.StoreID]bool{}
	s.waiting = slices.DeleteFunc(s.waiting, func(m *member) bool {
		if taken[m.store] || len(members) > 0 && size+m.size > s.limit {
			return false
		}
		members, size, taken[m.store] = append(members, m), size+m.size, true
		return true
	})
	s.size -= size
	slices.SortFunc(members, func(a, b *member) int { return cmp.Compare(a.store, b.store) }) // the order of their locks
	return members
}

func (s *Sharer) run(ctx context.Context, members []*member) {
	letNextBegin := sync.OnceFunc(func() { s.change(ctx, func() { s.young-- }) })
	defer letNextBegin()
	defer time.AfterFunc(gatherTime, letNextBegin).Stop()
	if len(members) == 1 {
		members[0].done <- members[0].alone()
		return
	}
	err := s.runShared(ctx, members)
	for _, m := range members {
		m.done <- err
	}
}

// runShared returns errRunAlone unless it came as far as the commit, whose failure may hide a success.
func (s *Sharer) runShared(ctx context.Context, members []*member) error {
	ctx, cancel := context.WithTimeout(ctx, sharedCommitTimeout)
	defer cancel()
	committing := false
	err := runTx(ctx, s.pool, pgx.TxOptions{BeginQuery: beginShared}, func(tx pgx.Tx) error {
		ctx, cancel := context.WithTimeout(ctx, sharedTimeout)
		defer cancel()
		err := runMembers(ctx, tx, members)
		committing = err == nil
		return err
	})
	if err != nil && !committing {
		s.logger.Info("stores run alone, since their shared transaction failed", "stores", len(members), "error", err)
		return errRunAlone
	}
	return err
}
