package tenant

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

// ApplyPlans applies the events of a store's trial and subscription, in the inbox's transaction.
func (s *Stores) ApplyPlans(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	var writes pgx.Batch
	for _, event := range events {
		if change, ok := event.Data.(shop.PlanChanged); ok {
			column := planColumn(change)
			writes.Queue(`INSERT INTO plans (store_id, `+column+`) VALUES ($1, $2)
				ON CONFLICT (store_id) DO UPDATE SET `+column+` = greatest(plans.`+column+`, $2)`, store, change.At)
		}
	}
	if writes.Len() == 0 {
		return nil
	}
	return s.changePlan(ctx, tx, store, &writes, actorStore)
}

func planColumn(change shop.PlanChanged) string {
	switch {
	case change.Trial && change.Ended:
		return "trial_ended_at"
	case change.Trial:
		return "trial_at"
	case change.Ended:
		return "unsubscribed_at"
	default:
		return "subscribed_at"
	}
}

// LiftPlanHold lets a store send although its plan has lapsed. If the plan lapses again later, the hold returns.
func (s *Stores) LiftPlanHold(ctx context.Context, store shop.StoreID, actor string) error {
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		var writes pgx.Batch
		writes.Queue(`UPDATE plans SET waived_at = greatest(trial_ended_at, unsubscribed_at) WHERE store_id = $1`, store)
		return s.changePlan(ctx, tx, store, &writes, actor)
	})
}

// updateLapsedSQL works out whether a store's plan has lapsed, and returns a row if that has changed. A trial's end does not
// count while a subscription is running. If a start and an end have the same time, as in a change of plan, the start wins.
const updateLapsedSQL = `
	UPDATE stores SET plan_lapsed = lapsed FROM (
		SELECT coalesce(greatest(trial_ended_at, unsubscribed_at) > greatest(trial_at, waived_at, '-infinity'), false)
			AND NOT coalesce(subscribed_at >= coalesce(unsubscribed_at, '-infinity'), false) AS lapsed
		FROM plans WHERE store_id = $1) plan
	WHERE id = $1 AND plan_lapsed <> lapsed RETURNING lapsed`

func (s *Stores) changePlan(ctx context.Context, tx pgx.Tx, store shop.StoreID, writes *pgx.Batch, actor string) error {
	if err := lock(ctx, tx, store); err != nil {
		return err
	}
	if err := tx.SendBatch(ctx, writes).Close(); err != nil {
		return err
	}
	changed, err := db.Collect(ctx, tx, pgx.RowTo[bool], updateLapsedSQL, store)
	if err != nil || len(changed) == 0 {
		return err
	}
	lapsed, detail := changed[0], shop.Explanation{}
	if lapsed {
		detail = sayPlanLapsed
	}
	if err := alert.Set(ctx, tx, alert.Condition{Store: store, Kind: alert.PlanLapsed}, detail, s.config.Now()); err != nil {
		return err
	}
	if err := spell.Set(ctx, tx, storeHeld(store, shop.WaitPlan), lapsed, s.config.Now()); err != nil {
		return err
	}
	return s.logChange(ctx, tx, store, actor, "plan_lapsed", strconv.FormatBool(lapsed))
}
