package demo

import (
	"context"
	"fmt"
	"runtime"
	"sync"
)

// host lets the world end a story as it would a test, and leaves the process alive
// to clean up.
type host struct {
	ctx     context.Context
	failure error
}

func (h *host) Context() context.Context { return h.ctx }

func (h *host) Helper() {}

// Fatalf may be called only from the story's own goroutine.
func (h *host) Fatalf(format string, args ...any) {
	h.failure = fmt.Errorf("the story cannot go on: %s", fmt.Sprintf(format, args...))
	runtime.Goexit()
}

// run returns the failure that ended the story, if one did.
func (h *host) run(story func()) error {
	h.failure = nil
	var telling sync.WaitGroup
	telling.Go(story)
	telling.Wait()
	return h.failure
}
