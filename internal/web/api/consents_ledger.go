package api

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/shop"
)

type consentLookup struct {
	Address string `json:"address" doc:"A phone number, however it was typed, or an email address."`
}

type consentHistory struct {
	Address shop.Address   `json:"address" doc:"Normalised."`
	Allowed []shop.Channel `json:"allowed" nullable:"false" doc:"The channels on which Awda may remind it, all things considered."`

	Granted      []shop.Channel `json:"granted" nullable:"false" doc:"The channels with a grant in force."`
	Unsubscribed []shop.Channel `json:"unsubscribed" nullable:"false"`
	Declined     []shop.Channel `json:"declined" nullable:"false"`

	OptedOut          bool `json:"opted_out" doc:"Of every channel, under this address or another identifier of the same person."`
	OptedOutElsewhere bool `json:"opted_out_elsewhere" doc:"Only under another, so a consent for this address does not end it."`
	Bounced           bool `json:"bounced"`
	Erased            bool `json:"erased"`
	Placeholder       bool `json:"placeholder" doc:"More than three customers have it, so it is not written to."`
	NotificationsOff  bool `json:"notifications_off" doc:"Its customer switched the store's notifications off."`

	Records []ledgerRecord `json:"records" nullable:"false" doc:"Oldest first."`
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
		Description: "The address is in the body, because URLs are logged.",
	}, s.lookUpConsent)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/consents/export", OperationID: "export-consents", Summary: "Export the ledger as CSV",
		Responses: map[string]*huma.Response{"200": {Description: "The ledger", Content: map[string]*huma.MediaType{"text/csv": {}}}},
	}, s.exportConsents)
}

func (s *server) lookUpConsent(ctx context.Context, in *struct{ Body consentLookup }) (*reply[consentHistory], error) {
	found, err := s.View.Consent(ctx, callerOf(ctx), storeOf(ctx).ID, in.Body.Address)
	list := func(channels []shop.Channel) []shop.Channel { return append([]shop.Channel{}, channels...) }
	ledger, engine := found.InForce, found.Engine
	return replyWith(consentHistory{
		Address: found.Address, Allowed: list(engine.Allowed),
		Granted: list(ledger.Granted), Unsubscribed: list(ledger.Unsubscribed), Declined: list(ledger.Declined),
		OptedOut: ledger.OptedOut, OptedOutElsewhere: found.OptedOutElsewhere, Bounced: ledger.Bounced,
		Erased: engine.Erased, Placeholder: engine.Placeholder, NotificationsOff: engine.Muted,
		Records: sliceutil.Map(found.Records, showLedgerRecord),
	}, err)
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
		return s.Consent.Ledger.Export(ctx, store, w, separator)
	}), nil
}
