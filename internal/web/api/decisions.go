package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

type decision struct {
	Action   workflow.Action `json:"action" enum:"stop,resume,mark_sent,send_again"`
	Note     string          `json:"note,omitempty" maxLength:"2000" doc:"Kept in the history."`
	Sequence int             `json:"sequence,omitempty" doc:"The cart's, as you read it. If it has changed, the answer is 409."`
}

type stopOrder struct {
	Carts []sighting `json:"carts" nullable:"false" maxItems:"200"`
	Note  string     `json:"note,omitempty" maxLength:"2000"`
}

type sighting struct {
	Cart shop.CartID `json:"id"`
	Seen int         `json:"sequence,omitempty"`
}

type stopReport struct {
	Refused []shop.CartID `json:"refused" nullable:"false" doc:"Those that are unknown, have moved on or cannot be stopped."`
}

type decisionRequest struct {
	ID   shop.CartID `path:"id"`
	Body decision
}

func (s *server) addDecisions(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/carts/{id}/decisions", OperationID: "decide-cart", Summary: "Give an operator's order for a cart",
		Description: "Answers with the cart, or with 409 if its state does not allow the action.",
	}, s.decideCart)
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/carts/stop", OperationID: "stop-carts", Summary: "Stop many carts",
	}, s.stopCarts)
}

func (s *server) stopCarts(ctx context.Context, in *struct{ Body stopOrder }) (*reply[stopReport], error) {
	carts := sliceutil.Map(in.Body.Carts, func(c sighting) workflow.SeenCart { return workflow.SeenCart(c) })
	refused, err := s.Recovery.Engine.StopAll(ctx, storeOf(ctx).ID, carts, actorOf(ctx), in.Body.Note)
	return replyWith(stopReport{Refused: append([]shop.CartID{}, refused...)}, err)
}

func (s *server) decideCart(ctx context.Context, in *decisionRequest) (*reply[cart], error) {
	order := workflow.Decision{Action: in.Body.Action, Actor: actorOf(ctx), Note: in.Body.Note, Seen: in.Body.Sequence}
	err := s.Recovery.Engine.Decide(ctx, storeOf(ctx).ID, in.ID, order)
	if err != nil {
		return nil, fmt.Errorf("cart: %w", err)
	}
	return s.getCart(ctx, &cartRequest{ID: in.ID})
}
