package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/internal/integration/outgoing"
)

type delivery struct {
	ID        textID            `json:"id"`
	Endpoint  textID            `json:"endpoint"`
	WebhookID string            `json:"webhook_id" doc:"The id in its body and its webhook-id header."`
	Type      feed.Type         `json:"type" doc:"Its event's, or batch or ping."`
	Events    []string          `json:"events" nullable:"false" doc:"The ids of its events."`
	Status    outgoing.Status   `json:"status"`
	CreatedAt time.Time         `json:"created_at"`
	DueAt     time.Time         `json:"due_at,omitzero" doc:"Of its next attempt."`
	Attempts  []deliveryAttempt `json:"attempts" nullable:"false" doc:"Oldest first."`
	Body      string            `json:"body,omitempty" doc:"Exactly as sent. Left out of a list."`
}

type deliveryAttempt struct {
	Number      int              `json:"number"`
	At          time.Time        `json:"at"`
	Status      outgoing.Status  `json:"status" doc:"success, failed or exhausted."`
	HTTPStatus  int              `json:"http_status" doc:"0 if no answer came."`
	DurationMS  int64            `json:"duration_ms"`
	Failure     outgoing.Failure `json:"failure,omitempty" doc:"status, redirect, timeout, dns, tls, address or connection."`
	Error       string           `json:"error,omitempty"`
	Reply       string           `json:"reply" doc:"Its first 2,000 characters."`
	NextRetryAt time.Time        `json:"next_retry_at,omitzero"`
}

type deliveryPage struct {
	Deliveries []delivery `json:"deliveries" nullable:"false"`
	NextCursor *string    `json:"next_cursor"`
}

type deliveriesRequest struct {
	Paging
	Endpoint outgoing.EndpointID `query:"endpoint"`
	Event    feed.Type           `query:"event" doc:"A type of event, or batch or ping."`
	Status   outgoing.Status     `query:"status" enum:"pending,held,success,failed,exhausted"`
	ID       string              `query:"id" doc:"Of a delivery, a webhook or an event."`
}

type deliveryPath struct {
	ID outgoing.DeliveryID `path:"id"`
}

type replayCount struct {
	Replayed int `json:"replayed"`
}

func (s *server) addDeliveries(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/webhook-deliveries", OperationID: "list-deliveries",
		Summary: "List the last 30 days' deliveries, newest first",
	}, s.listDeliveries)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/webhook-deliveries/{id}", OperationID: "get-delivery", Summary: "Get a delivery with its body",
	}, func(ctx context.Context, in *deliveryPath) (*reply[delivery], error) {
		return replyWithDelivery(s.Webhooks.Outgoing.Delivery(ctx, storeOf(ctx).ID, in.ID))
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/webhook-deliveries/{id}/resend", OperationID: "resend-delivery",
		Summary:     "Make one more attempt at a delivery",
		Description: "It answers once the attempt has ended. A store may make 30 a minute.",
	}, func(ctx context.Context, in *deliveryPath) (*reply[delivery], error) {
		return replyWithDelivery(s.Webhooks.Outgoing.Resend(ctx, storeOf(ctx).ID, in.ID))
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/webhook-endpoints/{id}/ping", OperationID: "ping-endpoint", Summary: "Send a test webhook",
		Description: "It answers once the attempt has ended, and is never retried. A store may send 10 a minute.",
	}, func(ctx context.Context, in *EndpointPath) (*reply[delivery], error) {
		return replyWithDelivery(s.Webhooks.Outgoing.Ping(ctx, storeOf(ctx).ID, in.ID))
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/webhook-endpoints/{id}/replay", OperationID: "replay-deliveries",
		Summary: "Give fresh attempts to an endpoint's exhausted and held deliveries",
	}, func(ctx context.Context, in *EndpointPath) (*reply[replayCount], error) {
		count, err := s.Webhooks.Outgoing.Replay(ctx, storeOf(ctx).ID, in.ID)
		return replyWith(replayCount{Replayed: count}, err)
	})
	describeField[delivery](s, "status",
		"pending, success or exhausted; held, if its endpoint was off; failed, if it was a ping or its endpoint was deleted.")
}

func (s *server) listDeliveries(ctx context.Context, in *deliveriesRequest) (*reply[deliveryPage], error) {
	deliveries, next, err := fetchPage(in.Paging, func(before outgoing.DeliveryID, limit int) ([]outgoing.Delivery, error) {
		query := outgoing.Query{Endpoint: in.Endpoint, Type: in.Event, Status: in.Status, ID: in.ID, Before: before, Limit: limit}
		return s.Webhooks.Outgoing.Deliveries(ctx, storeOf(ctx).ID, query)
	}, func(last outgoing.Delivery) outgoing.DeliveryID { return last.ID })
	return replyWith(deliveryPage{Deliveries: sliceutil.Map(deliveries, showDelivery), NextCursor: next}, err)
}

func replyWithDelivery(d outgoing.Delivery, err error) (*reply[delivery], error) {
	return replyWith(showDelivery(d), err)
}

func showDelivery(d outgoing.Delivery) delivery {
	return delivery{
		ID: textIDOf(d.ID), Endpoint: textIDOf(d.Endpoint), WebhookID: d.WebhookID, Type: d.Type, Events: d.Events,
		Status: d.Status, CreatedAt: d.CreatedAt, DueAt: d.DueAt, Body: d.Body,
		Attempts: sliceutil.Map(d.Attempts, func(a outgoing.Attempt) deliveryAttempt {
			return deliveryAttempt{
				Number: a.Number, At: a.At, Status: a.Status, HTTPStatus: a.HTTPStatus, DurationMS: a.Duration.Milliseconds(),
				Failure: a.Failure, Error: a.Failure.Explain(), Reply: a.Reply, NextRetryAt: a.NextRetryAt,
			}
		}),
	}
}
