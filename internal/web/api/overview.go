package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/report/overview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

type storeOverview struct {
	States    []stateTotal       `json:"states" nullable:"false" doc:"How many carts are in each state now, by reason."`
	Checklist overview.Checklist `json:"checklist" nullable:"false"`
	Reach     cartReach          `json:"reach" doc:"Of the latest 500 carts of the last 30 days, leaving out the bought ones."`

	CountedAt   time.Time              `json:"counted_at" doc:"When the fields below were counted. All but waiting are the default summary's."`
	Waiting     cartview.WaitingTotals `json:"waiting" doc:"The open carts that have a step to come."`
	Totals      report.Totals          `json:"totals"`
	Previous    *report.Totals         `json:"previous,omitempty" doc:"The totals of the period before."`
	Unpaid      report.UnpaidFigures   `json:"unpaid_orders,omitzero" doc:"Reminders to pay, which the totals leave out."`
	NotReminded []report.ReasonTally   `json:"not_reminded" nullable:"false"`
	Days        []dayTotal             `json:"days" nullable:"false" doc:"The store's last 30."`
	Recovered   []shop.Money           `json:"recovered" nullable:"false" doc:"The value of those days' recovered orders, by currency."`
}

type cartReach overview.Reach

type stateTotal struct {
	State  workflow.State `json:"state"`
	Reason policy.Reason  `json:"reason,omitempty"`
	Carts  int            `json:"carts"`
}

type dayTotal struct {
	Day       string `json:"day" format:"date"`
	Left      int    `json:"left" doc:"Carts first heard of."`
	Sent      int    `json:"sent"`
	Withheld  int    `json:"withheld"`
	Recovered int    `json:"recovered" doc:"Orders after a reminder that are revenue, whether or not because of it."`
}

// FleetSwitches are the installation's own.
type FleetSwitches struct {
	Paused bool `json:"paused" doc:"Holds every store's sending, and leaves each one's own switch as it is."`
}

type fleetPage struct {
	FleetSwitches
	Restored   bool       `json:"restored" doc:"From a backup, and paused ever since."`
	Stores     []standing `json:"stores" nullable:"false"`
	NextCursor *string    `json:"next_cursor"`
}

// standing gives the schema its published name.
type standing overview.StoreStatus

type tickRequest struct {
	Step tenant.SetupStep `path:"step" enum:"reminders,shadow,own_reminders"`
}

func (s *server) addOverviews(fleet, store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/overview", OperationID: "get-overview", Summary: "Get a store's totals and checklist",
	}, s.getOverview)
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: "/checklist/{step}", OperationID: "tick-step", Summary: "Say that a step of the checklist is done",
	}, func(ctx context.Context, in *tickRequest) (*none, error) {
		return nil, s.Stores.Tick(ctx, storeOf(ctx).ID, in.Step)
	})
	handle(fleet, huma.Operation{
		Method: http.MethodGet, Path: "/fleet", OperationID: "get-fleet", Summary: "List the stores, those that need attention first",
	}, s.getFleet)
	handle(fleet, huma.Operation{
		Method: http.MethodPatch, Path: "/fleet", OperationID: "update-fleet", Summary: "Pause or resume every store",
	}, func(ctx context.Context, in *struct{ Body FleetSwitches }) (*reply[FleetSwitches], error) {
		return replyWith(in.Body, s.Stores.PauseFleet(ctx, in.Body.Paused))
	})
}

func (s *server) getOverview(ctx context.Context, _ *none) (*reply[storeOverview], error) {
	o, err := s.View.Overviews.Store(ctx, storeOf(ctx))
	return replyWith(storeOverview{
		States: sliceutil.Map(o.Of(shop.AbandonedCart).States, func(t cartview.StateTotal) stateTotal {
			return stateTotal{State: t.State, Reason: t.Reason, Carts: t.Carts}
		}),
		Waiting: o.Recent.Waiting, Checklist: o.Checklist, Reach: cartReach(o.Reach),
		CountedAt: o.Recent.CountedAt, Totals: o.Recent.Totals, Previous: o.Recent.Previous, NotReminded: o.Recent.NotReminded,
		Unpaid: o.Recent.Unpaid,
		Days: sliceutil.Map(o.Recent.Days, func(d report.DayFigures) dayTotal {
			return dayTotal{Day: d.Day, Left: d.Abandoned, Sent: d.Sent, Withheld: d.Withheld, Recovered: d.Attributed}
		}),
		Recovered: o.Recent.Totals.Recovered.Value.Money(),
	}, err)
}

func (s *server) getFleet(ctx context.Context, in *Paging) (*reply[fleetPage], error) {
	fleet, err := s.Stores.Fleet(ctx)
	if err != nil {
		return nil, err
	}
	stores, next, err := fetchPage(*in,
		func(after overview.Rank, limit int) ([]overview.StoreStatus, error) {
			return s.View.Overviews.Fleet(ctx, after, limit)
		}, overview.StoreStatus.Rank)
	return replyWith(fleetPage{
		FleetSwitches: FleetSwitches{Paused: fleet.Paused}, Restored: fleet.Restored, NextCursor: next,
		Stores: sliceutil.Map(stores, func(status overview.StoreStatus) standing { return standing(status) }),
	}, err)
}
