package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/shop"
)

// Endpoint is a URL that gets a store's events.
type Endpoint struct {
	ID             textID             `json:"id"`
	URL            string             `json:"url"`
	Events         []feed.Type        `json:"events" nullable:"false"`
	Description    string             `json:"description"`
	Metadata       map[string]string  `json:"metadata"`
	Batches        bool               `json:"batches"`
	Addresses      bool               `json:"addresses"`
	FailureLimit   int                `json:"failure_limit"`
	Enabled        bool               `json:"enabled"`
	DisabledReason outgoing.OffReason `json:"disabled_reason,omitempty" doc:"switched_off, gone, failed_attempts or exhausted_deliveries."`
	Failures       int                `json:"failures" doc:"Failed attempts in a row."`
	OverlapUntil   time.Time          `json:"overlap_until,omitzero" doc:"While the secret before this one signs too."`
	CreatedAt      time.Time          `json:"created_at"`
}

type endpointList struct {
	Endpoints []Endpoint `json:"endpoints" nullable:"false"`
}

type endpointWithSecret struct {
	Endpoint
	Secret string `json:"secret" doc:"Shown this once."`
}

// EndpointOptions are the settings of an endpoint that have defaults.
type EndpointOptions struct {
	Description *string           `json:"description,omitempty" doc:"Up to 256 characters."`
	Metadata    map[string]string `json:"metadata,omitempty" doc:"Up to 50 texts of your own."`
	Batches     *bool             `json:"batches,omitempty" doc:"Sends up to 100 events in a request."`
	Addresses   *bool             `json:"addresses,omitempty" doc:"Adds shoppers' phone numbers and email addresses to events."`

	FailureLimit *int `json:"failure_limit,omitempty" doc:"How many failed attempts in a row switch it off: 10 to 40, which is the default."`

	Enabled *bool `json:"enabled,omitempty"`
}

func (o EndpointOptions) patch(url *string, events []eventType) outgoing.Patch {
	return outgoing.Patch{
		URL: url, Events: feedTypes(events), Description: o.Description, Metadata: o.Metadata,
		Batches: o.Batches, Addresses: o.Addresses, FailureLimit: o.FailureLimit, Enabled: o.Enabled,
	}
}

type newEndpoint struct {
	URL    string      `json:"url"`
	Events []eventType `json:"events" nullable:"false"`
	EndpointOptions
}

type endpointPatch struct {
	URL    *string     `json:"url,omitempty"`
	Events []eventType `json:"events,omitempty" nullable:"false"`
	EndpointOptions
}

// EndpointPath names an endpoint.
type EndpointPath struct {
	ID outgoing.EndpointID `path:"id"`
}

type endpointUpdate struct {
	EndpointPath
	Body endpointPatch
}

type rotation struct {
	Overlap string `json:"overlap,omitempty" example:"24h"`
}

type rotationRequest struct {
	EndpointPath
	Body *rotation
}

func (s *server) addEndpoints(store scope) {
	const all, one = "/webhook-endpoints", "/webhook-endpoints/{id}"
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: all, OperationID: "list-endpoints", Summary: "List the webhook endpoints, oldest first",
	}, func(ctx context.Context, _ *none) (*reply[endpointList], error) {
		endpoints, err := s.Webhooks.Outgoing.Endpoints(ctx, storeOf(ctx).ID)
		return replyWith(endpointList{Endpoints: sliceutil.Map(endpoints, showEndpoint)}, err)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: all, OperationID: "create-endpoint", Summary: "Add a webhook endpoint",
		Description: "It gets the events from now on. A store may have five.", DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, in *struct{ Body newEndpoint }) (*reply[endpointWithSecret], error) {
		return showSecret(s.Webhooks.Outgoing.Create(ctx, storeOf(ctx).ID, in.Body.patch(&in.Body.URL, in.Body.Events)))
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: one, OperationID: "get-endpoint", Summary: "Get a webhook endpoint",
	}, func(ctx context.Context, in *EndpointPath) (*reply[Endpoint], error) {
		e, err := s.Webhooks.Outgoing.Endpoint(ctx, storeOf(ctx).ID, in.ID)
		return replyWith(showEndpoint(e), err)
	})
	handle(store, huma.Operation{
		Method: http.MethodPatch, Path: one, OperationID: "update-endpoint", Summary: "Change a webhook endpoint, or switch it on or off",
	}, func(ctx context.Context, in *endpointUpdate) (*reply[Endpoint], error) {
		e, err := s.Webhooks.Outgoing.Update(ctx, storeOf(ctx).ID, in.ID, in.Body.patch(in.Body.URL, in.Body.Events))
		return replyWith(showEndpoint(e), err)
	})
	handle(store, huma.Operation{
		Method: http.MethodDelete, Path: one, OperationID: "delete-endpoint",
		Summary: "Delete a webhook endpoint, and fail its waiting deliveries",
	}, func(ctx context.Context, in *EndpointPath) (*none, error) {
		return nil, s.Webhooks.Outgoing.Delete(ctx, storeOf(ctx).ID, in.ID)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/secret", OperationID: "rotate-endpoint-secret", Summary: "Give a webhook endpoint a new secret",
	}, func(ctx context.Context, in *rotationRequest) (*reply[endpointWithSecret], error) {
		overlap, err := time.ParseDuration(cmp.Or(orZero(in.Body).Overlap, "0s"))
		if err != nil {
			return nil, shop.Refuse("overlap", errNotAnOverlap)
		}
		return showSecret(s.Webhooks.Outgoing.Rotate(ctx, storeOf(ctx).ID, in.ID, overlap))
	})
	describeField[rotation](s, "overlap",
		"How long the old secret signs beside the new one, up to 168h. Without it, the old one ends at once.")
}

func showSecret(e outgoing.Endpoint, secret string, err error) (*reply[endpointWithSecret], error) {
	return replyWith(endpointWithSecret{Endpoint: showEndpoint(e), Secret: secret}, err)
}

func showEndpoint(e outgoing.Endpoint) Endpoint {
	return Endpoint{
		ID: textIDOf(e.ID), URL: e.URL, Events: e.Events, Description: e.Description, Metadata: e.Metadata,
		Batches: e.Batches, Addresses: e.Addresses, FailureLimit: e.FailureLimit,
		Enabled: e.Enabled(), DisabledReason: e.OffReason, Failures: e.Failures, OverlapUntil: e.OverlapUntil, CreatedAt: e.CreatedAt,
	}
}
