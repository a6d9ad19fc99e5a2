package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/shop"
)

type connection struct {
	Connection     shop.Connection          `json:"connection" doc:"ok, reauthorize or uninstalled."`
	Cause          shop.Refusal             `json:"cause,omitempty"`
	TokenExpiresAt time.Time                `json:"token_expires_at,omitzero"`
	Scopes         []string                 `json:"scopes,omitempty" doc:"Left out if the store did not say."`
	Quota          storeQuota               `json:"quota"`
	Subscriptions  *reconcile.Subscriptions `json:"subscriptions,omitempty" doc:"The latest check of the store's webhooks."`
}

type storeQuota struct {
	Limit        int       `json:"limit" doc:"Calls a minute."`
	Assumed      bool      `json:"assumed" doc:"The store has yet to state its limit."`
	Balance      int       `json:"balance" doc:"Calls left, those kept for the merchant's other apps included."`
	BlockedUntil time.Time `json:"blocked_until,omitzero" doc:"By Retry-After, or an outage."`
}

func (s *server) addConnection(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/connection", OperationID: "get-connection",
		Summary: "Get the state of a store's token, quota and webhooks",
	}, s.getConnection)
	describeField[connection](s, "cause",
		"Why the store must reauthorize: token_invalid, grant_revoked, scope_missing, user_deleted or user_inactive.")
}

func (s *server) getConnection(ctx context.Context, _ *none) (*reply[connection], error) {
	store := storeOf(ctx)
	c, err := s.View.Connection(ctx, store.ID)
	return replyWith(connection{
		Connection: store.Connection, Cause: c.Grant.Cause, TokenExpiresAt: c.Grant.ExpiresAt.UTC(), Scopes: c.Grant.Scopes,
		Quota: storeQuota(c.Quota), Subscriptions: c.Subscriptions,
	}, err)
}
