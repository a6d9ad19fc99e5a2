package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
	"gonum.org/v1/gonum/stat"

	"github.com/awda/awda/internal/base/db"
)

// Harm is what the period's reminders did wrong, and what was stopped in time.
type Harm struct {
	Incidents
	Averted
	OptOutsPerThousand    float64  `json:"opt_outs_per_thousand"`
	ComplaintsPerThousand float64  `json:"complaints_per_thousand"`
	ReadAge               ReadAges `json:"read_age_seconds" doc:"How old the last read of the cart was at each send."`
	ReadsPerRecoveredCart float64  `json:"reads_per_recovered_cart" doc:"Reads of the funnel's carts, for each one bought; 0 if none was."`
}

// Incidents are the kinds of harm that the guard watches.
type Incidents struct {
	Messages   int `json:"messages" doc:"That went out, or may have."`
	Stale      int `json:"stale_messages" doc:"Sent or delivered after a purchase that Awda learned of later."`
	Unknown    int `json:"unknown_outcomes" doc:"Messages of which it is still not known whether they went out."`
	OptOuts    int `json:"opt_outs" doc:"People who opted out within 30 days of a reminder, with those who complained."`
	Complaints int `json:"complaints"`
}

// Averted is harm that did not come about.
type Averted struct {
	CancelledByPurchase int `json:"cancelled_by_purchase" doc:"Waiting messages."`
	RepeatedEvents      int `json:"repeated_events_stopped" doc:"Webhooks and callbacks that came again, and were dropped."`
	RepeatedMessages    int `json:"repeated_messages_stopped" doc:"Cancelled: the step had gone out after all, or there was a newer cart."`
	UnknownSettled      int `json:"unknown_outcomes_settled" doc:"Messages that were in doubt, and no longer are."`
}

// ReadAges are in seconds.
type ReadAges struct {
	Median  float64 `json:"median"`
	P99     float64 `json:"p99"`
	Longest float64 `json:"longest"`
}

const messageIncidentsSQL = `
	SELECT count(*), count(*) FILTER (WHERE stale), count(*) FILTER (WHERE status = 'unknown') FROM outbox
	WHERE store_id = $1 AND permitted_at >= $2 AND permitted_at < $3 AND status IN ('sent', 'delivered', 'unknown')`

// A person may opt out with two addresses, so opt-outs are counted by the cart
// that they were last reminded of.
const incidentsSQL = `
	SELECT * FROM (` + messageIncidentsSQL + `) messages, (
		SELECT count(DISTINCT m.cart_id), count(DISTINCT m.cart_id) FILTER (WHERE EXISTS (
			SELECT FROM complaints WHERE store_id = $1 AND identifier = r.identifier AND at >= $2 AND at < $3))
		FROM consents r, LATERAL (
			SELECT sent.cart_id FROM cart_people p, LATERAL (SELECT * FROM outbox WHERE store_id = $1 AND cart_id = p.cart_id OFFSET 0) sent
			WHERE p.store_id = $1 AND p.identifier = r.identifier AND sent.status IN ('sent', 'delivered', 'unknown')
				AND sent.permitted_at BETWEEN r.recorded_at - interval '720 hours' AND r.recorded_at
			ORDER BY sent.permitted_at DESC LIMIT 1) m
		WHERE r.store_id = $1 AND r.status IN ('revoked', 'unsubscribed') AND NOT r.imported
			AND r.recorded_at >= $2 AND r.recorded_at < $3) objections`

const avertedSQL = `
	SELECT count(*) FILTER (WHERE reason IN ('purchased', 'ordered', 'paid', 'no_longer_pending')),
		(SELECT coalesce(sum(events), 0) FROM inbox_repeats WHERE store_id = $1 AND at >= $2 AND at < $3),
		count(*) FILTER (WHERE reason IN ('went_out_after_all', 'superseded')),
		(SELECT count(DISTINCT (cart_id, attempt)) FROM unknown_outcomes l
			WHERE store_id = $1 AND at >= $2 AND at < $3 AND EXISTS (
				SELECT FROM outbox WHERE store_id = $1 AND cart_id = l.cart_id AND attempt = l.attempt AND status <> 'unknown' OFFSET 0))
	FROM outbox m WHERE store_id = $1 AND status = 'cancelled' AND created_at >= $2 AND created_at < $3
		AND (SELECT arm FROM carts WHERE store_id = $1 AND id = m.cart_id) = 'reminded'`

func (v *storeView) harm(p Period, readAges []float64, readsPerRecoveredCart float64) (h Harm, err error) {
	if h.Incidents, err = db.One(v.ctx, v.tx, pgx.RowToStructByPos[Incidents], incidentsSQL, v.store.ID, p.start, p.end); err != nil {
		return h, fmt.Errorf("count harm: %w", err)
	}
	if h.Averted, err = db.One(v.ctx, v.tx, pgx.RowToStructByPos[Averted], avertedSQL, v.store.ID, p.start, p.end); err != nil {
		return h, fmt.Errorf("count what was stopped: %w", err)
	}
	h.OptOutsPerThousand, h.ComplaintsPerThousand = ratio(1000*h.OptOuts, h.Messages), ratio(1000*h.Complaints, h.Messages)
	h.ReadsPerRecoveredCart = readsPerRecoveredCart
	if slices.Sort(readAges); len(readAges) > 0 {
		quantile := func(p float64) float64 { return rounded(stat.Quantile(p, stat.Empirical, readAges, nil)) }
		h.ReadAge = ReadAges{Median: quantile(0.5), P99: quantile(0.99), Longest: quantile(1)}
	}
	return h, nil
}

// ratio is zero where it would be undefined.
func ratio(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return rounded(float64(part) / float64(whole))
}

func rounded(figure float64) float64 { return math.Round(figure*1000) / 1000 }
