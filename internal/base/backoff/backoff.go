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
	delay := Curve{Base: base, Factor: 2, Ceiling: ceiling}.Delay(failures)
	return delay + rand.N(delay/10+1)
}

// Curve is a schedule of waits that grow by a factor up to a ceiling.
type Curve struct {
	Base, Ceiling time.Duration
	Factor        int
	Jitter        float64 // the share by which a wait may be shorter or longer
}

// Delay is the wait after the nth failure in a row, counted from 1.
func (c Curve) Delay(failures int) time.Duration {
	delay := c.Base
	for n := 1; n < failures && delay < c.Ceiling; n++ {
		delay = min(time.Duration(c.Factor)*delay, c.Ceiling)
	}
	return delay + time.Duration(float64(delay)*c.Jitter*(2*rand.Float64()-1))
}
