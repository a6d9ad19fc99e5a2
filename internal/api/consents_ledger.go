package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/workflow/shop"
)

type consentLookup struct {
	Address string `json:"address" doc:"A phone number, however it was typed, or an email address."`
}

type consentHistory struct {
	Address  shop.Address   `json:"address" doc:"Normalised."`
	Granted  []shop.Channel `json:"granted" nullable:"false" doc:"The channels with a grant in force."`
	OptedOut bool           `json:"opted_out"`
	Bounced  bool           `json:"bounced"`
	Records  []ledgerRecord `json:"records" nullable:"false" doc:"Oldest first."`
}

type ledgerRecord struct {
	Channel    shop.Channel   `json:"channel"`
	Status     consent.Status `json:"status" doc:"granted, revoked, unsubscribed, declined or bounced."`
	InForce    bool           `json:"in_force"`
	At         time.Time      `json:"at"`
	RepeatedAt time.Time      `json:"repeated_at,omitzero" doc:"When an undated record last came again."`
	Dated      bool           `json:"dated" doc:"Whether at is the record's own time, and not that of its arrival."`
	Imported   bool           `json:"imported"`
	Purpose    string         `json:"purpose"`
	Source     string         `json:"source"`
	Evidence   string         `json:"evidence"`
	Actor      string         `json:"actor"`
	RecordedAt time.Time      `json:"recorded_at"`
}

type consentExport struct {
	Separator string `query:"separator" enum:"comma,semicolon" default:"comma" doc:"Excel expects semicolons in some regions."`
}

func (s *server) addConsentLedger(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/consents/lookup", OperationID: "look-up-consent", Summary: "Get one address's whole ledger",
		Description: "The address is in the body, because URLs are logged.", Tags: consentTags,
	}, s.lookUpConsent)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/consents/export", OperationID: "export-consents", Summary: "Export the ledger as CSV", Tags: consentTags,
		Responses: map[string]*huma.Response{"200": {Description: "The ledger", Content: map[string]*huma.MediaType{"text/csv": {}}}},
	}, s.exportConsents)
}

func (s *server) lookUpConsent(ctx context.Context, in *struct{ Body consentLookup }) (*reply[consentHistory], error) {
	history, err := s.Consents.History(ctx, storeOf(ctx).ID, in.Body.Address)
	if !callerOf(ctx).SeesAddresses() {
		history = history.Masked()
	}
	return replyWith(consentHistory{
		Address: history.Address, Granted: append([]shop.Channel{}, history.Standing.Granted...),
		OptedOut: history.Standing.OptedOut, Bounced: history.Standing.Bounced, Records: showAll(history.Records, showLedgerRecord),
	}), err
}

func showLedgerRecord(r consent.Recorded) ledgerRecord {
	return ledgerRecord{
		Channel: r.Channel, Status: r.Status, InForce: r.InForce, At: r.At, RepeatedAt: r.RepeatedAt, Dated: r.Dated, Imported: r.Imported,
		Purpose: r.Purpose, Source: r.Source, Evidence: r.Evidence, Actor: r.Actor, RecordedAt: r.RecordedAt,
	}
}

func (s *server) exportConsents(ctx context.Context, in *consentExport) (*huma.StreamResponse, error) {
	store, separator := storeOf(ctx).ID, map[string]rune{"comma": ',', "semicolon": ';'}[in.Separator]
	return s.download(ctx, string(store)+"-consents.csv", "text/csv; charset=utf-8", func(w io.Writer) error {
		return s.Consents.Export(ctx, store, w, separator)
	}), nil
}

func writeJSON[Body any](w http.ResponseWriter, status int, contentType string, body Body) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a failure means that the client has gone
}
