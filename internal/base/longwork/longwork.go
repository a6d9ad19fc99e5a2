// Package longwork queues the work that takes longer the more data a store has: imports,
// exports, reports, backtests and erasures. The work runs on a pool of its own, so it cannot
// take a connection from webhooks or the gate, and a job that waits holds no connection.
package longwork

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/shop"
)

// Kind divides long work in two, so that a report does not wait for an import.
// A store runs one job of each kind at a time.
type Kind int

// The kinds.
const (
	Read  Kind = iota // reports, backtests and exports
	Write             // imports with their previews, undos and erasures
	kinds
)

// How many jobs of one kind may be in the queue, running or not. They bound the
// disk that waiting uploads take.
const (
	MaxPerStore = 32
	maxTotal    = 128
)

// RetryAfter is how long a caller who got ErrFull should wait.
const RetryAfter = 30 * time.Second

// ErrFull refuses a job for which the queue has no place.
var ErrFull = errors.New("too many imports, exports, reports or erasures are waiting; try again when some have finished")

// Queue lets stores take turns at the connections of one pool.
type Queue struct {
	pool  *pgxpool.Pool
	slots int

	mu      sync.Mutex
	stores  map[shop.StoreID]*jobCounts // those with a job in the queue
	all     jobCounts
	waiting []*waiter // in the order of their coming
	tickets uint64
}

// jobCounts counts the jobs of a store, or of all stores.
type jobCounts struct {
	joined, running [kinds]int
	ticket          uint64 // of the stores that wait, the one with the lowest goes next
}

// New returns a queue that runs as many jobs at once as the pool has connections.
// Nothing else should use the pool.
func New(pool *pgxpool.Pool) *Queue {
	return &Queue{pool: pool, slots: int(pool.Stat().MaxConns()), stores: map[shop.StoreID]*jobCounts{}}
}

// Job is a place in the queue. It costs no connection until it runs, so it may be
// held while a slow client uploads or downloads.
type Job struct {
	queue  *Queue
	store  shop.StoreID
	kind   Kind
	counts *jobCounts
}

// Join takes a place in the queue, or returns ErrFull. The caller must Leave.
func (q *Queue) Join(store shop.StoreID, kind Kind) (*Job, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	counts := q.stores[store]
	if counts == nil {
		counts = &jobCounts{ticket: q.nextTicket()}
		q.stores[store] = counts
	}
	// A store's first job always has a place, so that other stores cannot shut it out.
	if joined := counts.joined[kind]; joined >= MaxPerStore || joined > 0 && q.all.joined[kind] >= maxTotal {
		return nil, ErrFull
	}
	counts.joined[kind]++
	q.all.joined[kind]++
	return &Job{queue: q, store: store, kind: kind, counts: counts}, nil
}

// Leave gives the job's place up.
func (j *Job) Leave() {
	q := j.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	j.counts.joined[j.kind]--
	q.all.joined[j.kind]--
	if j.counts.joined == [kinds]int{} {
		delete(q.stores, j.store)
	}
}

// Run waits for the store's turn and calls work, which may use one of the pool's
// connections at a time. It gives up when the context ends. A job may run many
// times, such as once for each page of an export, and other stores go in between.
//
// If work fails because [Lock] did, it is called again in a later turn.
func (j *Job) Run(ctx context.Context, work func(*pgxpool.Pool) error) error {
	for {
		if err := j.runOnce(ctx, work); !errors.Is(err, errLocked) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockRetry):
		}
	}
}

func (j *Job) runOnce(ctx context.Context, work func(*pgxpool.Pool) error) error {
	turn := j.queue.requestTurn(j)
	defer j.queue.endTurn(turn)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-turn.begun:
		return work(j.queue.pool)
	}
}

// Run queues a job that needs only one turn, and waits for it.
func (q *Queue) Run(ctx context.Context, store shop.StoreID, kind Kind, work func(*pgxpool.Pool) error) error {
	job, err := q.Join(store, kind)
	if err != nil {
		return err
	}
	defer job.Leave()
	return job.Run(ctx, work)
}
