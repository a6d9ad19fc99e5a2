package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

type rereadRequest struct {
	ID shop.CartID `path:"id" pattern:"^[0-9A-Za-z_-]{1,64}$"`
}

type shopperQuery struct {
	Customer shop.CustomerID `json:"customer,omitempty" pattern:"^[0-9]{1,30}$" doc:"The customer's id in the store."`
	Phone    string          `json:"phone,omitempty" doc:"Or else their phone number, however it was typed."`
}

type cartList struct {
	Carts []CartSummary `json:"carts" nullable:"false"`
}

func (s *server) addRereads(store scope) {
	const failures = "Answers 429 if the store's quota is used up, and 502 if the store cannot be read."
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/carts/{id}/reread", OperationID: "reread-cart",
		Summary: "Read a cart from the store now, also one that Awda has not heard of", Description: failures,
	}, s.rereadCart)
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/carts/search", OperationID: "search-carts",
		Summary: "Look a shopper's carts up in the store, and repair what differs", Description: failures,
	}, s.searchCarts)
}

func (s *server) rereadCart(ctx context.Context, in *rereadRequest) (*reply[cart], error) {
	why := workflow.RereadOptions{Purpose: shop.ForGate, Trigger: "reread", Actor: actorOf(ctx)}
	err := s.Recovery.Engine.Reread(ctx, storeOf(ctx).ID, in.ID, why)
	if err != nil {
		return nil, fmt.Errorf("cart: %w", err)
	}
	return s.getCart(ctx, &cartRequest{ID: in.ID})
}

func (s *server) searchCarts(ctx context.Context, in *struct{ Body shopperQuery }) (*reply[cartList], error) {
	person, err := in.Body.person()
	if err != nil {
		return nil, err
	}
	ids, err := s.Recovery.Reconciler.Search(ctx, storeOf(ctx).ID, person)
	if err != nil {
		return nil, err
	}
	carts, err := s.View.Carts.Lookup(ctx, storeOf(ctx).ID, ids)
	// An erased cart is left out, because listing it would link it to its shopper again.
	carts = slices.DeleteFunc(carts, func(c cartview.Summary) bool { return c.Erased })
	return replyWith(cartList{Carts: sliceutil.Map(carts, showCartSummary)}, err)
}

func (q shopperQuery) person() (shop.Person, error) {
	if (q.Customer == "") == (q.Phone == "") {
		return shop.Person{}, shop.Refuse("customer", shop.ErrCustomerOrPhone)
	}
	if q.Customer != "" {
		return shop.Person{Customer: q.Customer}, nil
	}
	phone, err := shop.ParsePhone(q.Phone)
	if err != nil {
		return shop.Person{}, shop.Refuse("phone", shop.AsProblem(err))
	}
	return shop.Person{Phone: phone}, nil
}
