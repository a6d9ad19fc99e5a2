package salla

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// kind is what an event means to Awda, whichever name Salla gives it.
type kind int

const (
	ignored kind = iota
	installed
	authorized
	uninstalled
	cartSeen
	cartPurchased
	cartStatusChanged
	orderCreated
	orderChanged
	customerSeen
	productChanged
	planBegan
	planEnded
)

var kinds = map[string]kind{
	"app.installed":                 installed,
	"app.store.authorize":           authorized,
	"app.uninstalled":               uninstalled,
	"abandoned.cart":                cartSeen,
	"abandoned.cart.update":         cartSeen,
	"abandoned.cart.updated":        cartSeen,
	"abandoned.cart.purchased":      cartPurchased,
	"abandoned.cart.status.changed": cartStatusChanged,
	"order.created":                 orderCreated,
	"order.updated":                 orderChanged,
	"order.cancelled":               orderChanged,
	"order.refunded":                orderChanged,
	"order.deleted":                 orderChanged,
	"order.payment.updated":         orderChanged,
	"customer.created":              customerSeen,
	"customer.updated":              customerSeen,
	"customer.login":                customerSeen,
	"app.trial.started":             planBegan,
	"app.trial.expired":             planEnded,
	"app.trial.canceled":            planEnded,
	"app.subscription.started":      planBegan,
	"app.subscription.renewed":      planBegan,
	"app.subscription.expired":      planEnded,
	"app.subscription.canceled":     planEnded,
}

var errNotJSON = sayNotJSON.AsError()

// envelope is a delivery with its data still unread.
type envelope struct {
	store    shop.StoreID
	name     string
	kind     kind
	stamp    gjson.Result
	at       time.Time // zero if the stamp is unreadable
	data     gjson.Result
	resource gjson.Result // the cart, order or customer in the data
}

// readEnvelope returns what it could read, also with an error.
func readEnvelope(body []byte) (envelope, error) {
	root := gjson.ParseBytes(body)
	merchant, merchantErr := requireID[string](root, "merchant")
	e := envelope{name: readCode(root.Get("event")), stamp: root.Get("created_at"), data: root.Get("data")}
	e.at = readTime(e.stamp)
	e.kind, e.resource = classify(e.name, e.data)
	if merchantErr == nil {
		e.store = storeID(merchant)
	}
	switch {
	case !json.Valid(body):
		return e, errNotJSON
	case e.name == "":
		return e, unreadableError("event")
	default:
		return e, merchantErr
	}
}

// classify finds an event's kind and the resource that it is about. Salla has
// more order events than it lists, so those are recognised by their shape; a
// shipment, which may have a reference of its own, points to its order by order_id.
func classify(name string, data gjson.Result) (kind, gjson.Result) {
	if strings.HasPrefix(name, "app.subscription.") && data.Get("item_type").Str == "addon" {
		return ignored, data
	}
	if strings.HasPrefix(name, "product.") { // whatever it says, it is a reason to read the product again
		return productChanged, data
	}
	if known, ok := kinds[name]; ok || !strings.HasPrefix(name, "order.") {
		return known, data
	}
	switch nested := data.Get("order"); {
	case name == "order.status.updated", nested.Get("id").Exists():
		return orderChanged, nested
	case !isEmpty(data.Get("reference_id")) && !data.Get("order_id").Exists():
		return orderChanged, data
	default:
		return ignored, data
	}
}
