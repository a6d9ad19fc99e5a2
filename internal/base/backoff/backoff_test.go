package backoff_test

import (
	"math"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/backoff"
)

func TestDelayDoublesUpToAnHourWithATenthOfJitter(t *testing.T) {
	for failures, least := range map[int]time.Duration{
		1: time.Minute, 2: 2 * time.Minute, 6: 32 * time.Minute, 7: time.Hour, math.MaxInt: time.Hour,
	} {
		seen := map[time.Duration]bool{}
		for range 100 {
			delay := backoff.Delay(time.Minute, failures)
			if delay < least || delay > least+least/10 {
				t.Fatalf("after %d failures the delay is %v, want %v and up to a tenth more", failures, delay, least)
			}
			seen[delay] = true
		}
		if len(seen) == 1 {
			t.Errorf("after %d failures every delay is the same", failures)
		}
	}
}
