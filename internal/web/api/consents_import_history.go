package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/shop"
)

// PastImport is an import that was recorded.
type PastImport struct {
	ID      textID       `json:"id"`
	Channel shop.Channel `json:"channel"`
	Source  string       `json:"source"`
	Actor   string       `json:"actor"`
	At      time.Time    `json:"at"`
	consent.Counts
	GrantsOnly bool      `json:"grants_only" doc:"It is from before imports could be undone, so an undo leaves its opt-outs."`
	UndoneAt   time.Time `json:"undone_at,omitzero"`
	UndoneBy   string    `json:"undone_by,omitempty"`
}

// ImportPage is a page of a store's imports.
type ImportPage struct {
	Imports    []PastImport `json:"imports" nullable:"false"`
	NextCursor *string      `json:"next_cursor"`
}

type pastImportRequest struct {
	ID string `path:"id"`
}

func (s *server) addImportHistory(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/consents/imports", OperationID: "list-imports", Summary: "List the imports, newest first",
	}, s.listImports)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/consents/imports/{id}/skipped", OperationID: "export-skipped-rows",
		Summary:   "Download the rows that an import skipped or recorded undated, as CSV",
		Responses: map[string]*huma.Response{"200": {Description: "The rows", Content: map[string]*huma.MediaType{"text/csv": {}}}},
	}, s.exportSkippedRows)
	handle(store, huma.Operation{
		Method: http.MethodDelete, Path: "/consents/imports/{id}", OperationID: "undo-import", Summary: "Take back what an import recorded",
		Description: "A record stays while another import lists it, or if anything else has recorded it.",
	}, s.undoImport)
}

func (s *server) listImports(ctx context.Context, in *Paging) (*reply[ImportPage], error) {
	imports, next, err := fetchPage(*in,
		func(below consent.ImportID, limit int) ([]consent.PastImport, error) {
			return s.Consent.Ledger.Imports(ctx, storeOf(ctx).ID, below, limit)
		},
		func(last consent.PastImport) consent.ImportID { return last.ID })
	return replyWith(ImportPage{Imports: sliceutil.Map(imports, showPastImport), NextCursor: next}, err)
}

func showPastImport(i consent.PastImport) PastImport {
	return PastImport{
		ID: textIDOf(i.ID), Channel: i.Channel, Source: i.Source, Actor: i.Actor, At: i.At, Counts: i.Counts,
		GrantsOnly: i.GrantsOnly, UndoneAt: i.UndoneAt, UndoneBy: i.UndoneBy,
	}
}

func (s *server) exportSkippedRows(ctx context.Context, in *pastImportRequest) (*huma.StreamResponse, error) {
	id, err := consent.ParseImportID(in.ID)
	if err != nil {
		return nil, err
	}
	remarks, err := s.Consent.Ledger.Remarks(ctx, storeOf(ctx).ID, id)
	if err != nil {
		return nil, err
	}
	return s.download(ctx, fmt.Sprintf("import-%d-skipped.csv", id), "text/csv; charset=utf-8", func(w io.Writer) error {
		return consent.WriteRemarks(w, remarks, importfile.Remark.Reason)
	}), nil
}

func (s *server) undoImport(ctx context.Context, in *pastImportRequest) (*none, error) {
	id, err := consent.ParseImportID(in.ID)
	if err != nil {
		return nil, err
	}
	return &none{}, s.Consent.Ledger.Undo(ctx, storeOf(ctx).ID, id, actorOf(ctx))
}
