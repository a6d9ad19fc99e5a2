// Package clock is the source of business time: the time by which reminders fall due, and
// which tests and the demo can skip ahead.
package clock

import (
	"sync/atomic"
	"time"
)

// Real tells the time as the database stores it: in UTC, to the microsecond.
func Real() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// Skipping is a clock that runs like the real one and can jump ahead. Its zero
// value tells the real time.
type Skipping struct{ offset atomic.Int64 }

// StartingAt returns a clock that reads start now.
func StartingAt(start time.Time) *Skipping {
	c := new(Skipping)
	c.offset.Store(int64(time.Until(start)))
	return c
}

// Now tells the time.
func (c *Skipping) Now() time.Time {
	return Real().Add(time.Duration(c.offset.Load())).Truncate(time.Microsecond)
}

// Skip jumps ahead.
func (c *Skipping) Skip(d time.Duration) { c.offset.Add(int64(max(d, 0))) }

// SkipTo jumps ahead to a moment, unless it has passed.
func (c *Skipping) SkipTo(moment time.Time) { c.Skip(moment.Sub(c.Now()) + time.Microsecond) }
