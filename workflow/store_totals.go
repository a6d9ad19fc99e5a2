package workflow

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// What is counted by the day.
const (
	dayLeft      = "left"
	daySent      = "sent"
	dayWithheld  = "withheld"
	dayRecovered = "recovered"
)

const totalsSlot = `pg_backend_pid() % 8`

// StateTotal is how many carts are in one state for one reason.
type StateTotal struct {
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
	var states []StateTotal
	events := u.messageEvents()
	for _, c := range changed {
		if c.state == c.stored.state && c.reason == c.stored.reason {
			continue
		}
		states = append(states, StateTotal{c.state, c.reason, 1})
		if c.stored.state != "" {
			states = append(states, StateTotal{c.stored.state, c.stored.reason, -1})
		} else if c.state != Converted && !c.erased {
			events = append(events, dayEvent{at: u.now, event: dayLeft, count: 1})
		}
		if c.justRecovered() {
			events = append(events, dayEvent{at: u.now, event: dayRecovered, count: 1, value: c.snapshot.Cart.Total})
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

func saveStateTotals(writes *pgx.Batch, store shop.StoreID, states []StateTotal) {
	if len(states) > 0 {
		writes.Queue(`
			INSERT INTO state_totals AS t (store_id, state, reason, slot, carts)
			SELECT $1, state, reason, `+totalsSlot+`, sum(carts) FROM unnest($2::text[], $3::text[], $4::int[]) AS c (state, reason, carts)
			GROUP BY state, reason ORDER BY state, reason
			ON CONFLICT (store_id, state, reason, slot) DO UPDATE SET carts = t.carts + excluded.carts`, store,
			sliceutil.Map(states, func(s StateTotal) string { return string(s.State) }),
			sliceutil.Map(states, func(s StateTotal) string { return string(s.Reason) }),
			sliceutil.Map(states, func(s StateTotal) int { return s.Carts }))
	}
}

// messageEvents counts a message on the day of its permit, and takes it back if it then fails.
func (u *unit) messageEvents() (events []dayEvent) {
	counted := map[string]string{string(outbox.Sent): daySent, string(outbox.Delivered): daySent, string(outbox.Withheld): dayWithheld}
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

// Totals is what a store's carts amount to. Its cost does not grow with them.
type Totals struct {
	States    []StateTotal // now, the largest first
	Days      []DayTotal   // oldest first, without gaps
	Recovered []shop.Money // the value of those days' recovered carts, by currency
}

// DayTotal is one day in the store's time zone.
type DayTotal struct {
	Day       time.Time // at midnight in UTC
	Left      int       // carts first heard of
	Sent      int
	Withheld  int
	Recovered int // carts bought after a reminder, whether or not because of it
}

// Totals returns a store's totals for some days up to today.
func (e *Engine) Totals(ctx context.Context, store shop.Store, days int) (t Totals, err error) {
	today := e.config.Now().In(store.Zone).Format(time.DateOnly)
	err = db.Snapshot(ctx, e.config.Pool, func(tx pgx.Tx) error {
		if t.States, err = db.Collect(ctx, tx, pgx.RowToStructByPos[StateTotal], `
			SELECT state, reason, sum(carts) FROM state_totals WHERE store_id = $1
			GROUP BY state, reason HAVING sum(carts) > 0 ORDER BY 3 DESC, 1, 2`, store.ID); err != nil {
			return err
		}
		if t.Days, err = db.Collect(ctx, tx, pgx.RowToStructByPos[DayTotal], `
			SELECT $2::text::date - ago, t.* FROM generate_series($3::int - 1, 0, -1) ago, LATERAL (
				SELECT coalesce(sum(count) FILTER (WHERE event = $4), 0), coalesce(sum(count) FILTER (WHERE event = $5), 0),
					coalesce(sum(count) FILTER (WHERE event = $6), 0), coalesce(sum(count) FILTER (WHERE event = $7), 0)
				FROM day_totals WHERE store_id = $1 AND day = $2::text::date - ago) t
			ORDER BY 1`, store.ID, today, days, dayLeft, daySent, dayWithheld, dayRecovered); err != nil {
			return err
		}
		t.Recovered, err = db.Collect(ctx, tx, pgx.RowToStructByPos[shop.Money], `
			SELECT sum(amount)::text, currency FROM day_totals
			WHERE store_id = $1 AND day > $2::text::date - $3::int AND event = $4 AND currency <> ''
			GROUP BY currency ORDER BY sum(count) DESC, currency`, store.ID, today, days, dayRecovered)
		return err
	})
	return t, err
}

// Sum adds the days up.
func (t Totals) Sum() (sum DayTotal) {
	for _, day := range t.Days {
		sum.Left, sum.Sent, sum.Withheld, sum.Recovered = sum.Left+day.Left, sum.Sent+day.Sent, sum.Withheld+day.Withheld, sum.Recovered+day.Recovered
	}
	return sum
}

// In counts the carts in any of some states.
func (t Totals) In(states ...State) (carts int) {
	for _, total := range t.States {
		if slices.Contains(states, total.State) {
			carts += total.Carts
		}
	}
	return carts
}
