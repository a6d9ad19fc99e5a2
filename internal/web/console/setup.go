package console

import (
	"strconv"

	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/report/overview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// firstRollout is the rollout percentage that is suggested when a store goes live.
const firstRollout = 25

func setupRoutes() []Route {
	return []Route{
		page("/setup", showSetup, "get-overview"),
		form("/setup/ticks/{id}", tick, nil, "tick-step"),
		form("/setup/live", goLive, showSetup, access.ConfigureStore),
	}
}

type setup struct {
	overview.Store
	Policy   policy.Document
	Backfill int

	LinksClosed bool // so the store cannot go live
}

// StoppedFor counts the recent carts that got no reminder for a reason.
func (s setup) StoppedFor(reason policy.Reason) int { return cartsFor(s.Recent.NotReminded, reason) }

func showSetup(v *visit) error {
	o, err := v.View.Overviews.Store(v.ctx, v.store)
	if err != nil {
		return err
	}
	current, err := v.currentPolicy()
	if err != nil {
		return err
	}
	backfill, err := v.View.Carts.Backfill(v.ctx, v.store, current.Document)
	if err != nil {
		return err
	}
	v.prefill("rollout_percent", strconv.Itoa(min(firstRollout, v.store.RolloutPercent)))
	return v.show("setup", setup{Store: o, Policy: current.Document, Backfill: backfill})
}

func tick(v *visit) error {
	step := tenant.SetupStep(v.param("id"))
	if !step.SelfReported() {
		return shop.ErrNotFound
	}
	if err := v.Stores.Tick(v.ctx, v.store.ID, step); err != nil {
		return err
	}
	return v.redirect(v.link("/setup"))
}

func goLive(v *visit) error {
	percent, err := v.intField("rollout_percent")
	if err != nil {
		return err
	}
	if _, err := v.Stores.Update(v.ctx, v.store.ID, tenant.Patch{Mode: new(shop.Live), RolloutPercent: &percent}, v.Actor()); err != nil {
		return err
	}
	if err := v.startHoldoutIfChosen(); err != nil {
		return err
	}
	return v.done("", "live")
}
