package console

import (
	"context"
	"errors"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/report/overview"
	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/shop"
)

func healthRoutes() []Route {
	return []Route{
		page("/health", showHealth, "get-connection"),
		page("/health/alerts", showAlerts, "list-store-alerts"),
		page("/health/sweeps", showSweeps, "list-sweeps", "get-reconciliation"),
		form("/health/sweeps", requestSweep, nil, "request-sweep"),
		page("/health/sweeps/{id}", showFindings, "list-findings"),
		page("/health/dead-letters", showDeadLetters, "list-store-dead-letters"),
		form("/health/dead-letters/{id}/replay", replayDeadLetter, nil, "replay-store-dead-letter"),
		form("/health/dead-letters/{id}/discard", discardDeadLetter, nil, "discard-store-dead-letter"),
	}
}

func showHealth(v *visit) (err error) {
	var p struct {
		Grant         tenant.Authorization
		Quota         quota.Status
		Subscriptions reconcile.Subscriptions
	}
	if p.Grant, err = v.Stores.Authorization(v.ctx, v.store.ID); err != nil {
		return err
	}
	if p.Quota, err = v.Quota.Status(v.ctx, v.store.ID); err != nil {
		return err
	}
	if p.Subscriptions, err = v.Reconciler.LastSubscriptions(v.ctx, v.store.ID); err != nil && !errors.Is(err, shop.ErrNotFound) {
		return err
	}
	return v.show("health", p)
}

func showAlerts(v *visit) error {
	alerts, err := list(v,
		func(before int64, limit int) ([]alert.Alert, error) {
			return alert.List(v.ctx, v.Pool, alert.Query{Store: v.store.ID, Before: before, Limit: limit})
		},
		func(last alert.Alert) int64 { return last.ID })
	if err != nil {
		return err
	}
	return v.show("alerts", alerts)
}

func showSweeps(v *visit) error {
	status, err := v.Reconciler.Status(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	sweeps, err := list(v,
		func(before int64, limit int) ([]reconcile.Sweep, error) {
			return v.Reconciler.Sweeps(v.ctx, v.store.ID, reconcile.Query{Before: before, Limit: limit})
		},
		func(last reconcile.Sweep) int64 { return last.ID })
	if err != nil {
		return err
	}
	return v.show("sweeps", struct {
		paging.Page[reconcile.Sweep]
		Status reconcile.Status
	}{sweeps, status})
}

func requestSweep(v *visit) error {
	if err := v.Reconciler.Request(v.ctx, v.store.ID); err != nil {
		return err
	}
	return v.done("/health/sweeps", "sweeping")
}

func showFindings(v *visit) error {
	id := serial(v.param("id"))
	sweeps, err := v.Reconciler.Sweeps(v.ctx, v.store.ID, reconcile.Query{Sweep: id, Limit: 1})
	if err != nil {
		return err
	}
	if len(sweeps) == 0 {
		return shop.ErrNotFound
	}
	findings, err := list(v,
		func(before int64, limit int) ([]reconcile.Finding, error) {
			return v.Reconciler.Findings(v.ctx, v.store.ID, reconcile.Query{Sweep: sweeps[0].ID, Before: before, Limit: limit})
		},
		func(last reconcile.Finding) int64 { return last.ID })
	if err != nil {
		return err
	}
	return v.show("findings", struct {
		paging.Page[reconcile.Finding]
		Sweep reconcile.Sweep
	}{findings, sweeps[0]})
}

// deadLettersPath is the list's page, of one store or of all.
func (v *visit) deadLettersPath() string {
	if v.store.ID == "" {
		return "/dead-letters"
	}
	return "/health/dead-letters"
}

func showDeadLetters(v *visit) error {
	letters, err := list(v,
		func(after int64, limit int) ([]overview.DeadLetter, error) {
			return v.Overviews.DeadLetters(v.ctx, inbox.DeadLetterQuery{Store: v.store.ID, After: after, Limit: limit}, v.SeesAddresses())
		},
		func(last overview.DeadLetter) int64 { return last.ID })
	if err != nil {
		return err
	}
	return v.show("dead_letters", struct {
		paging.Page[overview.DeadLetter]
		Path string
	}{letters, v.deadLettersPath()})
}

func replayDeadLetter(v *visit) error { return v.onDeadLetter(v.Inbox.Replay, "replayed") }

func discardDeadLetter(v *visit) error { return v.onDeadLetter(v.Inbox.Discard, "discarded") }

func (v *visit) onDeadLetter(act func(context.Context, shop.StoreID, int64) error, done string) error {
	if err := act(v.ctx, v.store.ID, serial(v.param("id"))); err != nil {
		return err
	}
	return v.done(v.deadLettersPath(), done)
}
