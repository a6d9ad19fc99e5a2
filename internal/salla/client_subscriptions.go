package salla

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const (
	webhookName     = "Awda"
	webhookVersion  = 2
	webhooksPerPage = 60
	maxWebhookPages = 10
)

var neededEvents = [][]string{
	{"abandoned.cart"},
	{"abandoned.cart.update", "abandoned.cart.updated"},
	{"abandoned.cart.status.changed"},
	{"abandoned.cart.purchased"},
	{"order.created"},
	{"order.status.updated"},
}

// NeededEvents returns the smallest set of events that Awda must receive. Each
// entry lists one event's spellings, the preferred one first.
func (*Client) NeededEvents() [][]string { return sliceutil.Map(neededEvents, slices.Clone) }

// HelpfulEvents lists the events that keep what Awda knows of products up to date. It can do without any of them.
func (*Client) HelpfulEvents() []string {
	return []string{"product.status.updated", "product.price.updated", "product.image.updated", "product.category.updated", "product.deleted"}
}

// OfferedEvents lists the events that the store lets apps subscribe to.
func (c *Client) OfferedEvents(ctx context.Context, store shop.StoreID) (_ []string, err error) {
	defer wrap(&err, "list events")
	body, err := c.call(ctx, store, request{path: "/webhooks/events", scope: readWebhooks, cost: oneCall(shop.ForVerification)})
	if err != nil {
		return nil, err
	}
	data := body.Get("data")
	if !data.IsArray() {
		return nil, unreadableError("data")
	}
	var events []string
	for _, row := range data.Array() {
		if event := readCode(row.Get("event")); event != "" {
			events = append(events, event)
		}
	}
	return events, nil
}

// Subscriptions lists all of the store's webhooks, other apps' too, or fails.
func (c *Client) Subscriptions(ctx context.Context, store shop.StoreID) (_ []shop.Subscription, err error) {
	defer wrap(&err, "list subscriptions")
	return list[shop.Subscription]{
		request: request{path: "/webhooks", scope: readWebhooks, cost: oneCall(shop.ForVerification)},
		perPage: webhooksPerPage,
		readRow: readSubscription,
	}.all(ctx, c, store, maxWebhookPages)
}

// readSubscription accepts any object as a row. One unreadable row fails the whole list, so another app's odd webhook
// would otherwise hide Awda's own.
func readSubscription(row gjson.Result) (shop.Subscription, error) {
	if !row.IsObject() {
		return shop.Subscription{}, unreadableError("webhook")
	}
	return shop.Subscription{
		Event:  readCode(row.Get("event")),
		URL:    readURL(row.Get("url")),
		Usable: scalar(row.Get("version")) == strconv.Itoa(webhookVersion) && isEmpty(row.Get("rule")),
	}, nil
}

// Subscribe registers a webhook, or corrects the one with that event and URL. It
// sends no secret, since the merchant can read what is registered.
func (c *Client) Subscribe(ctx context.Context, store shop.StoreID, event, url string) (err error) {
	defer wrap(&err, "subscribe to "+event)
	type header struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	}
	body, err := json.Marshal(struct {
		Name    string   `json:"name"`
		Event   string   `json:"event"`
		URL     string   `json:"url"`
		Version int      `json:"version"`
		Rule    *string  `json:"rule"` // null clears one
		Headers []header `json:"headers"`
	}{Name: webhookName, Event: event, URL: url, Version: webhookVersion, Headers: []header{{markHeader, c.hookMark(store)}}})
	if err != nil {
		return err
	}
	_, err = c.call(ctx, store, request{
		method: http.MethodPost, path: "/webhooks/subscribe", body: body, scope: writeWebhooks, cost: oneCall(shop.ForVerification),
	})
	if errors.Is(err, statusError{status: http.StatusUnprocessableEntity, fromSalla: true}) {
		return shop.Explained(fmt.Errorf("%w: %s", err, sayBadWebhook), sayBadWebhook)
	}
	return err
}
