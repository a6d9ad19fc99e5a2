package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/retention"
)

func (s *server) addShoppers(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/shoppers/export", OperationID: "export-shopper", Summary: "Get what is kept about a shopper", Tags: consentTags,
	}, func(ctx context.Context, in *struct{ Body consentLookup }) (*reply[retention.Dossier], error) {
		dossier, err := s.Retention.Export(ctx, storeOf(ctx).ID, in.Body.Address)
		return replyWith(dossier), err
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/shoppers/erase", OperationID: "erase-shopper", Summary: "Erase a shopper's data",
		Description: "It leaves a hashed opt-out, so that they are not reminded again.", Tags: consentTags,
	}, func(ctx context.Context, in *struct{ Body consentLookup }) (*none, error) {
		return nil, s.Retention.Erase(ctx, storeOf(ctx).ID, in.Body.Address, actorOf(ctx))
	})
}
