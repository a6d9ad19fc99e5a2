package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/sheet"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/policy"
)

// ReportDays chooses a report's days.
type ReportDays struct {
	From   string `query:"from" doc:"The first day, in the store's time zone, such as 2027-01-31; the last 30 days if omitted."`
	To     string `query:"to" doc:"The last day; today if omitted."`
	Window string `query:"window" doc:"How long after a reminder an order counts: from 1h to 720h, and 168h if omitted."`

	Attribution string `query:"attribution" doc:"With click, an order counts only if the reminder's link was followed first; send if omitted."`
}

type backtestRequest struct {
	RawBody []byte `contentType:"application/json"`
}

type holdoutChange struct {
	Percent int `json:"percent" minimum:"0" maximum:"100"`
}

type exportRequest struct {
	ReportDays
	Table  report.Table  `path:"table" enum:"carts,messages,orders,unpaid_orders,payment_messages"`
	Format report.Format `query:"format" enum:"csv,csv-semicolon,xlsx" default:"csv"`
}

func (s *server) addReports(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/reports/summary", OperationID: "get-summary", Summary: "Get the funnel, revenue, lift and harm",
	}, func(ctx context.Context, in *ReportDays) (*reply[report.Summary], error) {
		return replyWith(s.Reports.Summary(ctx, storeOf(ctx), report.Query(*in)))
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/reports/shadow", OperationID: "get-shadow-report", Summary: "Get what shadow mode would have sent",
	}, func(ctx context.Context, in *ReportDays) (*reply[report.ShadowReport], error) {
		return replyWith(s.Reports.Shadow(ctx, storeOf(ctx), report.Query(*in)))
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/exports/{table}", OperationID: "export-table", Summary: "Export a table as a spreadsheet",
		Responses: map[string]*huma.Response{
			"200": {Description: "The table", Content: map[string]*huma.MediaType{"text/csv": {}, sheet.XLSXType: {}}},
		},
	}, s.exportTable)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/prices", OperationID: "get-prices", Summary: "Get what messages cost",
	}, func(ctx context.Context, _ *none) (*reply[report.Prices], error) {
		return replyWith(s.Reports.Prices(ctx, storeOf(ctx)))
	})
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: "/prices", OperationID: "set-prices", Summary: "Say what messages cost",
	}, func(ctx context.Context, in *struct{ Body report.Prices }) (*reply[report.Prices], error) {
		return replyWith(in.Body, s.Reports.SetPrices(ctx, storeOf(ctx).ID, in.Body))
	})
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: "/holdout", OperationID: "set-holdout", Summary: "Change the holdout's size",
		Description: "Publishes the policy in force, with only this changed, as a new version.",
	}, func(ctx context.Context, in *struct{ Body holdoutChange }) (*reply[newVersion], error) {
		version, err := s.Stores.SetHoldout(ctx, storeOf(ctx).ID, in.Body.Percent, actorOf(ctx))
		return replyWith(newVersion{Version: version}, err)
	})
	s.withPolicyBody(func(document *huma.RequestBody) {
		handle(store, huma.Operation{
			Method: http.MethodPost, Path: "/policies/backtests", OperationID: "backtest-policy",
			Summary: "Run a draft over the last 30 days, beside the live policy", RequestBody: document, SkipValidateBody: true,
		}, s.backtest)
	})
}

func (s *server) backtest(ctx context.Context, in *backtestRequest) (*reply[report.Backtest], error) {
	draft, err := policy.Parse(in.RawBody)
	if err != nil {
		return nil, err
	}
	return replyWith(s.Reports.Backtest(ctx, storeOf(ctx), draft))
}

func (s *server) exportTable(ctx context.Context, in *exportRequest) (*huma.StreamResponse, error) {
	audit.Note(ctx, audit.Table, in.Table)
	export, err := s.Reports.Export(storeOf(ctx), in.Table, in.Format, report.Query(in.ReportDays))
	if err != nil {
		return nil, err
	}
	return s.download(ctx, export.Name, export.MediaType, func(w io.Writer) error { return export.Write(ctx, w) }), nil
}
