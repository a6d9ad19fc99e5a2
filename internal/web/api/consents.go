package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
)

// These limits let the longest valid request in, even if its encoder escapes every character.
const (
	maxEscapedRuneBytes = len(`\ud83d\uded2`)
	otherFieldsBytes    = 2 << 10
	maxRecordBytes      = (consent.MaxSourceRunes+consent.MaxEvidenceRunes)*maxEscapedRuneBytes + otherFieldsBytes
	maxConsentsBytes    = int64(consent.MaxRecords * maxRecordBytes)
	consentsReadTimeout = time.Minute
)

type consentRecord struct {
	Address  string         `json:"address" doc:"A phone number, however it was typed, or an email address."`
	Channel  shop.Channel   `json:"channel" enum:"sms,whatsapp,email"`
	Status   consent.Status `json:"status" enum:"granted,revoked,unsubscribed,declined" doc:"Only revoked covers every channel."`
	Purpose  string         `json:"purpose,omitempty" enum:"marketing"`
	Source   string         `json:"source" doc:"Where it was collected, in up to 200 characters."`
	Evidence string         `json:"evidence" doc:"What the shopper saw and did, in up to 4,000 characters."`
	At       time.Time      `json:"at,omitzero" doc:"Only a grant dated after a revocation overrides it."`
}

func (r consentRecord) forLedger() consent.Record {
	return consent.Record{
		Address: r.Address, Channel: r.Channel, Status: r.Status, Purpose: r.Purpose, Source: r.Source, Evidence: r.Evidence, At: r.At,
	}
}

type consentBatch struct {
	Records []consentRecord `json:"records" nullable:"false" doc:"Up to 1,000."`
}

type consentCount struct {
	Recorded int `json:"recorded" doc:"How many records were accepted, repeats included."`
}

func (s *server) addConsents(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/consents", OperationID: "record-consents", Summary: "Record grants and revocations",
		Description:  "Records all of them or none.",
		MaxBodyBytes: maxConsentsBytes, BodyReadTimeout: consentsReadTimeout,
	}, s.recordConsents)
	s.addConsentLedger(store)
	s.addConsentImports(store)
	s.addImportHistory(store)
	s.addAttestation(store)
}

func (s *server) recordConsents(ctx context.Context, in *struct{ Body consentBatch }) (*reply[consentCount], error) {
	records := make([]consent.Record, len(in.Body.Records))
	for i, record := range in.Body.Records {
		records[i] = record.forLedger()
		if record.Status == consent.Granted && !callerOf(ctx).May(access.GrantConsents) {
			return nil, access.ErrForbidden
		}
	}
	return replyWith(consentCount{Recorded: len(records)}, s.Consent.Ledger.Add(ctx, storeOf(ctx).ID, records, actorOf(ctx)))
}
