package outbox_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/outbox"
)

// recent stays recent however slowly the test runs.
func recent() time.Time { return time.Now().Add(time.Hour) }

func TestLooksRepeatUntilOneIsRecent(t *testing.T) {
	for name, c := range map[string]struct {
		permitAge time.Duration
		slowLooks int64
		want      int64
	}{
		"a quick permit needs none": {permitAge: -time.Hour},
		"a slow permit":             {permitAge: time.Second, want: 1},
		"slow looks":                {permitAge: time.Second, slowLooks: 2, want: 3},
	} {
		t.Run(name, func(t *testing.T) {
			var looks atomic.Int64
			r := newRig(t)
			r.permitAge = c.permitAge
			r.look = func(time.Time) (outbox.Look, error) {
				if looks.Add(1) <= c.slowLooks {
					return outbox.Look{At: time.Now().Add(-251 * time.Millisecond)}, nil
				}
				return outbox.Look{At: recent()}, nil
			}
			if r.sendFirst(); looks.Load() != c.want {
				t.Errorf("%d looks before the call, want %d", looks.Load(), c.want)
			}
		})
	}
}

func TestUnconfirmedPermitIsTakenBackWithoutACall(t *testing.T) {
	for reason, c := range map[string]struct {
		permitAge time.Duration
		look      outbox.Look
		err       error
	}{
		"stop_waiting":    {permitAge: time.Second, look: outbox.Look{At: recent(), Obstacle: "stop_waiting"}},
		outbox.LookFailed: {permitAge: time.Second, err: errors.New("no database")},
		outbox.SlowPermit: {permitAge: callTimeout - time.Second, look: outbox.Look{At: recent()}},
	} {
		t.Run(reason, func(t *testing.T) {
			r := newRig(t)
			r.permitAge = c.permitAge
			r.look = func(time.Time) (outbox.Look, error) { return c.look, c.err }
			assert.NoError(r, r.add(r.newMessage(cart, 1, 1)))
			r.run()
			assert.NoError(r, receive(r, r.records)) // a call would wait for an answer, and record nothing
			m := r.first()
			r.want(m, outbox.Pending, owned)
			tries, err := db.One(t.Context(), r.Pool, pgx.RowTo[int], `SELECT tries FROM outbox`)
			if err != nil || tries != 0 || m.Reason != reason || !m.PermittedAt.IsZero() {
				t.Errorf("after %d tries (error: %v) the message is %+v", tries, err, m)
			}
		})
	}
}
