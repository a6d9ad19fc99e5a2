package report_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestOneStoresBacktestsLeaveRoomForAnothersSummary(t *testing.T) {
	w := worldtest.New(t, worldtest.FullPool)
	greedy, other := w.LiveStore("greedy", worldtest.Policy("", "1h")), w.LiveStore("another", worldtest.Policy("", "1h"))
	abandon(greedy, 1)
	w.Settle()
	tx, err := w.Pool.Begin(t.Context())
	if err == nil {
		_, err = tx.Exec(t.Context(), `LOCK past_activity`) // which only a backtest reads
	}
	if err != nil {
		t.Fatal(err)
	}
	var backtests sync.WaitGroup
	defer backtests.Wait()
	defer func() { _ = tx.Rollback(t.Context()) }()
	for range 8 {
		backtests.Go(func() {
			assert.Equal(t, "a backtest", w.Call(http.MethodPost, greedy.Path("/policies/backtests"), "{}").Status, http.StatusOK)
		})
	}
	running := func() (count int) {
		err := tx.QueryRow(t.Context(), `SELECT count(*) FROM pg_locks WHERE relation = 'past_activity'::regclass AND NOT granted
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`).Scan(&count)
		if err != nil {
			t.Fatal(err)
		}
		return count
	}
	w.Await("the backtests to begin", func() bool { return running() >= 1 })
	summary(other)
	assert.Equal(t, "backtests under way", running(), 1)
}
