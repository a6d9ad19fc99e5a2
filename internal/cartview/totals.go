package cartview

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// StateTotal is how many carts are in one state for one reason.
type StateTotal struct {
	Kind   shop.Kind
	State  workflow.State
	Reason policy.Reason
	Carts  int
}

// Totals is how many of a store's carts are in each state now, the largest first. Its cost does not grow with them.
type Totals struct{ States []StateTotal }

// Totals returns a store's totals.
func (v Views) Totals(ctx context.Context, store shop.StoreID) (Totals, error) {
	states, err := db.Collect(ctx, v.Pool, pgx.RowToStructByPos[StateTotal], `
		SELECT kind, state, reason, sum(carts) FROM state_totals WHERE store_id = $1
		GROUP BY kind, state, reason HAVING sum(carts) > 0 ORDER BY 4 DESC, 1, 2, 3`, store)
	return Totals{states}, err
}

// Of returns the totals of one kind.
func (t Totals) Of(kind shop.Kind) Totals {
	return Totals{sliceutil.WithoutFunc(t.States, func(total StateTotal) bool { return total.Kind != kind })}
}

// In counts the carts in any of some states.
func (t Totals) In(states ...workflow.State) (carts int) {
	for _, total := range t.States {
		if slices.Contains(states, total.State) {
			carts += total.Carts
		}
	}
	return carts
}

// WaitingTotals counts the open carts that have a step to come.
type WaitingTotals struct {
	Reminders int `json:"reminders" doc:"Whose next reminder may go out."`
	Withheld  int `json:"withheld" doc:"Whose next reminder will be withheld, for shadow mode or the holdout."`
	Capped    int `json:"capped" doc:"Those of reminders that wait because the store has reached its daily cap."`
}

// An open cart has a step to come while its last recorded wait has no end. It has no arm
// until its first step is planned, and $3 says whether it could then be drawn to be reminded.
var waitingTotalsSQL = `
	SELECT count(*) FILTER (WHERE reminded), count(*) FILTER (WHERE NOT reminded), count(*) FILTER (WHERE reminded AND capped)
	FROM (` + db.ForEach("$2", `
		SELECT coalesce(arm = 'reminded', $3) AS reminded, waits::text LIKE '%"daily_cap"%' AND EXISTS (
			SELECT FROM json_array_elements(waits) w WHERE w ->> 'for' = 'daily_cap' AND (w ->> 'until')::timestamptz > $4) AS capped
		FROM carts
		WHERE state = wanted AND store_id = $1 AND kind(id) = 'cart' AND waits IS NOT NULL AND waits -> -1 ->> 'until' IS NULL`) + `) waiting`

// CountWaiting counts a store's waiting carts under its policy in force. Its cost grows with the open carts.
func CountWaiting(ctx context.Context, q db.Querier, store shop.Store, document policy.Document, now time.Time) (WaitingTotals, error) {
	remindsAnyone := store.Mode == shop.Live && store.RolloutPercent > 0 && document.HoldoutPercent < 100
	return db.One(ctx, q, pgx.RowToStructByPos[WaitingTotals], waitingTotalsSQL,
		store.ID, sliceutil.Strings(workflow.OpenStates()), remindsAnyone, now)
}
