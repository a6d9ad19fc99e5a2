package batch_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/internal/base/batch"
)

const limit = 3

var errNegative = errors.New("a negative input")

// doubler is a group whose flushes for the key "held" wait until it is released.
type doubler struct {
	group   *batch.Group[string, int, int]
	hold    chan struct{}
	flushes [][]int
}

func newDoubler() *doubler {
	d := &doubler{hold: make(chan struct{})}
	d.group = batch.NewGroup(limit, func(ctx context.Context, key string, inputs []int) ([]int, error) {
		if key == "held" {
			d.flushes = append(d.flushes, inputs)
			select {
			case <-d.hold:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		if slices.Min(inputs) < 0 {
			return nil, errNegative
		}
		outputs := make([]int, len(inputs))
		for i, n := range inputs {
			outputs[i] = 2 * n
		}
		return outputs, nil
	})
	return d
}

type call struct {
	in, out  int
	err      error
	returned bool
}

// start makes the calls in order, each once the one before is blocked or done.
func (d *doubler) start(ctx context.Context, key string, inputs ...int) []*call {
	var calls []*call
	for _, in := range inputs {
		c := &call{in: in}
		calls = append(calls, c)
		go func() {
			c.out, c.err = d.group.Do(ctx, key, in)
			c.returned = true
		}()
		synctest.Wait()
	}
	return calls
}

func (d *doubler) release(t *testing.T, wantFlushes ...[]int) {
	t.Helper()
	close(d.hold)
	synctest.Wait()
	if diff := cmp.Diff(wantFlushes, d.flushes); diff != "" {
		t.Errorf("flushes (-want +got):\n%s", diff)
	}
}

func wantDoubled(t *testing.T, calls ...*call) {
	t.Helper()
	for _, c := range calls {
		if !c.returned || c.err != nil || c.out != 2*c.in {
			t.Errorf("the call is %+v, want it answered with double its input", *c)
		}
	}
}

func TestWaitingCallersShareFlushesUpToTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoubler()
		calls := d.start(t.Context(), "held", 1, 2, 3, 4, 5, 6)
		d.release(t, []int{1}, []int{2, 3, 4}, []int{5, 6})
		wantDoubled(t, calls...)
		wantDoubled(t, d.start(t.Context(), "held", 7)...)
	})
}

func TestKeysAreIndependent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoubler()
		d.start(t.Context(), "held", 1)
		wantDoubled(t, d.start(t.Context(), "free", 2)...)
		d.release(t, []int{1})
	})
}

func TestBadInputFailsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoubler()
		calls := d.start(t.Context(), "held", 1, 2, -3, 4)
		d.release(t, []int{1}, []int{2, -3, 4}, []int{2}, []int{-3}, []int{4})
		wantDoubled(t, calls[0], calls[1], calls[3])
		if err := calls[2].err; !errors.Is(err, errNegative) {
			t.Errorf("the bad input got %v", err)
		}
	})
}

func TestCancelledCallIsWithdrawnOnlyBeforeItsFlush(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoubler()
		ctx, cancel := context.WithCancel(t.Context())
		cancelled := d.start(ctx, "held", 1, 2)
		other := d.start(t.Context(), "held", 3)
		cancel()
		synctest.Wait()
		if cancelled[0].returned {
			t.Error("a call returned during its flush")
		}
		if c := cancelled[1]; !errors.Is(c.err, context.Canceled) {
			t.Errorf("the waiting call is %+v, want it withdrawn without waiting for the flush ahead", *c)
		}
		d.release(t, []int{1}, []int{3})
		wantDoubled(t, cancelled[0], other[0])
	})
}

func TestHangingFlushTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, err := newDoubler().group.Do(ctx, "held", 1)
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			t.Errorf("got %v, want the flush's own deadline", err)
		}
	})
}
