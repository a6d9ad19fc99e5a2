package consent

import (
	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

type metrics struct{ optOuts, complaints prometheus.Counter }

func newMetrics(registerer prometheus.Registerer) metrics {
	factory := promauto.With(registerer)
	return metrics{
		optOuts: factory.NewCounter(prometheus.CounterOpts{Name: "awda_opt_outs_total", Help: "Addresses that opted out, imports aside."}),
		complaints: factory.NewCounter(prometheus.CounterOpts{
			Name: "awda_complaints_total", Help: "Addresses that reported a reminder as spam.",
		}),
	}
}

// countOptOuts counts the changed addresses that the entries opt out, of one channel or all.
func (l *Ledger) countOptOuts(tx pgx.Tx, store shop.StoreID, entries []entry, changed []shop.Identifier) {
	revoked := map[shop.Identifier]bool{}
	for _, e := range entries {
		if e.Status == Revoked || e.Status == Unsubscribed {
			revoked[e.address.Identifier(l.config.Hasher, store)] = true
		}
	}
	fresh := sliceutil.WithoutFunc(changed, func(address shop.Identifier) bool { return !revoked[address] })
	db.AfterCommit(tx, func() { l.metrics.optOuts.Add(float64(len(fresh))) })
}
