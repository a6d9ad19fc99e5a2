package salla

import (
	"context"
	"math/rand/v2"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/shop"
)

// probePurpose leaves the gate its share of the quota.
const probePurpose = shop.ForVerification

// Probe reads one store to find out how Salla behaves. It has no method that writes, and is not safe for concurrent use.
type Probe struct {
	client  Client
	store   shop.StoreID
	replies []quota.Reply
	lists   int // chooses the query of the next new list
}

// Probe returns a probe of a store. Its calls are paid for from the store's quota.
func (c *Client) Probe(store shop.StoreID) *Probe {
	p := &Probe{client: *c, store: store, lists: rand.IntN(listVariants)}
	p.client.tokens, p.client.quota = unchangedTokens{c.tokens}, recordingQuota{c.quota, &p.replies}
	return p
}

// unchangedTokens records no refusal, since that would have a running server spend the store's refresh token.
type unchangedTokens struct{ Tokens }

func (unchangedTokens) Refused(context.Context, shop.StoreID, string, shop.Refusal) error { return nil }

// recordingQuota keeps what each reply said of the quota.
type recordingQuota struct {
	Quota
	replies *[]quota.Reply
}

func (q recordingQuota) Settle(ctx context.Context, ticket quota.Ticket, reply quota.Reply) error {
	*q.replies = append(*q.replies, reply)
	return q.Quota.Settle(ctx, ticket, reply)
}

// Replies returns what each call so far has said of the quota, oldest first.
func (p *Probe) Replies() []quota.Reply { return p.replies }

// Plan returns Salla's name for the store's plan, or "" if it gives none.
func (p *Probe) Plan(ctx context.Context) (_ string, err error) {
	defer wrap(&err, "read store info")
	reply, err := p.client.call(ctx, p.store, request{path: "/store/info", cost: oneCall(probePurpose)})
	return fieldName.FindString(reply.Get("data.plan").Str), err
}

// Installer returns the user whose grant Awda holds.
func (p *Probe) Installer(ctx context.Context) (shop.User, error) {
	return p.client.Installer(ctx, p.store)
}

// Cart reads a cart's details, as [Client.Cart] does.
func (p *Probe) Cart(ctx context.Context, id shop.CartID) (shop.Cart, error) {
	return p.client.Cart(ctx, p.store, id, probePurpose)
}

// Order reads an order's details, as [Client.Order] does.
func (p *Probe) Order(ctx context.Context, id shop.OrderID) (shop.Order, error) {
	return p.client.Order(ctx, p.store, id, probePurpose)
}

// MarkedHooks returns the events of the hooks that Awda has registered at a URL.
func (p *Probe) MarkedHooks(ctx context.Context, hookURL string) (_ []string, err error) {
	defer wrap(&err, "list subscriptions")
	events, err := list[string]{
		request: request{path: "/webhooks", scope: readWebhooks, cost: oneCall(probePurpose)},
		perPage: webhooksPerPage,
		readRow: func(row gjson.Result) (string, error) {
			if readURL(row.Get("url")) != hookURL || !strings.Contains(strings.ToLower(row.Get("headers").Raw), strings.ToLower(markHeader)) {
				return "", nil
			}
			return readCode(row.Get("event")), nil
		},
	}.all(ctx, &p.client, p.store, maxWebhookPages)
	return sliceutil.Without(sliceutil.SortedSet(events), []string{""}), err
}

// OrderQuery is a request for the newest orders. It can be made again, to the letter.
type OrderQuery struct{ list list[shop.Order] }

// Queries for the same newest orders can differ in how far back they begin and in the length of their page.
const (
	listDays, listLengths = 60, 15
	listVariants          = listDays * listLengths
)

// NewOrderQuery returns a query that has not been made lately, so that no cache can hold its answer. It is for a person's
// orders, as the gate searches for them, or for everyone's if the gate could not search for that person.
func (p *Probe) NewOrderQuery(person shop.Person) OrderQuery {
	p.lists++
	orders := orderList(p.client.now().AddDate(0, 0, -2-p.lists%listDays), time.Time{}, oneCall(probePurpose))
	orders.perPage -= p.lists / listDays % listLengths
	_ = narrowTo(person, orders.query) // if it fails, the query is left as it was
	return OrderQuery{orders}
}

// DateFilter is a parameter that limits a list of orders by day.
type DateFilter string

// The filters.
const (
	FromDate DateFilter = "from_date"
	ToDate   DateFilter = "to_date"
)

// Query returns the query that sets only this filter, to the day in Riyadh on which a time falls.
func (f DateFilter) Query(day time.Time) OrderQuery {
	orders := orderList(time.Time{}, time.Time{}, oneCall(probePurpose))
	orders.query = url.Values{"sort_by": orders.query["sort_by"], string(f): {day.In(riyadh).Format(time.DateOnly)}}
	return OrderQuery{orders}
}

// HasPlainDay reports whether an order's date falls on the same day in Riyadh and in UTC, even if it has slipped.
func HasPlainDay(date time.Time) bool {
	hour := date.Sub(startOfDay(date))
	return zoneSlip <= hour && hour < 24*time.Hour-zoneSlip
}

// Orders reads the first page of a query. An unreadable row fails it, since that may be the order that is looked for.
func (p *Probe) Orders(ctx context.Context, query OrderQuery) (_ shop.Page[shop.Order], err error) {
	defer wrap(&err, "list orders")
	page, err := query.list.page(ctx, &p.client, p.store, 1)
	if err == nil && len(page.Skipped) > 0 {
		err = page.Skipped[0].Problem.AsError()
	}
	return page, err
}
