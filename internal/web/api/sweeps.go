package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

type reconciliation struct {
	Sweeping        bool      `json:"sweeping"`
	NextSweepAt     time.Time `json:"next_sweep_at,omitzero" doc:"Left out until the schedule's next tick."`
	PagesRead       int       `json:"pages_read" doc:"By the pass under way."`
	Pages           int       `json:"pages" doc:"In the store's list, when it was last read."`
	LastPassEndedAt time.Time `json:"last_pass_ended_at,omitzero" doc:"The last pass that read every page."`
	OpenFindings    int       `json:"open_findings" doc:"Those that wait for their details call."`
}

type sweep struct {
	ID         textID                    `json:"id"`
	Trigger    reconcile.Trigger         `json:"trigger" doc:"authorized, scheduled, requested or searched."`
	StartedAt  time.Time                 `json:"started_at"`
	EndedAt    time.Time                 `json:"ended_at,omitzero"`
	Calls      int                       `json:"calls" doc:"Its pages and details. The first read of a cart that it found comes later."`
	CartPages  int                       `json:"cart_pages"`
	OrderPages int                       `json:"order_pages"`
	EndedPass  bool                      `json:"ended_pass"`
	Error      string                    `json:"error,omitempty" doc:"The last call that failed."`
	Findings   map[workflow.Mismatch]int `json:"findings" doc:"How many of each kind."`
}

type sweepPage struct {
	Sweeps     []sweep `json:"sweeps" nullable:"false"`
	NextCursor *string `json:"next_cursor"`
}

type finding struct {
	ID      textID            `json:"id"`
	Sweep   textID            `json:"sweep"`
	Kind    workflow.Mismatch `json:"kind"`
	Cart    shop.CartID       `json:"cart,omitempty"`
	Order   shop.OrderID      `json:"order,omitempty"`
	Detail  string            `json:"detail,omitempty" doc:"Why a row was skipped or a read failed."`
	FoundAt time.Time         `json:"found_at"`

	Repair reconcile.Repair `json:"repair,omitempty" doc:"observed, read, recorded, relisted, skipped or given_up. Left out while it waits."`

	State      workflow.State `json:"state,omitempty" doc:"Of the cart, after the repair."`
	Reason     policy.Reason  `json:"reason,omitempty"`
	RepairedAt time.Time      `json:"repaired_at,omitzero"`
}

type findingPage struct {
	Findings   []finding `json:"findings" nullable:"false"`
	NextCursor *string   `json:"next_cursor"`
}

type findingsRequest struct {
	Paging
	Sweep int64 `query:"sweep" minimum:"1" doc:"Only this sweep's."`
}

func (s *server) addSweeps(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/reconcile", OperationID: "request-sweep", Summary: "Start a sweep now",
		Description: "If one is under way, it starts after that.", DefaultStatus: http.StatusAccepted,
	}, func(ctx context.Context, _ *none) (*none, error) {
		return &none{}, s.Recovery.Reconciler.Request(ctx, storeOf(ctx).ID)
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/reconcile", OperationID: "get-reconciliation", Summary: "Get how far reconciliation has come",
	}, func(ctx context.Context, _ *none) (*reply[reconciliation], error) {
		status, err := s.Recovery.Reconciler.Status(ctx, storeOf(ctx).ID)
		return replyWith(reconciliation(status), err)
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/sweeps", OperationID: "list-sweeps", Summary: "List sweeps, newest first",
	}, s.listSweeps)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/findings", OperationID: "list-findings", Summary: "List what sweeps found and did, newest first",
	}, s.listFindings)
	describeField[finding](s, "kind",
		"missing_locally, changed_remotely, stale_verification, missing_remotely, missing_order or unreadable_row.")
}

func (s *server) listSweeps(ctx context.Context, in *Paging) (*reply[sweepPage], error) {
	sweeps, next, err := fetchPage(*in,
		func(before int64, limit int) ([]reconcile.Sweep, error) {
			return s.Recovery.Reconciler.Sweeps(ctx, storeOf(ctx).ID, reconcile.Query{Before: before, Limit: limit})
		},
		func(last reconcile.Sweep) int64 { return last.ID })
	return replyWith(sweepPage{Sweeps: sliceutil.Map(sweeps, showSweep), NextCursor: next}, err)
}

func (s *server) listFindings(ctx context.Context, in *findingsRequest) (*reply[findingPage], error) {
	findings, next, err := fetchPage(in.Paging,
		func(before int64, limit int) ([]reconcile.Finding, error) {
			return s.Recovery.Reconciler.Findings(ctx, storeOf(ctx).ID, reconcile.Query{Sweep: in.Sweep, Before: before, Limit: limit})
		},
		func(last reconcile.Finding) int64 { return last.ID })
	return replyWith(findingPage{Findings: sliceutil.Map(findings, showFinding), NextCursor: next}, err)
}

func showSweep(s reconcile.Sweep) sweep {
	return sweep{
		ID: textIDOf(s.ID), Trigger: s.Trigger, StartedAt: s.StartedAt, EndedAt: s.EndedAt, Calls: s.Calls,
		CartPages: s.CartPages, OrderPages: s.OrderPages, EndedPass: s.EndedPass, Error: s.Error.English, Findings: s.Findings,
	}
}

func showFinding(f reconcile.Finding) finding {
	shown := finding{
		ID: textIDOf(f.ID), Sweep: textIDOf(f.Sweep), Kind: f.Kind, Detail: f.Detail.English, FoundAt: f.FoundAt,
		Repair: f.Repair, State: f.State, Reason: f.Reason, RepairedAt: f.RepairedAt,
	}
	if f.AboutOrder() {
		shown.Order = shop.OrderID(f.Subject)
	} else {
		shown.Cart = shop.CartID(f.Subject)
	}
	return shown
}
