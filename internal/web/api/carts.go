package api

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// CartSummary is where a cart stands.
type CartSummary struct {
	ID            shop.CartID    `json:"id"`
	State         workflow.State `json:"state"`
	Reason        policy.Reason  `json:"reason" doc:"Empty in an open state."`
	PolicyVersion int            `json:"policy_version"`
	Total         shop.Money     `json:"total,omitzero" doc:"At the latest read."`
	Arm           policy.Arm     `json:"arm,omitempty" doc:"reminded, holdout or shadow, from when the cart was first eligible."`
	Order         shop.OrderID   `json:"order,omitempty" doc:"The order that converted it."`
	HeardAt       time.Time      `json:"heard_at"`
	LastActivity  time.Time      `json:"last_activity,omitzero"`
	ChangedAt     time.Time      `json:"changed_at"`
	Sequence      int            `json:"sequence" doc:"Of its latest change, or its messages'."`
	Erased        bool           `json:"erased,omitempty" doc:"It is an erased shopper's, and is kept only so that it stays stopped."`
}

type cartPage struct {
	Carts      []CartSummary `json:"carts" nullable:"false"`
	NextCursor *string       `json:"next_cursor"`
}

type cart struct {
	CartSummary
	CheckoutURL string              `json:"checkout_url,omitempty" doc:"Left out for a viewer."`
	Stock       []view.ProductStock `json:"stock" nullable:"false" doc:"Of those of its products that its last decision knew."`
	Timeline
}

// Timeline is what is recorded alike of a cart and of an unpaid order.
type Timeline struct {
	Actions     []workflow.Action `json:"actions" nullable:"false" doc:"The decisions that its state allows."`
	Useful      []workflow.Action `json:"useful_actions" nullable:"false" doc:"Those of them that would have an effect."`
	Futile      []futileAction    `json:"futile_actions" nullable:"false" doc:"Those that would have none."`
	Messages    []cartMessage     `json:"messages" nullable:"false"`
	WaitingFor  waitCause         `json:"waiting_for,omitempty" doc:"What its next step waits for. Left out if none is to come."`
	Waits       []cartWait        `json:"waits" nullable:"false" doc:"What its steps have waited for, and will wait for as planned."`
	BlockedBy   waitCause         `json:"blocked_by,omitempty" doc:"What must end before its next step can go, even if that is not due yet."`
	LostTo      waitCause         `json:"lost_to,omitempty" doc:"What held a step until the cart was too old for it."`
	PassedSteps []cartPassedStep  `json:"passed_steps" nullable:"false" doc:"The steps that it does not get, each with its reason."`
	History     []change          `json:"history" nullable:"false" doc:"The cart's own changes. Each message has its own."`
	Reads       []cartRead        `json:"reads" nullable:"false"`
	Clicks      []cartClick       `json:"clicks" nullable:"false"`
	Replies     []cartReply       `json:"replies" nullable:"false"`
}

type (
	cartPassedStep cartview.PassedStep
	cartWait       workflow.Wait
)

// waitCause is a shop.WaitCause whose schema lists them all.
type waitCause shop.WaitCause

// Schema implements [huma.SchemaProvider].
func (waitCause) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: sliceutil.Map(shop.WaitCauses(), func(c shop.WaitCause) any { return string(c) })}
}

type futileAction struct {
	Action workflow.Action `json:"action"`
	Reason policy.Reason   `json:"reason" doc:"Why no reminder would follow."`
}

type contentList struct {
	Contents []cartContent `json:"contents" nullable:"false"`
}

type cartContent struct {
	Attempt int `json:"attempt"`
	message.Shown
}

type cartReply struct {
	Conversation textID            `json:"conversation"`
	Attempt      int               `json:"attempt" doc:"Of the message that it answers."`
	At           time.Time         `json:"at"`
	Kind         conversation.Kind `json:"kind" doc:"As in the conversation's thread."`
	Text         string            `json:"text,omitempty" doc:"Left out for a viewer."`
}

func showReply(r conversation.Reply) cartReply {
	return cartReply{Conversation: textIDOf(r.Conversation), Attempt: r.Attempt, At: r.At, Kind: r.Kind, Text: r.Text}
}

type cartClick struct {
	Attempt   int             `json:"attempt" doc:"Of the message whose cart link was opened."`
	At        time.Time       `json:"at"`
	Suspicion links.Suspicion `json:"suspicion,omitempty" doc:"not_a_browser, too_soon or every_link, if it was probably not the shopper."`
}

