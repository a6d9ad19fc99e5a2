package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/workflow"
	"github.com/awda/awda/workflow/shop"
)

type decision struct {
	Action workflow.Action `json:"action" enum:"stop,resume,mark_sent,send_again"`
	Note   string          `json:"note,omitempty" maxLength:"2000" doc:"Kept in the history."`
}

type decisionRequest struct {
	ID   shop.CartID `path:"id"`
	Body decision
}

func (s *server) addDecisions(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/carts/{id}/decisions", OperationID: "decide-cart", Summary: "Give an operator's order for a cart",
		Description: "Answers with the cart, or with 409 if its state does not allow the action.", Tags: []string{"Carts"},
	}, s.decideCart)
}

func (s *server) decideCart(ctx context.Context, in *decisionRequest) (*reply[cart], error) {
	err := s.Engine.Decide(ctx, storeOf(ctx).ID, in.ID, workflow.Decision{Action: in.Body.Action, Actor: actor, Note: in.Body.Note})
	if err != nil {
		return nil, fmt.Errorf("cart: %w", err)
	}
	return s.getCart(ctx, &cartRequest{ID: in.ID})
}
