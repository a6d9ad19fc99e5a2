package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/awda/awda/internal/base/bodylimit"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/shop"
)

const (
	importOperation = "import-consents"
	uploadTimeout   = 10 * time.Minute
	progressBacklog = 512 // more lines of progress than the longest list produces
	jsonLines       = "application/x-ndjson"
)

type importRequest struct {
	Channel      shop.Channel         `query:"channel" required:"true" enum:"sms,whatsapp,email"`
	Source       string               `query:"source" doc:"Where the list comes from, in up to 200 characters; import by default."`
	Evidence     string               `query:"evidence" doc:"How its consent was collected, in up to 4,000 characters."`
	DryRun       bool                 `query:"dry_run" doc:"Report, and record nothing."`
	OptOuts      bool                 `query:"opt_outs" doc:"Every row is an opt-out of every channel."`
	AllConsented bool                 `query:"all_consented" doc:"Everyone on a list without statuses has consented."`
	Preview      string               `query:"preview" doc:"From a dry run. Refuses any other file or options."`
	Encoding     string               `query:"encoding" example:"windows-1256" doc:"Of text that has no byte-order mark and is not UTF-8."`
	Sheet        string               `query:"sheet" doc:"Of a workbook in which several hold a list."`
	Column       string               `query:"column" doc:"The addresses' header, or their column's number from 1."`
	StatusColumn string               `query:"status_column" doc:"Likewise, or none."`
	DateColumn   string               `query:"date_column" doc:"Likewise, or none."`
	DateOrder    importfile.DateOrder `query:"date_order" enum:"dmy,mdy,ymd"`
	Progress     bool                 `query:"progress" doc:"Answer in lines of JSON: progress, and last the report or the problem."`
}

// ImportReport is what an import did, or in a dry run would do.
type ImportReport struct {
	ID      textID `json:"id,omitempty" doc:"Left out in a dry run."`
	DryRun  bool   `json:"dry_run"`
	Preview string `json:"preview" doc:"Stands for the file and every option."`
	consent.Counts
	Layout  importLayout `json:"layout" doc:"How the file was understood."`
	Skipped []rowRemark  `json:"skipped" nullable:"false"`
	Undated []rowRemark  `json:"undated" nullable:"false" doc:"Rows that count, but whose date was dropped."`
}

type importLayout struct {
	Sheet        string `json:"sheet,omitempty"`
	HeaderRow    int    `json:"header_row,omitempty"`
	Column       string `json:"column,omitempty"`
	StatusColumn string `json:"status_column,omitempty"`
	DateColumn   string `json:"date_column,omitempty"`
}

type rowRemark struct {
	Row    int              `json:"row" doc:"As a spreadsheet numbers it."`
	Cause  importfile.Cause `json:"cause" example:"damaged"`
	Reason string           `json:"reason"`
}

// ImportLine is a line of the answer to an import that asked for progress. It has
// one of its fields.
type ImportLine struct {
	Progress *importProgress `json:"progress,omitempty"`
	Report   *ImportReport   `json:"report,omitempty"`
	Problem  *ErrorModel     `json:"problem,omitempty"`
}

type importProgress struct {
	Stage consent.Stage `json:"stage" doc:"reading, checking or recording."`
	Done  int           `json:"done"`
	Total int           `json:"total,omitempty"`
}

func (s *server) addConsentImports(store scope) {
	schemas := s.api.OpenAPI().Components.Schemas
	file := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/consents/imports", OperationID: importOperation, Summary: "Import a list of subscribers",
		Description: "The body is a CSV or xlsx file of up to 500,000 rows and 50 MB. An import never undoes an opt-out.",
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{"application/octet-stream": file}},
		Responses: map[string]*huma.Response{"200": {Description: "What was recorded and what was skipped", Content: map[string]*huma.MediaType{
			"application/json": {Schema: schemas.Schema(reflect.TypeFor[ImportReport](), true, "")},
			jsonLines:          {Schema: schemas.Schema(reflect.TypeFor[ImportLine](), true, "")},
		}}},
	}, s.importConsents)
}

