package queue

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	// totalJobs is about how many jobs of one kind a process runs at once.
	totalJobs = 1024
	// claimsAtOnce is how many lanes claim at the same time. If all did, none would see the others' jobs in its share or in Busy.
	claimsAtOnce = 8
	// gatherTimeout is how long a busy lane waits for half of its slots to be free before it claims more jobs.
	// Claiming many jobs costs no more than claiming one, and jobs that start together can share their statements.
	gatherTimeout = 500 * time.Millisecond
)

// Jobs claims leased jobs and runs each in a goroutine. A job is claimed only
// when it can start at once, so memory does not grow with the backlog.
type Jobs[Lane comparable, Job any] struct {
	Name    string
	Backlog Backlog
	Logger  *slog.Logger
	Poll    time.Duration
	PerLane int // jobs in flight

	// Busy, if set, holds new jobs back while it returns true. Under overload, more jobs would only
	// slow the running ones until those missed their deadlines, and then no work would finish.
	Busy func() bool
	// Due lists the lanes that have work now.
	Due func(ctx context.Context) ([]Lane, error)
	// Claim leases up to limit of the lane's due jobs.
	Claim func(ctx context.Context, lane Lane, limit int) ([]Job, error)
	// Do runs a job. Shutdown does not cancel its context, so it sets its own
	// deadlines. If it fails, the job comes back when its lease runs out.
	Do func(ctx context.Context, lane Lane, job Job) error
}

// Describe implements [Queue].
func (j Jobs[Lane, Job]) Describe() (string, Backlog) { return j.Name, j.Backlog }

// Run works until the context ends, and returns once every job has.
func (j Jobs[Lane, Job]) Run(ctx context.Context, ticks Ticks) {
	var running sync.WaitGroup
	defer running.Wait()
	slots, limiter := newSlots[Lane](j.PerLane), newBusyLimiter(j.Busy)
	claiming := make(chan struct{}, claimsAtOnce)
	uncancelled := context.WithoutCancel(ctx)

	turn := func(_ context.Context, lane Lane) (bool, error) {
		slots.await(lane)
		claiming <- struct{}{}
		defer func() { <-claiming }()
		if limiter.wait(ctx); ctx.Err() != nil {
			return false, nil
		}
		room := slots.free(lane)
		step, cancel := context.WithTimeout(uncancelled, stepTimeout) // counted from here, since the wait may be longer
		defer cancel()
		jobs, err := j.Claim(step, lane, room)
		for _, job := range jobs {
			slots.add(lane, 1)
			running.Go(func() {
				defer slots.add(lane, -1)
				if err := j.Do(uncancelled, lane, job); err != nil {
					j.Logger.Error("job failed", "queue", j.Name, "lane", lane, "error", err)
				}
			})
		}
		return len(jobs) == room, err
	}
	Turns[Lane]{Name: j.Name, Logger: j.Logger, Poll: j.Poll, Due: j.Due, Turn: turn}.Run(ctx, ticks)
}

// slots counts the jobs in flight in each lane. Busy lanes share the total equally, and each
// always gets at least one slot, so lanes that hang cannot starve the others.
type slots[Lane comparable] struct {
	perLane int
	freed   *sync.Cond
	used    map[Lane]int
}

func newSlots[Lane comparable](perLane int) *slots[Lane] {
	return &slots[Lane]{perLane: perLane, freed: sync.NewCond(new(sync.Mutex)), used: map[Lane]int{}}
}

// await waits until the lane has free slots.
func (s *slots[Lane]) await(lane Lane) {
	s.freed.L.Lock()
	defer s.freed.L.Unlock()
	gathering := true
	defer time.AfterFunc(gatherTimeout, func() {
		s.freed.L.Lock()
		defer s.freed.L.Unlock()
		gathering = false
		s.freed.Broadcast()
	}).Stop()
	for {
		if room := s.share() - s.used[lane]; room > 0 && (!gathering || 2*room >= s.share()) {
			return
		}
		s.freed.Wait()
	}
}

// free returns how many jobs a lane may claim. That is at least one, since await has found room.
func (s *slots[Lane]) free(lane Lane) int {
	s.freed.L.Lock()
	defer s.freed.L.Unlock()
	return max(1, s.share()-s.used[lane])
}

func (s *slots[Lane]) share() int { return min(s.perLane, max(1, totalJobs/(len(s.used)+1))) }

func (s *slots[Lane]) add(lane Lane, n int) {
	s.freed.L.Lock()
	defer s.freed.L.Unlock()
	if s.used[lane] += n; s.used[lane] == 0 {
		delete(s.used, lane)
	}
	if n < 0 {
		s.freed.Broadcast()
	}
}
