package inbox_test

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/shop"
)

func TestAnswerWaitsForTheCommit(t *testing.T) {
	p := newRig(t).newProcess()
	answered := make(chan struct{})
	assert.NoError(p, db.Tx(t.Context(), p.Pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(t.Context(), `LOCK inbox_queue`); err != nil {
			return err
		}
		go func() {
			defer close(answered)
			p.post("a seen 1")
		}()
		p.await(`EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')`)
		select {
		case <-answered:
			t.Error("the answer came before the commit")
		default:
		}
		return nil
	}))
	<-answered
	p.wantQueue("due")
}

func TestRefusedRequestsStoreNothing(t *testing.T) {
	p := newRig(t).newProcess()
	padded := func(event string, size int) string { return event + strings.Repeat(" ", size-len(event)) }
	p.request("forged", "a seen 1", http.StatusUnauthorized)
	p.request(signature, padded("a seen 2", 1<<20+1), http.StatusRequestEntityTooLarge)
	pgtest.Admit(t, p.Pool.Config().ConnString(), false)
	p.request(signature, "a seen 3", http.StatusServiceUnavailable)
	pgtest.Admit(t, p.Pool.Config().ConnString(), true)
	p.Pool.Reset()
	p.want("stored events", p.column(`SELECT kind FROM inbox_events`))

	p.post(padded("a seen 4", 1<<20))
	p.consume()
	p.wantApplied("a", "4")
}

func TestBodyIsSealedBesideItsDigest(t *testing.T) {
	p := newRig(t).newProcess()
	const event = "a seen sara@example.com"
	p.post(event)
	p.want("digest matches, address in clear", p.column(`
		SELECT concat_ws(' ', sha256 = sha256($1), position('sara' IN sealed_body) > 0) FROM inbox_events`, []byte(event)), "t f")
}

func TestRequestWithManyEventsIsAppliedInOrderWithoutItsRepeats(t *testing.T) {
	p := newRig(t).newProcess()
	var events, carts []string
	for i := range 300 {
		events, carts = append(events, fmt.Sprint("a seen ", i)), append(carts, fmt.Sprint(i))
	}
	p.post(slices.Concat(events, []string{"b seen 1", events[0]})...)
	p.consume()
	p.wantApplied("a", carts...)
	p.wantApplied("b", "1")

	p.post(events[0], "a seen new")
	p.wantApplied("a", append(carts, "new")...)
}

func TestTwoProcessesApplyConcurrentRepeatsOnce(t *testing.T) {
	for _, isolation := range []string{"read committed", "serializable"} {
		t.Run("by default "+isolation, func(t *testing.T) {
			r := newRig(t)
			r.column(fmt.Sprintf(`ALTER DATABASE %s SET default_transaction_isolation = '%s'`, r.Pool.Config().ConnConfig.Database, isolation))
			r.Pool.Reset()
			var events, carts []string
			for i := range 60 {
				events, carts = append(events, fmt.Sprintf("a seen %02d", i)), append(carts, fmt.Sprintf("%02d", i))
			}
			var senders sync.WaitGroup
			for _, p := range []process{r.newProcess(), r.newProcess()} {
				p.consume()
				for range 3 {
					senders.Go(func() {
						for pair := range slices.Chunk(events, 2) {
							p.post(pair...)
						}
					})
				}
			}
			senders.Wait()
			r.want("applied", slices.Sorted(slices.Values(r.applied("a"))), carts...)
		})
	}
}

func TestPutSharesTheFateOfItsTransaction(t *testing.T) {
	p := newRig(t).newProcess()
	put := func(end error, events ...shop.Event) error {
		return db.Tx(t.Context(), p.Pool, func(tx pgx.Tx) error {
			return errors.Join(p.Put(t.Context(), tx, "a", events...), end)
		})
	}
	if put(errors.New("roll back"), shop.StoreChanged{What: "lost"}) == nil || put(nil, shop.Uninstalled{}) == nil {
		t.Error("a transaction that should have failed committed")
	}
	changed := shop.StoreChanged{What: "policy"}
	assert.NoError(p, put(nil, shop.ConsentChanged{Address: "sara"}, changed, changed))
	p.consume()
	p.wantApplied("a", "consent.changed sara", "store.changed policy", "store.changed policy")
}

func TestMetrics(t *testing.T) {
	p := newRig(t).newProcess()
	want := func(want map[string]float64) {
		t.Helper()
		families, err := p.metrics.Gather()
		assert.NoError(p, err)
		got := map[string]float64{}
		for _, family := range families {
			if _, asked := want[family.GetName()]; asked {
				metric := family.GetMetric()[0]
				got[family.GetName()] = metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
			}
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("metrics (-want +got):\n%s", diff)
		}
	}
	p.request("forged", "a seen 1", http.StatusUnauthorized)
	p.post("a seen 1", "a seen 1", "a seen garbled", "new seen 1", "new seen 2")
	p.post("a seen 1")
	p.Advance(90 * time.Second)
	want(map[string]float64{
		"awda_events_total": 4, "awda_duplicate_events_total": 2, "awda_signature_failures_total": 1, "awda_inbox_lag_seconds": 90,
	})
	p.consume()
	p.settle()
	want(map[string]float64{"awda_dead_letters": 1, "awda_waiting_events": 2, "awda_inbox_lag_seconds": 0})
	pgtest.Admit(t, p.Pool.Config().ConnString(), false)
	want(map[string]float64{"awda_dead_letters": math.NaN()})
}
