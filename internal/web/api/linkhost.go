package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/merchant/linkhost"
)

type hostChoice struct {
	Host string `json:"host" example:"go.example.com"`
}

func (s *server) addLinkHost(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/link-host", OperationID: "get-link-host", Summary: "Get the store's own host for links",
	}, func(ctx context.Context, _ *none) (*reply[linkhost.Host], error) {
		return replyWith(s.Channels.LinkHosts.Get(ctx, storeOf(ctx).ID))
	})
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: "/link-host", OperationID: "set-link-host", Summary: "Check a host, and use it for the store's links",
	}, func(ctx context.Context, in *struct{ Body hostChoice }) (*reply[linkhost.Host], error) {
		return replyWith(s.Channels.LinkHosts.Set(ctx, storeOf(ctx).ID, in.Body.Host, actorOf(ctx)))
	})
	handle(store, huma.Operation{
		Method: http.MethodDelete, Path: "/link-host", OperationID: "remove-link-host", Summary: "Use the installation's host for links again",
	}, func(ctx context.Context, _ *none) (*none, error) {
		return nil, s.Channels.LinkHosts.Remove(ctx, storeOf(ctx).ID, actorOf(ctx))
	})
}
