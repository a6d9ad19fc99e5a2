package world

import (
	"context"
	"fmt"
	"runtime"
	"sync"
)

// Host is what a world reports its failures to: a *testing.T, or a [Runner]. Fatalf does not return.
type Host interface {
	Context() context.Context
	Helper()
	Fatalf(format string, args ...any)
}

// Runner is the Host of a program that is not a test, such as the demo. A failure ends
// only the function that was given to Run, so the program can still clean up.
type Runner struct {
	ctx     context.Context
	failure error
}

// NewRunner returns a Runner whose world works until a context ends.
func NewRunner(ctx context.Context) *Runner { return &Runner{ctx: ctx} }

// Run calls script in a goroutine of its own, and returns the failure that ended it, if one did.
func (r *Runner) Run(script func()) error {
	r.failure = nil
	var running sync.WaitGroup
	running.Go(script)
	running.Wait()
	return r.failure
}

// Context implements [Host].
func (r *Runner) Context() context.Context { return r.ctx }

// Helper implements [Host].
func (*Runner) Helper() {}

// Fatalf implements [Host]. It may be called only from the goroutine of Run's script.
func (r *Runner) Fatalf(format string, args ...any) {
	r.failure = fmt.Errorf(format, args...)
	runtime.Goexit()
}
