package overview_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestALongWaitForQuotaOrTheQueueRaisesAnAlertUntilItEnds(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	policy := worldtest.Policy("", "1h")
	spent, slow, paused := w.LiveStore("Spent", policy), w.LiveStore("Slow", policy), w.LiveStore("Paused", policy)
	for _, s := range []*world.Store{spent, slow, paused} {
		s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	}
	w.Pass(30 * time.Minute)
	paused.Patch(`{"paused": true}`)
	spent.OnCall(func(fakesalla.Call) *fakesalla.Fault {
		return &fakesalla.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Hour}
	})
	// A lease keeps the message in the queue, as an overloaded Awda would.
	lease := func(until string) {
		assert.Must(w.Pool.Exec(t.Context(), `UPDATE outbox SET lease_until = $2 WHERE store_id = $1`, slow.StoreID(), until))
	}
	lease("2999-01-01")
	await := func(s *world.Store, kind string, open bool) {
		w.Await(kind, func() bool {
			w.Clock.Skip(time.Minute)
			return slices.Contains(s.Alerts(), kind) == open
		})
	}
	await(spent, "quota_spent", true)
	await(slow, "reminders_late", true)
	assert.Equal(t, "the paused store's alerts", len(paused.Alerts()), 0)

	spent.OnCall(func(fakesalla.Call) *fakesalla.Fault { return nil })
	lease("2000-01-01")
	await(spent, "quota_spent", false)
	await(slow, "reminders_late", false)
}

func TestOldSpellsAndAlertsOfNoStoreArePruned(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	w.Must(http.MethodPatch, "/fleet", `{"paused": true}`)
	assert.Must(w.Pool.Exec(t.Context(), `
		WITH ended AS (INSERT INTO spells VALUES ('', 'platform', 'everything', $1, $1))
		INSERT INTO alerts (store_id, kind, subject, detail, since, resolved_at) VALUES ('', 'platform_down', '', '', $1, $1)`, w.Clock.Now()))
	w.Clock.Skip(w.Config.KeepCarts + 48*time.Hour)
	w.Await("all but the running spell to go", func() bool { return worldtest.Rows(w, "spells") == 1 && worldtest.Rows(w, "alerts") == 0 })
}
