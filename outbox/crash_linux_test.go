package outbox_test

import (
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/migrations"
	"github.com/awda/awda/outbox"
)

// newCrashableRig returns a rig on a server of its own.
func newCrashableRig(t *testing.T) *rig {
	pgtest.SkipIfShort(t)
	cluster, err := embeddedpg.Start(t.Context(), embeddedpg.Config{Dir: t.TempDir(), Disposable: true})
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Stop()) })
	url := cluster.URL(embeddedpg.Database)
	assert.NoError(t, migrations.Up(t.Context(), url))
	return newRigOn(t, pgtest.Open(t, url))
}

// A claim's commit does not wait for the disk. Here the server's log writer is stopped
// before the claim and killed after it, so the server recovers without the claim, and
// two gates believe that they hold the message.
func TestClaimLostInACrashGivesOnePermit(t *testing.T) {
	r := newCrashableRig(t)
	r.stalled = make(chan outbox.Claim, 100)
	assert.NoError(r, r.add(r.newMessage(cart, 1, 1)))
	writer, err := db.One(t.Context(), r.Pool, pgx.RowTo[int], `SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'`)
	assert.NoError(r, err)
	assert.NoError(r, syscall.Kill(writer, syscall.SIGSTOP))
	lost := func() outbox.Claim {
		defer func() { assert.NoError(r, syscall.Kill(writer, syscall.SIGKILL)) }()
		r.run()
		return receive(r, r.stalled)
	}()

	// The first lease has most of a minute to run, so only its loss allows this claim.
	current := receive(r, r.stalled)
	r.Pool.Reset()
	for _, try := range []struct {
		name  string
		claim outbox.Claim
		want  bool
	}{
		{"the lost claim", lost, false},
		{"the new claim", current, true},
		{"the lost claim, afterwards", lost, false},
	} {
		permit, err := r.decide(t.Context(), try.claim)
		assert.NoError(r, err)
		if got := permit != nil; got != try.want {
			t.Fatalf("%s got a permit: %t", try.name, got)
		}
	}
	if r.first().AwaitsCall(lost) {
		t.Error("the lost claim could take the other's permit back")
	}
}
