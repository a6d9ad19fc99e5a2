package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

type attestationStatement struct {
	Statement string `json:"statement" doc:"How checkout collects consent, in up to 4,000 characters."`
}

type attestation struct {
	Statement string    `json:"statement"`
	Actor     string    `json:"actor"`
	At        time.Time `json:"at"`
}

func (s *server) addAttestation(store scope) {
	const path = "/consents/attestation"
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: path, OperationID: "attest", Summary: "Record how checkout collects consent",
		Description: "A policy whose consent is attested then reminds anyone who has not opted out.",
	}, s.attest)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: path, OperationID: "get-attestation", Summary: "Get the statement in force",
	}, s.getAttestation)
	handle(store, huma.Operation{
		Method: http.MethodDelete, Path: path, OperationID: "withdraw-attestation", Summary: "Withdraw the statement",
	}, s.withdrawAttestation)
}

func (s *server) attest(ctx context.Context, in *struct{ Body attestationStatement }) (*reply[attestation], error) {
	current, err := s.Consent.Ledger.Attest(ctx, storeOf(ctx).ID, in.Body.Statement, actorOf(ctx))
	return replyWith(attestation(current), err)
}

func (s *server) getAttestation(ctx context.Context, _ *none) (*reply[attestation], error) {
	current, err := s.Consent.Ledger.Attestation(ctx, storeOf(ctx).ID)
	return replyWith(attestation(current), err)
}

func (s *server) withdrawAttestation(ctx context.Context, _ *none) (*none, error) {
	return nil, s.Consent.Ledger.WithdrawAttestation(ctx, storeOf(ctx).ID, actorOf(ctx))
}
