package fakesalla

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/awda/awda/shop"
)

const appID = 8_000_000_001

// Events builds a shop's webhooks. It delivers none, and apart from the tokens
// that Authorized issues it changes nothing that the API shows.
type Events struct {
	shop *Shop
	at   time.Time // zero for now
}

// At returns Events stamped with the given time.
func (e Events) At(at time.Time) Events { return Events{shop: e.shop, at: at} }

// Event builds any event. Its data goes in as given, valid JSON or not.
func (e Events) Event(name string, data json.RawMessage) Webhook {
	layout, shift := "Mon Jan 02 2006 15:04:05 GMT-0700", e.shop.quirks().StoreEventShift
	if strings.HasPrefix(name, "app.") {
		layout, shift = time.DateTime, e.shop.quirks().AppEventShift
	}
	body := fmt.Appendf(nil, `{"event":%s,"merchant":%s,"created_at":%q,"data":%s}`,
		encode(name), e.shop.merchant, e.time().Add(shift).Format(layout), data)
	return Sign(e.shop.salla.secret, body)
}

func (e Events) time() time.Time { return firstTime(e.at, e.shop.salla.now()).In(riyadh) }

// Installed builds app.installed.
func (e Events) Installed() Webhook { return e.lifecycle("app.installed", "installation_date") }

// Uninstalled builds app.uninstalled. See also Shop.RevokeTokens.
func (e Events) Uninstalled() Webhook { return e.lifecycle("app.uninstalled", "uninstallation_date") }

func (e Events) lifecycle(name, dateField string) Webhook {
	return e.Event(name, fmt.Appendf(nil, `{"id":%d,"app_name":"Awda","app_type":"app",%q:%q,"store_type":"demo"}`,
		int64(appID), dateField, e.time().Format(time.DateTime)))
}

// Authorized issues a new pair of tokens, and builds the app.store.authorize that
// brings it. Using an earlier refresh token then counts as a reuse.
func (e Events) Authorized() Webhook {
	at := e.time()
	e.shop.mu.Lock()
	grant, lifetime := e.shop.issue(at)
	e.shop.mu.Unlock()
	grant.Expires = at.Add(lifetime).Unix()
	return e.Event("app.store.authorize", encode(grant))
}

// CartAbandoned builds abandoned.cart.
func (e Events) CartAbandoned(cart Cart) Webhook {
	return e.Event("abandoned.cart", encode(cart.wire(e.time(), e.shop.quirks().CartShift)))
}

// CartUpdated builds abandoned.cart.update.
func (e Events) CartUpdated(cart Cart) Webhook {
	return e.Event("abandoned.cart.update", encode(cart.wire(e.time(), e.shop.quirks().CartShift)))
}

// CartPurchased builds abandoned.cart.purchased.
func (e Events) CartPurchased(cart Cart) Webhook {
	return e.Event("abandoned.cart.purchased", encode(struct {
		ID       numeral         `json:"id"`
		Status   shop.CartStatus `json:"status"`
		Currency string          `json:"currency"`
		Total    numeral         `json:"total"`
		Subtotal numeral         `json:"subtotal"`
		Discount numeral         `json:"total_discount"`
	}{numeral(cart.ID), shop.CartPurchased, cart.Currency, numeral(cart.Total), numeral(cart.Total), "0"}))
}

// CartStatusChanged builds abandoned.cart.status.changed.
func (e Events) CartStatusChanged(cart Cart, status shop.CartStatus) Webhook {
	return e.Event("abandoned.cart.status.changed", encode(struct {
		ID     numeral         `json:"id"`
		Status shop.CartStatus `json:"status"`
	}{numeral(cart.ID), status}))
}

// OrderCreated builds order.created.
func (e Events) OrderCreated(order Order) Webhook {
	return e.Event("order.created", encode(e.shop.wholeOrder(order, order.Shopper.full())))
}

// OrderStatusUpdated builds order.status.updated, whose own id and status are not the order's.
func (e Events) OrderStatusUpdated(order Order) Webhook {
	nested := e.shop.wholeOrder(order, order.Shopper.short())
	return e.Event("order.status.updated", encode(struct {
		ID        numeral   `json:"id"`
		Status    string    `json:"status"`
		CreatedAt dateJSON  `json:"created_at"`
		Order     orderJSON `json:"order"`
	}{numeral(e.shop.salla.newID(statusIDs)), nested.Status.Name, date(e.time()), nested}))
}

// CustomerUpdated builds customer.updated, with the customer's notifications on or off.
func (e Events) CustomerUpdated(shopper Shopper, notifications bool) Webhook {
	customer := shopper.full()
	customer.Notifications = &notifications
	return e.Event("customer.updated", encode(customer))
}