type cartMessage struct {
	Attempt       int           `json:"attempt" doc:"Counts the cart's messages, from 1."`
	Step          int           `json:"step" doc:"From 1."`
	Refill        int           `json:"refill" doc:"Which of the cart's sequences it is of: 0 for the first, 1 after its first refill."`
	PolicyVersion int           `json:"policy_version"`
	Channel       shop.Channel  `json:"channel"`
	Status        outbox.Status `json:"status"`
	Reason        string        `json:"reason" doc:"For the status or, while pending, for the wait."`
	Outcome       string        `json:"outcome,omitempty" doc:"If the reason is a provider's code: its class, such as unreachable."`
	Stale         bool          `json:"stale" doc:"The cart was bought between the permit and the provider's answer."`
	Reference     string        `json:"reference,omitempty" doc:"Awda's name for it at the provider."`
	ProviderID    string        `json:"provider_id,omitempty"`
	CreatedAt     time.Time     `json:"created_at"`
	DueAt         time.Time     `json:"due_at,omitzero" doc:"Of the next try to send it or, after the send, of the next lookup."`
	PermittedAt   time.Time     `json:"permitted_at,omitzero"`
	AnsweredAt    time.Time     `json:"answered_at,omitzero"`
	DeliveredAt   time.Time     `json:"delivered_at,omitzero"`
	ReadAt        time.Time     `json:"read_at,omitzero" doc:"By the shopper. Only WhatsApp says."`
	History       []change      `json:"history" nullable:"false"`
}

type change struct {
	Sequence      int             `json:"sequence" doc:"Orders the changes of a cart and all its messages."`
	At            time.Time       `json:"at"`
	From          string          `json:"from" doc:"Empty in the first entry."`
	To            string          `json:"to"`
	Reason        string          `json:"reason"`
	Outcome       string          `json:"outcome,omitempty" doc:"If the reason is a provider's code: its class."`
	Actor         string          `json:"actor"`
	Trigger       string          `json:"trigger"`
	PolicyVersion int             `json:"policy_version"`
	Read          int             `json:"read,omitempty" doc:"The number of the cart's latest read at the time."`
	Facts         json.RawMessage `json:"facts,omitempty" doc:"What the planner was told and decided, if it was asked."`
	Note          string          `json:"note,omitempty"`
}

type cartRead struct {
	Number   int             `json:"number"`
	At       time.Time       `json:"at"`
	Trigger  string          `json:"trigger"`
	Result   string          `json:"result" doc:"The cart's status in the store, not_found or failed."`
	Snapshot json.RawMessage `json:"snapshot,omitempty" doc:"What the store said, unless it repeats the last snapshot. Left out for a viewer."`
}

type cartsRequest struct {
	Paging
	State       stateFilter      `query:"state"`
	Reason      policy.Reason    `query:"reason"`
	Flood       workflow.FloodID `query:"flood" pattern:"^[0-9a-f]{1,16}$" doc:"A flood's id, for the carts that look like its own."`
	From        time.Time        `query:"from" doc:"The earliest heard_at."`
	To          time.Time        `query:"to" doc:"Excluded."`
	Changed     time.Time        `query:"updated_since" doc:"The earliest changed_at."`
	OldestFirst bool             `query:"oldest_first"`
}

type cartSearch struct {
	Text string `json:"text" maxLength:"320" doc:"A cart's or a customer's id, a phone number or an email address."`
}

// stateFilter is a state whose schema lists the workflow's own.
type stateFilter workflow.State

// Schema implements [huma.SchemaProvider].
func (stateFilter) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: sliceutil.Map(workflow.States(), func(s workflow.State) any { return string(s) })}
}

type cartRequest struct {
	ID shop.CartID `path:"id"`
}

// onlyCart keeps the routes of carts from showing an unpaid order under the id by which the engine keeps it.
func onlyCart(id shop.CartID) error {
	if id.Kind() != shop.AbandonedCart {
		return fmt.Errorf("cart: %w", shop.ErrNotFound)
	}
	return nil
}

// showCarts leaves out the unpaid orders.
func showCarts(carts []cartview.Summary) []CartSummary {
	return sliceutil.Map(sliceutil.WithoutFunc(carts, func(c cartview.Summary) bool { return onlyCart(c.ID) != nil }), showCartSummary)
}

func (s *server) addCarts(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/carts", OperationID: "list-carts", Summary: "List carts, those heard of last coming first",
	}, s.listCarts)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/carts/{id}", OperationID: "get-cart", Summary: "Get a cart's whole record",
		Description: "Its lists are oldest first.",
	}, s.getCart)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/carts/{id}/contents", OperationID: "get-cart-contents",
		Summary: "Get what a cart's messages said, and to whom",
	}, s.getContents)
	s.addUnpaidOrders(store)
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/carts/find", OperationID: "find-carts", Summary: "Find up to 200 carts by id, phone or email",
		Description: "The text is in the body, because URLs are logged.",
	}, func(ctx context.Context, in *struct{ Body cartSearch }) (*reply[cartList], error) {
		carts, err := s.View.Carts.Find(ctx, storeOf(ctx).ID, in.Body.Text)
		return replyWith(cartList{Carts: showCarts(carts)}, err)
	})
}

