package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

type storeAlert struct {
	ID         textID       `json:"id"`
	Store      shop.StoreID `json:"store,omitempty" doc:"Left out if it concerns the whole installation."`
	Kind       alert.Kind   `json:"kind"`
	Subject    string       `json:"subject,omitempty" doc:"Tells apart several of a kind, such as two paused channels."`
	Detail     string       `json:"detail"`
	Since      time.Time    `json:"since"`
	ResolvedAt time.Time    `json:"resolved_at,omitzero"`
}

type alertPage struct {
	Alerts     []storeAlert `json:"alerts" nullable:"false"`
	NextCursor *string      `json:"next_cursor"`
}

type alertsRequest struct {
	Paging
	Open bool `query:"open" doc:"Leaves out those that are resolved."`
}

func (s *server) addAlerts(fleet, store scope) {
	handle(fleet, huma.Operation{
		Method: http.MethodGet, Path: "/alerts", OperationID: "list-alerts",
		Summary: "List every store's alerts and the installation's own, newest first",
	}, s.listAlerts)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/alerts", OperationID: "list-store-alerts", Summary: "List a store's alerts, newest first",
	}, s.listAlerts)
}

func (s *server) listAlerts(ctx context.Context, in *alertsRequest) (*reply[alertPage], error) {
	alerts, next, err := fetchPage(in.Paging,
		func(before int64, limit int) ([]alert.Alert, error) {
			return s.View.Alerts(ctx, alert.Query{Store: storeOf(ctx).ID, OpenOnly: in.Open, Before: before, Limit: limit})
		},
		func(last alert.Alert) int64 { return last.ID })
	return replyWith(alertPage{Alerts: sliceutil.Map(alerts, showAlert), NextCursor: next}, err)
}

func showAlert(a alert.Alert) storeAlert {
	return storeAlert{
		ID: textIDOf(a.ID), Store: a.Store, Kind: a.Kind, Subject: a.Subject, Detail: a.Detail.English,
		Since: a.Since, ResolvedAt: a.ResolvedAt,
	}
}
