package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/consent/optin"
)

type storefrontPrompt struct {
	optin.Prompt
	Totals optin.Answers `json:"totals"`
}

func (s *server) addStorefront(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/storefront", OperationID: "get-storefront",
		Summary: "Get the storefront's question, and how it was answered",
	}, func(ctx context.Context, _ *none) (*reply[storefrontPrompt], error) {
		prompt, err := s.Consent.OptIns.Prompt(ctx, storeOf(ctx))
		if err != nil {
			return nil, err
		}
		totals, err := s.Consent.OptIns.Answers(ctx, storeOf(ctx).ID)
		return replyWith(storefrontPrompt{Prompt: prompt, Totals: totals}, err)
	})
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: "/storefront", OperationID: "reword-storefront", Summary: "Change the storefront's question",
		Description: "A change makes a new version. The store's storefront_consent switches the question on.",
	}, func(ctx context.Context, in *struct{ Body optin.Wording }) (*reply[optin.Prompt], error) {
		return replyWith(s.Consent.OptIns.Reword(ctx, storeOf(ctx), in.Body))
	})
}
