package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/message/preview"
)

type journeyChoice struct {
	PolicyChoice
	preview.MadeUpCart
}

func (s *server) addJourneys(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/policies/journeys", OperationID: "plan-journey", Summary: "See what a made-up cart would get, and when",
		Description: "It runs the planner, whatever today's date, go-live and backfill. It changes nothing.", Tags: []string{"Policies"},
	}, func(ctx context.Context, in *struct{ Body journeyChoice }) (*reply[preview.Journey], error) {
		document, err := s.chosenPolicy(ctx, in.Body.PolicyChoice)
		if err != nil {
			return nil, err
		}
		return replyWith(preview.JourneyOf(storeOf(ctx), &document, in.Body.MadeUpCart))
	})
}
