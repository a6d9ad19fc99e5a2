package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/shop"
)

func deliveryRoutes() []Route {
	return []Route{
		page("/webhooks/deliveries", showDeliveries, "list-deliveries"),
		page("/webhooks/deliveries/{id}", showDelivery, "get-delivery"),
		form("/webhooks/deliveries/{id}/resend", resendDelivery, showDelivery, "resend-delivery"),
		page("/webhooks/feed", showFeed, "list-events"),
	}
}

type deliveryList struct {
	paging.Page[outgoing.Delivery]
	Endpoints, Types, Statuses []string
}

func showDeliveries(v *visit) error {
	endpoints, err := v.Webhooks.Outgoing.Endpoints(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	l := deliveryList{
		Endpoints: withAllChoice(sliceutil.Map(endpoints, func(e outgoing.Endpoint) string { return fmt.Sprint(e.ID) })),
		Types:     withAllChoice(append(feed.Types(), outgoing.BatchType, outgoing.PingType)), Statuses: withAllChoice(outgoing.Statuses()),
	}
	query := outgoing.Query{
		Endpoint: outgoing.EndpointID(parseID(v.text("endpoint"))), Type: feed.Type(v.text("event")),
		Status: outgoing.Status(v.text("delivery")), ID: v.text("id"),
	}
	l.Page, err = list(v, func(before outgoing.DeliveryID, limit int) ([]outgoing.Delivery, error) {
		query.Before, query.Limit = before, limit
		return v.Webhooks.Outgoing.Deliveries(v.ctx, v.store.ID, query)
	}, func(last outgoing.Delivery) outgoing.DeliveryID { return last.ID })
	if err != nil {
		return err
	}
	return v.show("deliveries", l)
}

// withAllChoice puts the empty choice, which filters nothing out, before the values.
func withAllChoice[T ~string](values []T) []string {
	return append([]string{""}, sliceutil.Strings(values)...)
}

func (v *visit) delivery() outgoing.DeliveryID { return outgoing.DeliveryID(parseID(v.param("id"))) }

func showDelivery(v *visit) error {
	d, err := v.Webhooks.Outgoing.Delivery(v.ctx, v.store.ID, v.delivery())
	if err != nil {
		return err
	}
	_, err = v.Webhooks.Outgoing.Endpoint(v.ctx, v.store.ID, d.Endpoint)
	deleted := errors.Is(err, shop.ErrNotFound)
	if err != nil && !deleted {
		return err
	}
	return v.show("delivery", struct {
		outgoing.Delivery
		EndpointDeleted bool
	}{d, deleted})
}

// indent formats JSON for reading. It leaves a text as it is if deep nesting could make the result huge.
func indent(text string) string {
	const mostBytes = 16 << 20
	var out bytes.Buffer
	depth := strings.Count(text, "{") + strings.Count(text, "[") // an upper bound
	if depth*len(text) > mostBytes || json.Indent(&out, []byte(text), "", "  ") != nil {
		return text
	}
	return out.String()
}

func resendDelivery(v *visit) error {
	return v.redirectToDelivery(v.Webhooks.Outgoing.Resend(v.ctx, v.store.ID, v.delivery()))
}

func (v *visit) redirectToDelivery(d outgoing.Delivery, err error) error {
	if err != nil {
		return err
	}
	return v.redirect(v.link(fmt.Sprint("/webhooks/deliveries/", d.ID)))
}

type feedPage struct {
	paging.Page[feedRow]
	Types []string
}

type feedRow struct {
	feed.Event
	Name string
}

func showFeed(v *visit) error {
	query := feed.Query{Types: feed.Types(), Limit: pageSize}
	if only := v.text("event"); only != "" {
		query.Types = []feed.Type{feed.Type(only)}
	}
	if err := paging.Decode(v.form.Get("cursor"), &query.Cursor); err != nil {
		return err
	}
	found, err := v.Webhooks.Outgoing.Events(v.ctx, v.store.ID, query)
	if errors.Is(err, feed.ErrBadCursor) {
		return paging.BadCursor()
	}
	if err != nil {
		return err
	}
	p := feedPage{Types: withAllChoice(feed.Types())}
	p.Rows = sliceutil.Map(found.Events, func(e feed.Event) feedRow { return feedRow{Event: e, Name: v.eventName(e.Type)} })
	if found.More {
		if p.Next, err = paging.Encode(found.Next); err != nil {
			return err
		}
	}
	return v.show("feed", p)
}
