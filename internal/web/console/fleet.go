package console

import (
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report/overview"
)

// fleetRoute begins the path of every page about the whole installation.
const fleetRoute = "/fleet"

func fleetRoutes() []Route {
	return []Route{
		page(fleetRoute, showFleet, "get-fleet", "list-stores", "list-alerts"),
		form(fleetRoute+"/pause", pauseFleet, nil, "update-fleet"),
		page(fleetRoute+"/dead-letters", showDeadLetters, "list-dead-letters"),
		form(fleetRoute+"/dead-letters/{id}/replay", replayDeadLetter, nil, "replay-dead-letter"),
		form(fleetRoute+"/dead-letters/{id}/discard", discardDeadLetter, nil, "discard-dead-letter"),
		page(fleetRoute+"/audit", showAudit, "list-audit"),
	}
}

func showFleet(v *visit) error {
	stores, err := list(v,
		func(after overview.Rank, limit int) ([]overview.StoreStatus, error) {
			return v.View.Overviews.Fleet(v.ctx, after, limit)
		}, overview.StoreStatus.Rank)
	if err != nil {
		return err
	}
	alerts, err := v.View.Alerts(v.ctx, alert.Query{Storeless: true, OpenOnly: true, Limit: pageSize})
	if err != nil {
		return err
	}
	return v.show("fleet", struct {
		paging.Page[overview.StoreStatus]
		Shown []shownAlert
	}{stores, sliceutil.Map(alerts, showAlert)})
}

func pauseFleet(v *visit) error {
	if err := v.Stores.PauseFleet(v.ctx, v.checked("paused")); err != nil {
		return err
	}
	return v.redirect(v.backPath())
}
