package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// UnpaidOrderSummary is where an order stands that waited for payment.
type UnpaidOrderSummary struct {
	ID            shop.OrderID   `json:"id"`
	Number        string         `json:"number,omitempty" doc:"The one that people see."`
	State         workflow.State `json:"state"`
	Reason        policy.Reason  `json:"reason" doc:"Empty in an open state."`
	PolicyVersion int            `json:"policy_version"`
	Total         shop.Money     `json:"total,omitzero"`
	PaymentMethod string         `json:"payment_method,omitempty" doc:"The store's own word."`
	Deadline      time.Time      `json:"deadline,omitzero" doc:"When its time to pay ends."`
	Arm           policy.Arm     `json:"arm,omitempty" doc:"reminded, holdout or shadow, from when the order was first eligible."`
	PlacedAt      time.Time      `json:"placed_at,omitzero"`
	HeardAt       time.Time      `json:"heard_at"`
	ChangedAt     time.Time      `json:"changed_at"`
	Sequence      int            `json:"sequence" doc:"Of its latest change, or its messages'."`
	Erased        bool           `json:"erased,omitempty" doc:"It is an erased shopper's, and is kept only so that it stays stopped."`
}

type unpaidOrder struct {
	UnpaidOrderSummary
	PaymentURL string `json:"payment_url,omitempty" doc:"Left out for a viewer."`
	Timeline
}

type unpaidOrderPage struct {
	Orders     []UnpaidOrderSummary `json:"unpaid_orders" nullable:"false"`
	NextCursor *string              `json:"next_cursor"`
}

type unpaidOrdersRequest struct {
	Paging
	State       stateFilter   `query:"state"`
	Reason      policy.Reason `query:"reason"`
	From        time.Time     `query:"from" doc:"The earliest heard_at."`
	To          time.Time     `query:"to" doc:"Excluded."`
	Changed     time.Time     `query:"updated_since" doc:"The earliest changed_at."`
	OldestFirst bool          `query:"oldest_first"`
}

// OrderPath is the order that a route is about.
type OrderPath struct {
	ID shop.OrderID `path:"id" pattern:"^[0-9A-Za-z_-]{1,64}$"`
}

type orderDecisionRequest struct {
	OrderPath
	Body decision
}

func (s *server) addUnpaidOrders(store scope) {
	const one = "/unpaid-orders/{id}"
	tags := []string{"Unpaid orders"}
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/unpaid-orders", OperationID: "list-unpaid-orders", Tags: tags,
		Summary:     "List the orders that waited for payment, those heard of last coming first",
		Description: "An order is listed only if the policy had unpaid_steps while it waited.",
	}, s.listUnpaidOrders)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: one, OperationID: "get-unpaid-order", Summary: "Get an unpaid order's whole record", Tags: tags,
	}, s.getUnpaidOrder)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: one + "/contents", OperationID: "get-unpaid-order-contents", Tags: tags,
		Summary: "Get what an order's reminders to pay said, and to whom",
	}, func(ctx context.Context, in *OrderPath) (*reply[contentList], error) {
		return s.contentsOf(ctx, in.ID.CartID())
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/decisions", OperationID: "decide-unpaid-order", Tags: tags,
		Summary:     "Give an operator's decision about an unpaid order",
		Description: "Answers with the order, or with 409 if its state does not allow the action.",
	}, s.decideUnpaidOrder)
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/reread", OperationID: "reread-unpaid-order", Tags: tags,
		Summary:     "Read an unpaid order from the store now",
		Description: "Answers 429 if the store's quota is used up, and 502 if the store cannot be read.",
	}, s.rereadUnpaidOrder)
}

func (s *server) listUnpaidOrders(ctx context.Context, in *unpaidOrdersRequest) (*reply[unpaidOrderPage], error) {
	query := cartview.Query{
		Kind: shop.UnpaidOrder, State: workflow.State(in.State), Reasons: []policy.Reason{in.Reason},
		From: in.From, To: in.To, Changed: in.Changed, OldestFirst: in.OldestFirst,
	}
	orders, next, err := fetchPage(in.Paging, func(after cartview.Position, limit int) ([]cartview.Summary, error) {
		query.After, query.Limit = after, limit
		return s.View.Carts.Carts(ctx, storeOf(ctx).ID, query)
	}, cartview.Summary.Position)
	return replyWith(unpaidOrderPage{Orders: sliceutil.Map(orders, showUnpaidOrder), NextCursor: next}, err)
}

func (s *server) getUnpaidOrder(ctx context.Context, in *OrderPath) (*reply[unpaidOrder], error) {
	found, err := s.View.Cart(ctx, callerOf(ctx), storeOf(ctx).ID, in.ID.CartID())
	if err != nil {
		return nil, fmt.Errorf("unpaid order: %w", err)
	}
	return replyWith(unpaidOrder{showUnpaidOrder(found.Summary), found.CheckoutURL, showTimeline(found)}, nil)
}

func (s *server) decideUnpaidOrder(ctx context.Context, in *orderDecisionRequest) (*reply[unpaidOrder], error) {
	seen := workflow.SeenCart{Cart: in.ID.CartID(), Seen: in.Body.Sequence}
	decision := workflow.Decision{Action: in.Body.Action, Actor: actorOf(ctx), Note: in.Body.Note}
	err := s.Recovery.Engine.Decide(ctx, storeOf(ctx).ID, seen, decision)
	if err != nil {
		return nil, fmt.Errorf("unpaid order: %w", err)
	}
	return s.getUnpaidOrder(ctx, &in.OrderPath)
}

func (s *server) rereadUnpaidOrder(ctx context.Context, in *OrderPath) (*reply[unpaidOrder], error) {
	why := workflow.RereadOptions{Purpose: shop.ForGate, Trigger: "reread", Actor: actorOf(ctx)}
	if err := s.Recovery.Engine.Reread(ctx, storeOf(ctx).ID, in.ID.CartID(), why); err != nil {
		return nil, fmt.Errorf("unpaid order: %w", err)
	}
	return s.getUnpaidOrder(ctx, in)
}

func showUnpaidOrder(c cartview.Summary) UnpaidOrderSummary {
	return UnpaidOrderSummary{
		ID: c.ID.Order(), Number: c.Bill.Number, State: c.State, Reason: c.Reason, PolicyVersion: c.PolicyVersion, Total: c.Total,
		PaymentMethod: c.Bill.Method, Deadline: c.Bill.Deadline, Arm: c.Arm, PlacedAt: c.LastActivity, HeardAt: c.HeardAt,
		ChangedAt: c.ChangedAt, Sequence: c.Sequence, Erased: c.Erased,
	}
}
