package report

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

// guardConfidence is how sure the guard must be that a channel is over its limit.
const guardConfidence = 0.95

// objections are a channel's messages since some time, and how many of them drew an opt-out or a complaint.
type objections struct {
	Channel shop.Channel
	Since   time.Time

	Messages, OptOuts, Complaints int
}

// objectionsSQL counts for each connected channel that the guard has not paused. It counts the messages sent since the
// window began, or since a person last ended such a pause, and only the objections to those messages. So a late opt-out
// from an old message cannot pause the channel again. An alert without a subject is from when these harms paused the store.
//
// An objection belongs to the last reminder on the channel that it came by, or else to the last on any. A person may
// opt out with two addresses, so objections are counted by cart.
const objectionsSQL = `
	WITH channels AS (
		SELECT channel, greatest(@from, (
			SELECT max(resolved_at) FROM alerts WHERE store_id = @store AND kind = ANY(@kinds) AND subject IN ('', a.channel))) AS since
		FROM accounts a WHERE store_id = @store AND replaced_at IS NULL
			AND channel NOT IN (SELECT channel FROM guard_pauses WHERE store_id = @store)),
	objected AS (
		SELECT m.*, EXISTS (SELECT FROM complaints WHERE store_id = @store AND identifier = r.identifier AND at >= m.permitted_at) AS complained
		FROM consents r, LATERAL (
			SELECT sent.cart_id, sent.channel, sent.permitted_at
			FROM cart_people p, LATERAL (SELECT * FROM outbox WHERE store_id = @store AND cart_id = p.cart_id OFFSET 0) sent
			WHERE p.store_id = @store AND p.identifier = r.identifier AND sent.status IN ('sent', 'delivered', 'unknown')
				AND sent.permitted_at BETWEEN r.recorded_at - interval '720 hours' AND r.recorded_at
			ORDER BY sent.channel = r.channel DESC, sent.permitted_at DESC LIMIT 1) m
		WHERE r.store_id = @store AND r.status IN ('revoked', 'unsubscribed') AND NOT r.imported AND r.recorded_at >= @from),
	sent AS (
		SELECT channel, count(*) AS messages FROM outbox JOIN channels USING (channel)
		WHERE store_id = @store AND permitted_at >= @from AND permitted_at >= since AND status IN ('sent', 'delivered', 'unknown')
		GROUP BY channel)
	SELECT c.channel, since, messages, count(DISTINCT cart_id), count(DISTINCT cart_id) FILTER (WHERE complained)
	FROM channels c JOIN sent USING (channel) JOIN objected o ON o.channel = c.channel AND o.permitted_at >= since
	GROUP BY c.channel, since, messages ORDER BY c.channel`

// channelsToPause judges each of a store's channels on its own messages.
func (g Guard) channelsToPause(ctx context.Context, tx pgx.Tx, store shop.StoreID) (pauses []tenant.GuardPause, err error) {
	limits, err := g.Stores.GuardLimitsIn(ctx, tx, store)
	if err != nil {
		return nil, err
	}
	now := g.Now()
	channels, err := db.Collect(ctx, tx, pgx.RowToStructByPos[objections], objectionsSQL, pgx.NamedArgs{
		"store": store, "from": now.Add(-g.Limits.Window), "kinds": []string{string(alert.GuardOptOuts), string(alert.GuardComplaints)},
	})
	if err != nil {
		return nil, fmt.Errorf("count objections: %w", err)
	}
	for _, channel := range channels {
		pauses = append(pauses, g.Limits.pausesFor(channel, limits, now)...)
	}
	return pauses, nil
}

// pausesFor returns a pause for each limit that a channel's rate is surely over.
func (l Limits) pausesFor(o objections, limits tenant.GuardLimits, now time.Time) (pauses []tenant.GuardPause) {
	check := func(kind alert.Kind, events int, limit float64) {
		if limit == 0 || !l.enough(events, o.Messages) {
			return
		}
		if least := 100 * leastRate(events, o.Messages); least > limit {
			pauses = append(pauses, tenant.GuardPause{
				Channel: o.Channel, Kind: kind, PausedAt: now, CountedFrom: o.Since, Messages: o.Messages, Events: events,
				Percent: hundredths(ratio(100*events, o.Messages)), LeastPercent: hundredths(least), LimitPercent: limit,
			})
		}
	}
	check(alert.GuardOptOuts, o.OptOuts, limits.OptOuts.Percent())
	check(alert.GuardComplaints, o.Complaints, limits.Complaints.Percent())
	return pauses
}

// leastRate is the exact (Clopper-Pearson) one-sided lower bound of a rate, given some events in some trials.
func leastRate(events, trials int) float64 {
	if events == 0 {
		return 0
	}
	return distuv.Beta{Alpha: float64(events), Beta: float64(trials - events + 1)}.Quantile(1 - guardConfidence)
}

func hundredths(figure float64) float64 { return math.Round(figure*100) / 100 }
