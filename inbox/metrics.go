package inbox

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const gaugeTimeout = 2 * time.Second

type metrics struct {
	received, duplicates, signatureFailures prometheus.Counter
}

func newMetrics(config Config) metrics {
	factory := promauto.With(config.Metrics)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string, read func(context.Context, *float64) error) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() (value float64) {
			ctx, cancel := context.WithTimeout(context.Background(), gaugeTimeout)
			defer cancel()
			if read(ctx, &value) != nil {
				return math.NaN() // zero would say that all is well
			}
			return value
		})
	}
	count := func(status string) func(context.Context, *float64) error {
		return func(ctx context.Context, value *float64) error {
			return config.Pool.QueryRow(ctx, `SELECT count(*)::float8 FROM inbox_queue WHERE status = $1`, status).Scan(value)
		}
	}

	gauge("awda_dead_letters", "Events that wait for an operator.", count("dead"))
	gauge("awda_waiting_events", "Events that wait for their store to be authorised.", count("waiting"))
	gauge("awda_inbox_lag_seconds", "How long the oldest due event has been due.", func(ctx context.Context, value *float64) error {
		return config.Pool.QueryRow(ctx,
			`SELECT greatest(extract(epoch FROM $1 - min(due_at)), 0)::float8 FROM inbox_queue WHERE status = 'due'`,
			config.Now()).Scan(value)
	})
	return metrics{
		received:          counter("awda_events_total", "Events stored, repeats aside."),
		duplicates:        counter("awda_duplicate_events_total", "Events recognised as repeats."),
		signatureFailures: counter("awda_signature_failures_total", "Requests refused for their signature."),
	}
}
