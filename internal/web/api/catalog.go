package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/shop"
)

type catalogSearch struct {
	Kind catalog.Kind `query:"kind" required:"true" enum:"product,category,group"`
	Word string       `query:"q" maxLength:"100" doc:"A part of the name."`
}

type catalogMatches struct {
	Matches []shop.Named `json:"matches" nullable:"false" doc:"At most 30."`
}

func (s *server) addCatalog(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/catalog", OperationID: "search-catalog", Summary: "Find products, categories or customer groups",
		Description: "It gives the ids that a policy names them by.", Tags: []string{"Policies"},
	}, func(ctx context.Context, in *catalogSearch) (*reply[catalogMatches], error) {
		found, err := s.View.Search(ctx, storeOf(ctx).ID, in.Kind, in.Word)
		return replyWith(catalogMatches{Matches: append([]shop.Named{}, found...)}, err)
	})
}