func (s *server) importConsents(ctx context.Context, in *importRequest) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(call huma.Context) {
		r, w := humachi.Unwrap(call)
		if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
			writeProblem(w, http.StatusUnsupportedMediaType, "the body must be the file itself, not a form")
			return
		}
		if r.ContentLength > importfile.MaxBytes {
			writeProblem(w, http.StatusRequestEntityTooLarge, importfile.ErrTooManyBytes.Error())
			return
		}
		_ = call.SetReadDeadline(time.Now().Add(uploadTimeout)) // a failure leaves the server's shorter one

		if in.DryRun {
			skipAudit(ctx)
		}
		job, answer, run := in.job(ctx), importResponse{w: w}, s.Consent.Ledger.Import
		if job.File = r.Body; in.Progress {
			run = answer.withProgress(run)
		}
		if report, err := run(ctx, storeOf(ctx), job); err != nil {
			skipAudit(ctx)
			bodylimit.Discard(r, importfile.MaxBytes)
			answer.refuse(s.importProblem(ctx, err))
		} else if shown := showImport(report, in.DryRun); in.Progress {
			answer.line(ImportLine{Report: &shown})
		} else {
			writeJSON(w, http.StatusOK, "application/json", shown)
		}
	}}, nil
}

func (in importRequest) job(ctx context.Context) consent.Import {
	return consent.Import{
		Source: in.Source, Evidence: in.Evidence, Actor: actorOf(ctx), DryRun: in.DryRun, Preview: in.Preview,
		Options: importfile.Options{
			Channel: in.Channel, OptOuts: in.OptOuts, AllConsented: in.AllConsented, Encoding: in.Encoding, Sheet: in.Sheet,
			Column: in.Column, StatusColumn: in.StatusColumn, DateColumn: in.DateColumn, DateOrder: in.DateOrder,
		},
	}
}

func showImport(r consent.ImportResult, dryRun bool) ImportReport {
	shown := ImportReport{
		DryRun: dryRun, Preview: r.Preview, Counts: r.Counts, Layout: importLayout(r.Layout), Skipped: []rowRemark{}, Undated: []rowRemark{},
	}
	if !dryRun {
		shown.ID = textIDOf(r.ID)
	}
	for _, remark := range r.Remarks {
		if row := (rowRemark{Row: remark.Row, Cause: remark.Cause, Reason: remark.Reason()}); remark.Skipped() {
			shown.Skipped = append(shown.Skipped, row)
		} else {
			shown.Undated = append(shown.Undated, row)
		}
	}
	return shown
}

// importProblem is problem for an import. It reports a fault of the file at "body", and any other at the query parameter
// that would correct it.
func (s *server) importProblem(ctx context.Context, err error) *ErrorModel {
	if errors.Is(err, consent.ErrNotPreviewed) {
		err = shop.Refuse("preview", consent.ErrNotPreviewed)
	}
	problem := s.problem(ctx, importOperation, err)
	for i := range problem.Errors {
		if detail := &problem.Errors[i]; detail.Location == importfile.FileField {
			detail.Location, detail.Message = "body", "the file "+detail.Message
		} else {
			detail.Location = "query." + detail.Location
		}
	}
	return problem
}

// importResponse writes an import's answer. Once a line of progress is sent, the status cannot change, so a problem
// becomes the last line.
type importResponse struct {
	w     http.ResponseWriter
	begun bool
}

type importer func(context.Context, shop.Store, consent.Import) (consent.ImportResult, error)

// withProgress writes an import's progress from a goroutine of its own, so that a
// client that does not read cannot hold the import's transaction open.
func (a *importResponse) withProgress(run importer) importer {
	return func(ctx context.Context, store shop.Store, job consent.Import) (consent.ImportResult, error) {
		unwritten := make(chan consent.Progress, progressBacklog)
		var writer sync.WaitGroup
		writer.Go(func() {
			for p := range unwritten {
				a.line(ImportLine{Progress: new(importProgress(p))})
			}
		})
		defer writer.Wait()
		defer close(unwritten)
		job.Progress = func(p consent.Progress) {
			select {
			case unwritten <- p:
			default:
			}
		}
		return run(ctx, store, job)
	}
}

func (a *importResponse) line(line ImportLine) {
	a.begun = true
	a.w.Header().Set("Content-Type", jsonLines)
	// A failure means that the client has gone, which also ends the import's context.
	_ = json.NewEncoder(a.w).Encode(line)
	_ = http.NewResponseController(a.w).Flush()
}

func (a *importResponse) refuse(problem *ErrorModel) {
	if a.begun {
		a.line(ImportLine{Problem: problem})
		return
	}
	sendProblem(a.w, problem)
}
