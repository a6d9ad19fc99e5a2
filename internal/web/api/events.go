package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/shop"
)

// eventType is a type whose schema lists the feed's own.
type eventType feed.Type

// Schema implements [huma.SchemaProvider].
func (eventType) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: sliceutil.Map(feed.Types(), func(t feed.Type) any { return string(t) })}
}

// feedTypes converts a list, and keeps nil as nil: in a patch, nil means that the events do not change.
func feedTypes(types []eventType) []feed.Type {
	if types == nil {
		return nil
	}
	return sliceutil.Map(types, func(t eventType) feed.Type { return feed.Type(t) })
}

type eventsRequest struct {
	Limit  int         `query:"limit" minimum:"1" maximum:"200" default:"50"`
	Cursor string      `query:"cursor" maxLength:"50000"`
	Types  []eventType `query:"types" doc:"Separated by commas; all by default."`
}

type eventPage struct {
	Events     []feed.Event `json:"events" nullable:"false"`
	NextCursor string       `json:"next_cursor" doc:"Never null: keep it, and ask again later."`
	HasMore    bool         `json:"has_more" doc:"Ask again at once."`
}

type cartLookup struct {
	IDs []shop.CartID `json:"ids" maxItems:"100" nullable:"false"`
}

func (s *server) addEvents(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/events", OperationID: "list-events", Summary: "Read the event feed",
		Description: "Whoever follows the cursors sees every event once. Events carry no addresses.", Tags: []string{"Webhooks"},
	}, s.listEvents)
	describeParameter(s.api.OpenAPI().Paths[store.prefix+"/events"].Get, "cursor",
		"The next_cursor of the last reply. Without one, the feed starts at the store's first event.")
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/carts/lookup", OperationID: "look-up-carts", Summary: "Get where up to 100 carts stand",
		Description: "They come in the order asked, and unknown ones are left out.", Tags: []string{"Carts"},
	}, s.lookUpCarts)
	describeWebhooks(s.api.OpenAPI())
}

func (s *server) listEvents(ctx context.Context, in *eventsRequest) (*reply[eventPage], error) {
	query := feed.Query{Types: feedTypes(in.Types), Limit: in.Limit}
	if len(query.Types) == 0 {
		query.Types = feed.Types()
	}
	if err := paging.Decode(in.Cursor, &query.Cursor); err != nil {
		return nil, err
	}
	found, err := s.Webhooks.Outgoing.Events(ctx, storeOf(ctx).ID, query)
	if errors.Is(err, feed.ErrBadCursor) {
		return nil, paging.BadCursor()
	}
	if err != nil {
		return nil, err
	}
	next, err := paging.Encode(found.Next)
	return replyWith(eventPage{Events: found.Events, NextCursor: next, HasMore: found.More}, err)
}

func (s *server) lookUpCarts(ctx context.Context, in *struct{ Body cartLookup }) (*reply[cartList], error) {
	for i, id := range in.Body.IDs {
		if !isText(string(id)) {
			return nil, shop.Refuse(fmt.Sprintf("ids[%d]", i), errNotACartID)
		}
	}
	carts, err := s.View.Carts.Lookup(ctx, storeOf(ctx).ID, in.Body.IDs)
	return replyWith(cartList{Carts: showCarts(carts)}, err)
}

// describeWebhooks adds every request that an endpoint may get to the document.
func describeWebhooks(document *huma.OpenAPI) {
	schemas := document.Components.Schemas
	of := func(t reflect.Type) *huma.Schema { return schemas.Schema(t, true, "") }
	document.Webhooks = map[string]*huma.PathItem{}
	add := func(kind feed.Type, summary string, body *huma.Schema) {
		document.Webhooks[string(kind)] = &huma.PathItem{Post: &huma.Operation{
			Summary: summary, Tags: []string{"Webhooks"}, Parameters: webhookHeaders(), Security: []map[string][]string{{}},
			RequestBody: &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: body}}},
			Responses:   map[string]*huma.Response{"2XX": {Description: "Received."}, "410": {Description: "Switches the endpoint off."}},
		}}
	}
	event := of(reflect.TypeFor[feed.Event]())
	var anyData []*huma.Schema
	for _, family := range []struct {
		name    feed.Family
		data    reflect.Type
		summary string
	}{
		{feed.Carts, reflect.TypeFor[feed.CartChange](), "A cart has entered the state %s"},
		{feed.Messages, reflect.TypeFor[feed.MessageChange](), "A message's status has become %s"},
		{feed.UnpaidOrders, reflect.TypeFor[feed.UnpaidOrderChange](), "An unpaid order has entered the state %s"},
		{feed.PaymentMessages, reflect.TypeFor[feed.PaymentMessageChange](), "The status of a reminder to pay has become %s"},
		{feed.Consents, reflect.TypeFor[feed.ConsentChange](), "The consent ledger has an address as %s"},
		{feed.Alerts, reflect.TypeFor[feed.AlertChange](), "An alert was %s"},
		{feed.Conversations, reflect.TypeFor[feed.ConversationChange](), "A conversation has news: %s"},
	} {
		anyData = append(anyData, of(family.data))
		for _, kind := range family.name.Types() {
			add(kind, fmt.Sprintf(family.summary, kind.Change()), &huma.Schema{AllOf: []*huma.Schema{event, {
				Type: huma.TypeObject, Properties: map[string]*huma.Schema{"type": {Type: huma.TypeString, Enum: []any{kind}}, "data": of(family.data)},
			}}})
		}
	}
	schemas.SchemaFromRef(event.Ref).Properties["data"] = &huma.Schema{AnyOf: anyData}
	add(outgoing.BatchType, "Several events, for an endpoint that asks for batches", of(reflect.TypeFor[outgoing.Batch]()))
	add(outgoing.PingType, "A test", of(reflect.TypeFor[outgoing.Notice]()))
}

func webhookHeaders() []*huma.Param {
	return sliceutil.Map([][2]string{
		{"webhook-id", "The body's id."},
		{"webhook-timestamp", "Of this attempt, in Unix seconds."},
		{"webhook-signature", "By Standard Webhooks. There are two while secrets overlap."},
		{outgoing.EventHeader, "The body's type."},
		{outgoing.DeliveryHeader, "The delivery's id in the log."},
		{outgoing.AttemptHeader, "Counts the delivery's attempts, from 1."},
	}, func(header [2]string) *huma.Param {
		return &huma.Param{Name: header[0], In: "header", Required: true, Description: header[1], Schema: &huma.Schema{Type: huma.TypeString}}
	})
}
