package api

import (
	"context"
	"mime"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/retention"
)

type shopperFile struct {
	Disposition string `header:"Content-Disposition"`
	Body        retention.Dossier
}

func (s *server) addShoppers(store scope) {
	const shared = "Answers 422, naming `customer`, if several customers have the address and none is chosen."
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/shoppers/export", OperationID: "export-shopper", Summary: "Download what is kept about a shopper",
		Description: "It is all that an erasure would delete. " + shared,
	}, func(ctx context.Context, in *struct{ Body retention.Request }) (*shopperFile, error) {
		dossier, err := s.Consent.Retention.Export(ctx, storeOf(ctx).ID, in.Body)
		name := map[string]string{"filename": retention.FileName(storeOf(ctx).ID)}
		return &shopperFile{Disposition: mime.FormatMediaType("attachment", name), Body: dossier}, err
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/shoppers/erase", OperationID: "erase-shopper", Summary: "Erase a shopper's data",
		Description: "It leaves hashes, so that they are not reminded again. " + shared,
	}, func(ctx context.Context, in *struct{ Body retention.Request }) (*none, error) {
		return nil, s.Consent.Retention.Erase(ctx, storeOf(ctx).ID, in.Body, actorOf(ctx))
	})
}