func (s *server) listCarts(ctx context.Context, in *cartsRequest) (*reply[cartPage], error) {
	query := cartview.Query{
		Kind: shop.AbandonedCart, State: workflow.State(in.State), Reasons: []policy.Reason{in.Reason}, Flood: in.Flood,
		From: in.From, To: in.To, Changed: in.Changed, OldestFirst: in.OldestFirst,
	}
	carts, next, err := fetchPage(in.Paging, func(after cartview.Position, limit int) ([]cartview.Summary, error) {
		query.After, query.Limit = after, limit
		return s.View.Carts.Carts(ctx, storeOf(ctx).ID, query)
	}, cartview.Summary.Position)
	return replyWith(cartPage{Carts: sliceutil.Map(carts, showCartSummary), NextCursor: next}, err)
}

func (s *server) getCart(ctx context.Context, in *cartRequest) (*reply[cart], error) {
	if err := onlyCart(in.ID); err != nil {
		return nil, err
	}
	found, err := s.View.Cart(ctx, callerOf(ctx), storeOf(ctx).ID, in.ID)
	if err != nil {
		return nil, fmt.Errorf("cart: %w", err)
	}
	return replyWith(showCart(found), nil)
}

func (s *server) getContents(ctx context.Context, in *cartRequest) (*reply[contentList], error) {
	if err := onlyCart(in.ID); err != nil {
		return nil, err
	}
	return s.contentsOf(ctx, in.ID)
}

func (s *server) contentsOf(ctx context.Context, id shop.CartID) (*reply[contentList], error) {
	found, err := s.View.Cart(ctx, callerOf(ctx), storeOf(ctx).ID, id)
	if err != nil {
		return nil, fmt.Errorf("cart: %w", err)
	}
	contents, err := s.View.Contents(ctx, callerOf(ctx), storeOf(ctx).ID, found)
	return replyWith(contentList{Contents: sliceutil.Map(slices.Sorted(maps.Keys(contents)), func(attempt int) cartContent {
		return cartContent{Attempt: attempt, Shown: contents[attempt]}
	})}, err)
}

func showCartSummary(c cartview.Summary) CartSummary {
	return CartSummary{
		ID: c.ID, State: c.State, Reason: c.Reason, PolicyVersion: c.PolicyVersion, Total: c.Total, Arm: c.Arm, Order: c.Order,
		HeardAt: c.HeardAt, LastActivity: c.LastActivity, ChangedAt: c.ChangedAt, Sequence: c.Sequence, Erased: c.Erased,
	}
}

func showCart(record view.Cart) cart {
	return cart{
		CartSummary: showCartSummary(record.Summary), CheckoutURL: record.CheckoutURL, Stock: record.Stock, Timeline: showTimeline(record),
	}
}

func showTimeline(record view.Cart) Timeline {
	const ofTheCart = 0 // the attempt number of a change to the cart itself
	changes := map[int][]cartview.Change{}
	for _, c := range record.Changes {
		changes[c.Attempt] = append(changes[c.Attempt], c)
	}
	return Timeline{
		Actions: record.Allowed(),
		Useful:  record.Actions,
		Futile:  sliceutil.Map(record.Futile(), func(a workflow.Action) futileAction { return futileAction{a, record.NoReminder[a]} }),
		Messages: sliceutil.Map(record.Messages, func(m *outbox.Message) cartMessage {
			return showMessage(m, record.Outcome(m), changes[m.Attempt])
		}),
		WaitingFor:  waitCause(record.Current.For),
		Waits:       sliceutil.Map(record.Waits, func(w workflow.Wait) cartWait { return cartWait(w) }),
		BlockedBy:   waitCause(record.Blocked),
		LostTo:      waitCause(record.LostTo),
		PassedSteps: sliceutil.Map(record.Passed, func(p cartview.PassedStep) cartPassedStep { return cartPassedStep(p) }),
		History:     sliceutil.Map(changes[ofTheCart], showChange),
		Reads:       sliceutil.Map(record.Reads, func(r cartview.Read) cartRead { return cartRead(r) }),
		Clicks:      sliceutil.Map(record.Clicks, func(c links.Click) cartClick { return cartClick(c) }),
		Replies:     sliceutil.Map(record.Replies, showReply),
	}
}

func showMessage(m *outbox.Message, outcome string, changes []cartview.Change) cartMessage {
	return cartMessage{
		Attempt: m.Attempt, Step: m.Step, Refill: m.Refill, PolicyVersion: m.PolicyVersion, Channel: m.Channel,
		Status: m.Status, Reason: m.Reason, Outcome: outcome, Stale: m.Stale, Reference: m.Reference, ProviderID: m.ProviderID,
		CreatedAt: m.CreatedAt, DueAt: m.DueAt, PermittedAt: m.PermittedAt, AnsweredAt: m.AnsweredAt, DeliveredAt: m.DeliveredAt,
		ReadAt: m.ReadAt, History: sliceutil.Map(changes, showChange),
	}
}

func showChange(c cartview.Change) change {
	return change{
		Sequence: c.Sequence, At: c.At, From: c.From, To: c.To, Reason: c.Reason, Outcome: c.Outcome, Actor: c.Actor, Trigger: c.Trigger,
		PolicyVersion: c.PolicyVersion, Read: c.Read, Facts: c.Facts, Note: c.Note,
	}
}
