package outbox_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/providers"
)

var rateLimited = providers.Result{Outcome: providers.Retry, Code: "crowded", RateLimited: true}

func (r *rig) wantPause(want time.Duration) {
	r.Helper()
	var until time.Time
	assert.NoError(r, r.Pool.QueryRow(r.Context(), `SELECT blocked_until FROM paces`).Scan(&until))
	if got := until.Sub(r.Now()); got != want {
		r.Fatalf("the account rests for %v, want %v", got, want)
	}
}

func TestPauseDoublesWithEachRateLimitAndIsForgotten(t *testing.T) {
	r := newRig(t)
	assert.NoError(r, r.add(r.newMessage(numbered(2), 1, 1)))
	inFlight := []call{r.sendFirst(), r.nextSend()}
	for _, c := range inFlight {
		r.answerWith(c, rateLimited)
	}
	r.wantPause(time.Second) // the two refusals count as one

	refuseAnother := func(n int, after time.Duration, result providers.Result) {
		t.Helper()
		r.Advance(after)
		assert.NoError(r, r.add(r.newMessage(numbered(n), 1, 1)))
		r.answerWith(r.nextSend(), result)
	}
	refuseAnother(3, time.Second, rateLimited)
	r.wantPause(2 * time.Second)
	refuseAnother(4, 2*time.Second, rateLimited)
	r.wantPause(4 * time.Second)
	asked := rateLimited
	asked.RetryAfter = 20 * time.Second
	refuseAnother(5, 4*time.Second, asked)
	r.wantPause(asked.RetryAfter)

	r.Advance(time.Hour)
	r.answerWith(r.nextSend(), rateLimited)
	r.wantPause(time.Second)
}
