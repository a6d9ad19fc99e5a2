package console

import (
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/paging"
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

func showHealth(v *visit) error {
	connection, err := v.View.Connection(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	return v.show("health", connection)
}

func showAlerts(v *visit) error {
	alerts, err := list(v,
		func(before int64, limit int) ([]alert.Alert, error) {
			return v.View.Alerts(v.ctx, alert.Query{Store: v.store.ID, Before: before, Limit: limit})
		},
		func(last alert.Alert) int64 { return last.ID })
	if err != nil {
		return err
	}
	return v.show("alerts", alerts)
}

func showSweeps(v *visit) error {
	status, err := v.Recovery.Reconciler.Status(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	sweeps, err := list(v,
		func(before int64, limit int) ([]reconcile.Sweep, error) {
			return v.Recovery.Reconciler.Sweeps(v.ctx, v.store.ID, reconcile.Query{Before: before, Limit: limit})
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
	if err := v.Recovery.Reconciler.Request(v.ctx, v.store.ID); err != nil {
		return err
	}
	return v.done("/health/sweeps", "sweeping")
}

func showFindings(v *visit) error {
	id := parseID(v.param("id"))
	sweeps, err := v.Recovery.Reconciler.Sweeps(v.ctx, v.store.ID, reconcile.Query{Sweep: id, Limit: 1})
	if err != nil {
		return err
	}
	if len(sweeps) == 0 {
		return shop.ErrNotFound
	}
	findings, err := list(v,
		func(before int64, limit int) ([]reconcile.Finding, error) {
			return v.Recovery.Reconciler.Findings(v.ctx, v.store.ID, reconcile.Query{Sweep: sweeps[0].ID, Before: before, Limit: limit})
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
