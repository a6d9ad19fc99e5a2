package clock_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/awda/awda/internal/base/clock"
)

func TestClocksTellTimeAsTheDatabaseStoresIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var skipping clock.Skipping
		want := time.Now().Add(time.Microsecond)
		time.Sleep(1500 * time.Nanosecond)
		skipping.Skip(time.Nanosecond)
		for _, now := range []time.Time{clock.Real(), skipping.Now()} {
			if !now.Equal(want) || now.Location() != time.UTC {
				t.Errorf("the time is %v, want %v in UTC", now, want)
			}
		}
	})
}

func TestSkippingRunsAndJumpsOnlyAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
		c := clock.StartingAt(start)
		for _, step := range []struct {
			name string
			move func()
			want time.Duration
		}{
			{"running", func() { time.Sleep(time.Minute) }, time.Minute},
			{"a skip", func() { c.Skip(time.Minute) }, 2 * time.Minute},
			{"a skip backwards", func() { c.Skip(-time.Hour) }, 2 * time.Minute},
			{"a skip to the past", func() { c.SkipTo(start) }, 2 * time.Minute},
			{"a skip to the future", func() { c.SkipTo(start.Add(time.Hour)) }, time.Hour + time.Microsecond},
		} {
			step.move()
			if got := c.Now().Sub(start); got != step.want {
				t.Errorf("after %s the clock is %v past its start, want %v", step.name, got, step.want)
			}
		}
	})
}
