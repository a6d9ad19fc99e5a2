package quota

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/awda/awda/shop"
)

type metrics struct {
	calls, throttles *prometheus.CounterVec
	refusals         prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) metrics {
	factory := promauto.With(registry)
	byPurpose := func(name, help string) *prometheus.CounterVec {
		counters := factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"purpose"})
		counters.WithLabelValues(string(shop.ForGate)) // so that it is served from the start
		return counters
	}
	return metrics{
		calls:     byPurpose("awda_store_calls_total", "Calls made to stores."),
		throttles: byPurpose("awda_store_throttles_total", "Calls put off by the quota, Retry-After or an outage."),
		refusals: factory.NewCounter(prometheus.CounterOpts{
			Name: "awda_store_rate_limited_total", Help: "Calls that a store answered with 429.",
		}),
	}
}
