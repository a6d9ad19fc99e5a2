package report_test

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"testing"

	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/worldtest"
)

func BenchmarkReports(b *testing.B) {
	for _, carts := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(carts), func(b *testing.B) {
			s := seeded(b, carts)
			timed := func(name string, run func() int) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						want(b, "carts", run(), carts)
					}
					b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*carts), "µs/cart")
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
	want(b, "the end of the file", []any{response.StatusCode, err.Error()}, []any{http.StatusOK, "EOF"})
	return peak
}
