package fakesalla

import (
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	defaultQuota = 1_000_000

	customerLimit  = 500
	customerWindow = 10 * time.Minute
)

// SetQuota sets how many calls a minute the API takes, and makes them all available.
func (s *Shop) SetQuota(perMinute int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota.perMinute, s.quota.level = max(perMinute, 1), 0
}

// Spend uses up to n calls of the quota, as another app would.
func (s *Shop) Spend(n int) {
	now := s.salla.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota.leak(now)
	s.quota.level = min(s.quota.level+time.Duration(n)*s.quota.perCall(), time.Minute)
}

// SpendCustomerCalls uses up the customer endpoints' own limit, as another app would.
func (s *Shop) SpendCustomerCalls() {
	now := s.salla.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota.customerCalls = slices.Repeat([]time.Time{now}, customerLimit)
}

// quota is a leaky bucket that holds a minute's calls. Its level is the time
// that it needs to drain.
type quota struct {
	perMinute     int
	level         time.Duration
	at            time.Time   // of the level
	customerCalls []time.Time // within the window, oldest first
}

func (q *quota) perCall() time.Duration { return time.Minute / time.Duration(q.perMinute) }

func (q *quota) leak(now time.Time) {
	if now.After(q.at) {
		q.level, q.at = q.level-min(q.level, now.Sub(q.at)), now
	}
}

// take counts a call, or returns how long it must wait.
func (q *quota) take(now time.Time, customers bool) (wait time.Duration) {
	q.leak(now)
	for len(q.customerCalls) > 0 && now.Sub(q.customerCalls[0]) >= customerWindow {
		q.customerCalls = q.customerCalls[1:]
	}
	wait = q.level + q.perCall() - time.Minute
	if customers && len(q.customerCalls) >= customerLimit {
		wait = max(wait, customerWindow-now.Sub(q.customerCalls[0]))
	}
	if wait > 0 {
		return wait
	}
	q.level += q.perCall()
	if customers {
		q.customerCalls = append(q.customerCalls, now)
	}
	return 0
}

func (q *quota) report(header http.Header, limit int) {
	drained := q.at.Add(q.level + time.Second - 1) // rounded up
	header.Set("X-RateLimit-Limit", strconv.Itoa(limit))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(limit-q.perMinute+int((time.Minute-q.level)/q.perCall())))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(drained.Unix(), 10))
}

// wholeSeconds rounds up.
func wholeSeconds(d time.Duration) string {
	return strconv.Itoa(int((d + time.Second - 1) / time.Second))
}
