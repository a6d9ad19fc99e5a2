// Package backoff spaces retries out.
package backoff

import (
	"math/rand/v2"
	"time"
)

const ceiling = time.Hour

// Delay is the wait after the nth failure in a row, counted from 1. It starts
// at base and doubles up to an hour. Up to a tenth is added at random, so that
// what failed together does not come back together.
func Delay(base time.Duration, failures int) time.Duration {
	delay := base
	for n := 1; n < failures && delay < ceiling; n++ {
		delay = min(2*delay, ceiling)
	}
	return delay + rand.N(delay/10+1)
}
