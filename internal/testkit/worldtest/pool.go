package worldtest

import (
	"strings"
	"testing"

	"github.com/awda/awda/internal/app"
)

const poolSetting = "&pool_max_conns="

// FullPool gives Awda as many database connections as it has in production.
// It is for a test that makes several of them wait for a lock, or that is about work done side by side.
func FullPool(config *app.Config) { config.DatabaseURL += poolSetting + "20" }

// withSmallPool gives Awda four connections, unless the test has chosen a number. PostgreSQL starts a process with
// empty caches for each connection, and filling those caches is most of what a short test costs.
// Benchmarks keep the full pool, and so does a run under the race detector, which is there to try concurrent work.
func withSmallPool(tb testing.TB, config app.Config) app.Config {
	_, isBenchmark := tb.(*testing.B)
	if !isBenchmark && !raceDetector && config.DatabaseURL != "" && !strings.Contains(config.DatabaseURL, poolSetting) {
		config.DatabaseURL += poolSetting + "4"
	}
	return config
}
