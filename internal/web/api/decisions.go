package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/policy"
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

type bulkDecision struct {
	Action   workflow.Action `json:"action" enum:"stop,resume,mark_sent" doc:"Not send_again, which can cause a duplicate."`
	Note     string          `json:"note,omitempty" maxLength:"2000" doc:"Kept in each cart's history."`
	Carts    []sighting      `json:"carts,omitempty" maxItems:"200"`
	Matching *reviewMatch    `json:"matching,omitempty" doc:"All the carts in review that match, however many."`
}

type reviewMatch struct {
	Reason policy.Reason    `json:"reason" enum:"unknown_outcome,conflicting_evidence,flood"`
	Flood  workflow.FloodID `json:"flood,omitempty" pattern:"^[0-9a-f]{1,16}$" doc:"One flood's id. Left out, the reason flood means all."`
	AsOf   time.Time        `json:"as_of,omitzero" required:"false" doc:"The review's, as you read it. What came later is left alone."`
}

type bulkReport struct {
	Decided int           `json:"decided"`
	Closed  int           `json:"closed" doc:"Of those, the carts that were let go on but ended at once, such as too old ones."`
	Refused []shop.CartID `json:"refused" nullable:"false" doc:"Those that are unknown, have moved on or do not allow the action."`
}

type reviewSummary struct {
	AsOf    time.Time      `json:"as_of,omitzero" doc:"When the last of the carts came to review."`
	Reasons []reviewReason `json:"reasons" nullable:"false"`
	Floods  []reviewFlood  `json:"floods" nullable:"false" doc:"Oldest first."`
}

type reviewReason struct {
	Reason  policy.Reason     `json:"reason"`
	Carts   int               `json:"carts"`
	Actions []workflow.Action `json:"actions" nullable:"false" doc:"The decisions that can be given for all of them at once."`
}

type reviewFlood struct {
	ID      workflow.FloodID `json:"id"`
	Carts   int              `json:"carts" doc:"Those that wait for review."`
	First   time.Time        `json:"first_left_at"`
	Last    time.Time        `json:"last_left_at"`
	Example shop.CartID      `json:"example" doc:"One of its carts."`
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
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/carts/decisions", OperationID: "decide-carts",
		Summary:     "Give one order for many carts, or for a whole flood",
		Description: "Give either carts or matching. If the request breaks off, repeat it to decide the rest.",
	}, s.decideCarts)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/review", OperationID: "get-review",
		Summary: "Count the carts and unpaid orders in review, by reason and by flood",
	}, s.getReview)
}

func seenCarts(carts []sighting) []workflow.SeenCart {
	return sliceutil.Map(carts, func(c sighting) workflow.SeenCart { return workflow.SeenCart(c) })
}

func (s *server) stopCarts(ctx context.Context, in *struct{ Body stopOrder }) (*reply[stopReport], error) {
	order := workflow.Decision{Action: workflow.Stop, Actor: actorOf(ctx), Note: in.Body.Note}
	tally, err := s.Recovery.Engine.DecideEach(ctx, storeOf(ctx).ID, seenCarts(in.Body.Carts), order)
	return replyWith(stopReport{Refused: append([]shop.CartID{}, tally.Refused...)}, err)
}

func (s *server) decideCarts(ctx context.Context, in *struct{ Body bulkDecision }) (_ *reply[bulkReport], err error) {
	body, store := in.Body, storeOf(ctx).ID
	order := workflow.Decision{Action: body.Action, Actor: actorOf(ctx), Note: body.Note}
	var tally workflow.Tally
	switch {
	case (body.Matching == nil) == (len(body.Carts) == 0):
		err = shop.Refuse("carts", errCartsOrMatching)
	case body.Matching == nil:
		tally, err = s.Recovery.Engine.DecideEach(ctx, store, seenCarts(body.Carts), order)
	default:
		tally, err = s.Recovery.Engine.DecideMatching(ctx, store, workflow.Match(*body.Matching), order)
		err = shop.RenameFields(err, strings.NewReplacer("reason", "matching.reason").Replace)
	}
	return replyWith(bulkReport{Decided: tally.Decided, Closed: tally.Closed, Refused: append([]shop.CartID{}, tally.Refused...)}, err)
}

func (s *server) getReview(ctx context.Context, _ *struct{}) (*reply[reviewSummary], error) {
	review, err := s.View.Carts.Review(ctx, storeOf(ctx).ID)
	return replyWith(reviewSummary{
		AsOf: review.AsOf,
		Reasons: sliceutil.Map(workflow.ReviewReasons(), func(reason policy.Reason) reviewReason {
			return reviewReason{Reason: reason, Carts: review.Carts[reason], Actions: workflow.BulkActions(reason)}
		}),
		Floods: sliceutil.Map(review.Floods, func(f cartview.Flood) reviewFlood { return reviewFlood(f) }),
	}, err)
}

func (s *server) decideCart(ctx context.Context, in *decisionRequest) (*reply[cart], error) {
	if err := onlyCart(in.ID); err != nil {
		return nil, err
	}
	order := workflow.Decision{Action: in.Body.Action, Actor: actorOf(ctx), Note: in.Body.Note}
	err := s.Recovery.Engine.Decide(ctx, storeOf(ctx).ID, workflow.SeenCart{Cart: in.ID, Seen: in.Body.Sequence}, order)
	if err != nil {
		return nil, fmt.Errorf("cart: %w", err)
	}
	return s.getCart(ctx, &cartRequest{ID: in.ID})
}
