package workflow

import (
	"cmp"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// The events that day_totals counts.
const (
	DayLeft      = "left"
	DaySent      = "sent"
	DayWithheld  = "withheld"
	DayRecovered = "recovered"
)

const totalsSlot = `pg_backend_pid() % 8`

// stateChange adds to, or takes from, the number of carts in one state for one reason.
type stateChange struct {
	State  State
	Reason policy.Reason
	Carts  int
}

type dayEvent struct {
	at    time.Time
	event string
	count int
	value shop.Money
}

// saveTotals writes its rows in key order, so that two units cannot deadlock on them.
func (u *unit) saveTotals(writes *pgx.Batch, changed []*cart) {
	var states []stateChange
	events := u.messageEvents()
	for _, c := range changed {
		if c.state == c.stored.state && c.reason == c.stored.reason {
			continue
		}
		states = append(states, stateChange{c.state, c.reason, 1})
		if c.stored.state != "" {
			states = append(states, stateChange{c.stored.state, c.stored.reason, -1})
		} else if c.state != Converted && !c.erased {
			events = append(events, dayEvent{at: u.now, event: DayLeft, count: 1})
		}
		if c.justRecovered() {
			events = append(events, dayEvent{at: u.now, event: DayRecovered, count: 1, value: c.snapshot.Cart.Total})
		}
	}
	saveStateTotals(writes, u.store.ID, states)
	if len(events) > 0 {
		writes.Queue(`
			INSERT INTO day_totals AS t (store_id, day, event, currency, slot, count, amount)
			SELECT $1, day::date, event, currency, `+totalsSlot+`, sum(count), sum(amount::numeric)
			FROM unnest($2::text[], $3::text[], $4::text[], $5::int[], $6::text[]) AS e (day, event, currency, count, amount)
			GROUP BY day, event, currency ORDER BY day, event, currency
			ON CONFLICT (store_id, day, event, currency, slot) DO UPDATE SET count = t.count + excluded.count, amount = t.amount + excluded.amount`,
			u.store.ID,
			sliceutil.Map(events, func(e dayEvent) string { return e.at.In(u.store.Zone).Format(time.DateOnly) }),
			sliceutil.Map(events, func(e dayEvent) string { return e.event }),
			sliceutil.Map(events, func(e dayEvent) string { return e.value.Currency }),
			sliceutil.Map(events, func(e dayEvent) int { return e.count }),
			sliceutil.Map(events, func(e dayEvent) string { return cmp.Or(e.value.Amount, "0") }))
	}
}

func saveStateTotals(writes *pgx.Batch, store shop.StoreID, states []stateChange) {
	if len(states) > 0 {
		writes.Queue(`
			INSERT INTO state_totals AS t (store_id, state, reason, slot, carts)
			SELECT $1, state, reason, `+totalsSlot+`, sum(carts) FROM unnest($2::text[], $3::text[], $4::int[]) AS c (state, reason, carts)
			GROUP BY state, reason ORDER BY state, reason
			ON CONFLICT (store_id, state, reason, slot) DO UPDATE SET carts = t.carts + excluded.carts`, store,
			sliceutil.Map(states, func(s stateChange) string { return string(s.State) }),
			sliceutil.Map(states, func(s stateChange) string { return string(s.Reason) }),
			sliceutil.Map(states, func(s stateChange) int { return s.Carts }))
	}
}

// messageEvents counts each message that went out or was withheld on the day of its permit. If a sent message later
// fails, it subtracts it again.
func (u *unit) messageEvents() (events []dayEvent) {
	counted := map[string]string{string(outbox.Sent): DaySent, string(outbox.Delivered): DaySent, string(outbox.Withheld): DayWithheld}
	for _, row := range u.log {
		was, is := counted[row.from], counted[row.to]
		if row.attempt == 0 || was == is {
			continue
		}
		event := dayEvent{at: cmp.Or(u.carts[row.cart].message(row.attempt).PermittedAt, u.now), event: is, count: 1}
		if is == "" {
			event.event, event.count = was, -1
		}
		events = append(events, event)
	}
	return events
}

func (c *cart) justRecovered() bool {
	return c.state == Converted && c.stored.state != Converted && c.snapshot != nil && c.wasReminded()
}

func (c *cart) wasReminded() bool {
	return c.lastMessage(func(m *outbox.Message) bool { return m.Accepted() && !m.Stale }) != nil
}
