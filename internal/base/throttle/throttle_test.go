package throttle_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestLimitHoldsForEachStoreUntilItsWindowEnds(t *testing.T) {
	pool, start := pgtest.Pool(t), time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)
	limit := throttle.Limit{What: "knocks", Max: 2, Per: time.Hour}
	for i, step := range []struct {
		store    shop.StoreID
		at, wait time.Duration
	}{
		{"a", 0, 0},
		{"a", time.Minute, 0},
		{"a", 20 * time.Minute, 40 * time.Minute},
		{"b", 20 * time.Minute, 0},
		{"a", 59 * time.Minute, time.Minute},
		{"a", time.Hour, 0},
		{"c", 3 * time.Hour, 0},
	} {
		var wait time.Duration
		err := limit.Take(t.Context(), pool, step.store, "", start.Add(step.at))
		if exceeded, ok := errors.AsType[*throttle.ExceededError](err); ok {
			wait, err = exceeded.Wait, nil
		}
		if err != nil || wait != step.wait {
			t.Errorf("step %d: waits %s, %v; want %s", i, wait, err, step.wait)
		}
	}
	var rows int
	if err := pool.QueryRow(t.Context(), `SELECT count(*) FROM throttles`).Scan(&rows); err != nil || rows != 1 {
		t.Errorf("%d windows are kept, %v; want only the open one", rows, err)
	}
}
