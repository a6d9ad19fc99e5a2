package report_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func BenchmarkReports(b *testing.B) {
	for _, carts := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(carts), func(b *testing.B) {
			s := seeded(b, carts)
			timed := func(name string, run func() int) {
				b.Run(name, func(b *testing.B) {
					own, database := processorTimes(b, s.World)
					for b.Loop() {
						assert.Equal(b, "carts", run(), carts)
					}
					ownAfter, databaseAfter := processorTimes(b, s.World)
					b.ReportMetric(float64((ownAfter-own).Microseconds())/float64(b.N*carts), "awda-µs/cart")
					b.ReportMetric(float64((databaseAfter-database).Microseconds())/float64(b.N*carts), "postgres-µs/cart")
				})
			}
			timed("summary", func() int { return summary(s).Funnel.Sent })
			timed("backtest", func() int { return runBacktest(s, worldtest.Policy("", "30m", "5h")).Live.Reminded.Count })
			for _, file := range []string{"carts?format=csv", "messages?format=xlsx", "orders?format=csv"} {
				b.Run(file, func(b *testing.B) {
					for b.Loop() {
						b.ReportMetric(float64(heapDuringExport(b, s, file))/(1<<20), "heap-MiB")
					}
				})
			}
		})
	}
}

// processorTimes are what this process and its database's have used, which other load hardly changes.
func processorTimes(b *testing.B, w *world.World) (time.Duration, time.Duration) {
	b.Helper()
	var (
		own      syscall.Rusage
		database int64
	)
	err := w.Pool.QueryRow(b.Context(), `
		SELECT sum(split_part(pg_read_file('/proc/' || pid || '/schedstat'), ' ', 1)::bigint) FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type = 'client backend'`).Scan(&database)
	if err := errors.Join(err, syscall.Getrusage(syscall.RUSAGE_SELF, &own)); err != nil {
		b.Fatal(err)
	}
	return time.Duration(own.Utime.Nano() + own.Stime.Nano()), time.Duration(database)
}

// heapDuringExport returns the most memory that was in use, after each part of a download.
func heapDuringExport(b *testing.B, s *world.Store, file string) (peak uint64) {
	b.Helper()
	request, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, s.World.URL()+"/api/v1"+s.Path("/exports/"+file), nil)
	request.Header.Set("Authorization", "Bearer "+s.World.Config.AdminToken)
	response, err := s.World.Client.Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	for err == nil {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		peak = max(peak, memory.HeapAlloc)
		_, err = io.CopyN(io.Discard, response.Body, 256<<10)
	}
	assert.Equal(b, "the end of the file", []any{response.StatusCode, err.Error()}, []any{http.StatusOK, "EOF"})
	return peak
}
