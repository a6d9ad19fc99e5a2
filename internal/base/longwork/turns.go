package longwork

import "slices"

// waiter is a job that has asked for a turn.
type waiter struct {
	*Job
	begun chan struct{}
}

func (q *Queue) requestTurn(job *Job) *waiter {
	q.mu.Lock()
	defer q.mu.Unlock()
	w := &waiter{Job: job, begun: make(chan struct{})}
	q.waiting = append(q.waiting, w)
	q.startWaiters()
	return w
}

// endTurn ends a turn, or the wait for one that has not begun.
func (q *Queue) endTurn(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.waiting, w); i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
		return
	}
	w.counts.running[w.kind]--
	q.all.running[w.kind]--
	w.counts.ticket = q.nextTicket() // behind every store that came during its turn
	q.startWaiters()
}

// startWaiters fills the free slots, each with the oldest job of the store that has waited longest.
func (q *Queue) startWaiters() {
	for q.all.running[Read]+q.all.running[Write] < q.slots {
		next := -1
		for i, w := range q.waiting {
			if q.mayStart(w.Job) && (next < 0 || w.counts.ticket < q.waiting[next].counts.ticket) {
				next = i
			}
		}
		if next < 0 {
			return
		}
		w := q.waiting[next]
		q.waiting = slices.Delete(q.waiting, next, next+1)
		w.counts.running[w.kind]++
		q.all.running[w.kind]++
		w.counts.ticket = q.nextTicket()
		close(w.begun)
	}
}

// mayStart gives writes only half of the slots. An import can take minutes and
// hundreds of megabytes, and the pages that show reports must open meanwhile.
func (q *Queue) mayStart(job *Job) bool {
	return job.counts.running[job.kind] == 0 && (job.kind == Read || 2*q.all.running[Write] < q.slots)
}

func (q *Queue) nextTicket() uint64 {
	q.tickets++
	return q.tickets
}
