package workflow

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

type metrics struct {
	carts, orders, messages, reads, sharing *prometheus.CounterVec

	readFailures, cancelledByPurchase, stale, unknown, recovered prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer) metrics {
	factory := promauto.With(registerer)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := metrics{
		carts:               counters("awda_cart_changes_total", "Carts that entered a state, by reason.", "state", "reason"),
		orders:              counters("awda_unpaid_order_changes_total", "Unpaid orders that entered a state, by reason.", "state", "reason"),
		messages:            counters("awda_message_changes_total", "Messages that entered a status.", "channel", "status"),
		reads:               counters("awda_store_reads_total", "Reads of a cart, an unpaid order, or a person's orders.", "of"),
		sharing:             counters("awda_order_sharing_total", "Gates short of quota, by which read of orders they used.", "read"),
		readFailures:        counter("awda_cart_read_failures_total", "Reads from a store that failed."),
		cancelledByPurchase: counter("awda_cancelled_by_purchase_total", "Waiting messages that a purchase cancelled."),
		stale:               counter("awda_stale_messages_total", "Messages that went out after a purchase learned of later."),
		unknown:             counter("awda_unknown_outcomes_total", "Messages that may or may not have gone out."),
		recovered:           counter("awda_recovered_carts_total", "Carts bought after a reminder, whether or not because of it."),
	}
	m.orders.WithLabelValues(string(Observed), "")
	m.reads.WithLabelValues("cart")
	m.reads.WithLabelValues("order")
	m.reads.WithLabelValues("orders")
	m.sharing.WithLabelValues("shared")
	m.sharing.WithLabelValues("own")
	return m
}

func (m metrics) countRecovered(carts map[shop.CartID]*cart) {
	for _, c := range carts {
		if c.id.Kind() == shop.AbandonedCart && c.justRecovered() {
			m.recovered.Inc()
		}
	}
}

func (c *cart) justRecovered() bool {
	return c.state == Converted && c.stored.state != Converted && c.snapshot != nil &&
		c.lastMessage(func(m *outbox.Message) bool { return m.Accepted() && !m.Stale }) != nil
}

// count tallies a unit's committed changes.
func (m metrics) count(log []logRow) {
	for _, row := range log {
		status, reason := outbox.Status(row.to), policy.Reason(row.reason)
		switch {
		case row.attempt == 0 && row.cart.Kind() == shop.UnpaidOrder:
			m.orders.WithLabelValues(row.to, row.reason).Inc()
		case row.attempt == 0:
			m.carts.WithLabelValues(row.to, row.reason).Inc()
		case reason == wentStale:
			m.stale.Inc()
		case row.from != row.to:
			m.messages.WithLabelValues(string(row.channel), row.to).Inc()
			if status == outbox.Unknown {
				m.unknown.Inc()
			}
			if status == outbox.Cancelled && (reason == policy.Purchased || reason == policy.Ordered) {
				m.cancelledByPurchase.Inc()
			}
		}
	}
}
