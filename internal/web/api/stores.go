package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

type store struct {
	ID             shop.StoreID    `json:"id" example:"salla-1000000001"`
	Name           string          `json:"name" doc:"Empty until the store's profile is read."`
	Mode           shop.Mode       `json:"mode" doc:"shadow or live."`
	Paused         bool            `json:"paused"`
	Hold           shop.Hold       `json:"hold,omitempty" doc:"Why it may not send although it is not paused: host or plan."`
	RolloutPercent int             `json:"rollout_percent"`
	Timezone       string          `json:"timezone"`
	Language       shop.Language   `json:"language"`
	Colour         string          `json:"colour" doc:"Of its emails. Empty for Awda's own."`
	Connection     shop.Connection `json:"connection" doc:"ok, reauthorize or uninstalled."`

	StorefrontConsent bool `json:"storefront_consent"`
}

type storePage struct {
	Stores     []store `json:"stores" nullable:"false"`
	NextCursor *string `json:"next_cursor"`
}

type storePatch struct {
	Mode   *shop.Mode `json:"mode,omitempty" enum:"shadow,live" doc:"In shadow mode everything is decided and nothing is sent."`
	Paused *bool      `json:"paused,omitempty" doc:"Stops sending while collection goes on."`

	RolloutPercent *int `json:"rollout_percent,omitempty" minimum:"0" maximum:"100" doc:"The share of people for whom the store is live."`

	Timezone *string        `json:"timezone,omitempty" example:"Asia/Riyadh"`
	Language *shop.Language `json:"language,omitempty" enum:"ar,en"`
	Colour   *string        `json:"colour,omitempty" example:"#0f766e"`

	StorefrontConsent *bool `json:"storefront_consent,omitempty" doc:"Has the store's pages ask signed-in shoppers for consent."`
}

func (s *server) addStores(fleet, store scope) {
	handle(fleet, huma.Operation{
		Method: http.MethodGet, Path: "/stores", OperationID: "list-stores", Summary: "List the stores, by id",
	}, s.listStores)
	handle(store, huma.Operation{
		Method: http.MethodGet, OperationID: "get-store", Summary: "Get a store",
	}, getStore)
	handle(store, huma.Operation{
		Method: http.MethodPatch, OperationID: "update-store", Summary: "Change a store's switches",
	}, s.updateStore)
	handle(store, huma.Operation{
		Method: http.MethodDelete, Path: "/holds/plan", OperationID: "lift-plan-hold", Summary: "Let a store send although its plan has lapsed",
		Description: "A later lapse holds it again.",
	}, func(ctx context.Context, _ *none) (*none, error) {
		return nil, s.Stores.LiftPlanHold(ctx, storeOf(ctx).ID, actorOf(ctx))
	})
}

func (s *server) listStores(ctx context.Context, in *Paging) (*reply[storePage], error) {
	stores, next, err := fetchPage(*in,
		func(after shop.StoreID, limit int) ([]shop.Store, error) { return s.Stores.List(ctx, after, limit) },
		func(last shop.Store) shop.StoreID { return last.ID })
	return replyWith(storePage{Stores: sliceutil.Map(stores, showStore), NextCursor: next}, err)
}

func getStore(ctx context.Context, _ *none) (*reply[store], error) {
	return replyWith(showStore(storeOf(ctx)), nil)
}

func (s *server) updateStore(ctx context.Context, in *struct{ Body storePatch }) (*reply[store], error) {
	if in.Body != (storePatch{Paused: in.Body.Paused}) && !callerOf(ctx).May(access.ConfigureStore) {
		return nil, access.ErrForbidden
	}
	updated, err := s.Stores.Update(ctx, storeOf(ctx).ID, tenant.Patch(in.Body), actorOf(ctx))
	if err != nil {
		return nil, err
	}
	return replyWith(showStore(updated), nil)
}

func showStore(s shop.Store) store {
	return store{
		ID: s.ID, Name: s.Name, Mode: s.Mode, Paused: s.Paused, Hold: s.Hold, RolloutPercent: s.RolloutPercent,
		Timezone: s.Zone.String(), Language: s.Language, Colour: s.Colour, Connection: s.Connection, StorefrontConsent: s.StorefrontConsent,
	}
}

type storeKey struct{}

// storeScope is the scope of the routes under one store. A caller from another store gets 404, as if the store did not
// exist.
func (s *server) storeScope() scope {
	return scope{
		server: s, prefix: "/stores/{store}", middlewares: huma.Middlewares{s.findStore, s.authorize},
		parameters: []*huma.Param{{Name: "store", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}},
	}
}

func (s *server) findStore(ctx huma.Context, next func(huma.Context)) {
	found, err := s.Stores.Get(ctx.Context(), shop.StoreID(ctx.Param("store")))
	if err == nil && !callerOf(ctx.Context()).CanSee(found.ID) {
		err = shop.ErrNotFound
	}
	if err != nil {
		s.refuse(ctx, fmt.Errorf("store: %w", err))
		return
	}
	next(huma.WithValue(ctx, storeKey{}, found))
}

// storeOf returns the store in a request's path, or the zero store if it has none.
func storeOf(ctx context.Context) shop.Store {
	found, _ := ctx.Value(storeKey{}).(shop.Store)
	return found
}
