package salla

import (
	"cmp"
	"strings"

	"github.com/awda/awda/shop"
)

const errUndated = unreadableError("created_at")

// event translates the envelope. Its result means nothing if there is an error.
func (e envelope) event() (shop.Event, error) {
	switch e.kind {
	case installed:
		return shop.Installed{At: e.at}, e.requireTime()
	case authorized:
		grant, err := readGrant(e.resource, e.at)
		return shop.Authorized{At: e.at, Grant: grant}, cmp.Or(err, e.requireTime())
	case uninstalled:
		return shop.Uninstalled{At: e.at}, e.requireTime()
	case cartSeen:
		cart, err := readCart(e.resource, e.at)
		return shop.CartSeen{At: e.at, Cart: cart}, cmp.Or(err, e.requireTime())
	case cartPurchased:
		return e.statusChange(shop.CartPurchased)
	case cartStatusChanged:
		return e.statusChange(readCartStatus(e.resource))
	case orderCreated, orderChanged:
		return e.order()
	case customerSeen:
		return e.customer()
	case productChanged:
		return e.product(), nil
	case planBegan, planEnded:
		return shop.PlanChanged{At: e.at, Trial: strings.HasPrefix(e.name, "app.trial."), Ended: e.kind == planEnded}, e.requireTime()
	case ignored:
	}
	return nil, nil
}

func (e envelope) requireTime() error {
	if e.at.IsZero() {
		return errUndated
	}
	return nil
}

// statusChange reads a change of a cart's status. A purchase may lack a time, since it is final. Any other change needs
// one, because without it an older event could reopen the cart.
func (e envelope) statusChange(status shop.CartStatus) (shop.Event, error) {
	cart, err := requireID[shop.CartID](e.resource, "id")
	if err != nil {
		return nil, err
	}
	if e.at.IsZero() && status != shop.CartPurchased {
		return nil, errUndated
	}
	total := readMoney(e.resource.Get("total"), scalar(e.resource.Get("currency")))
	return shop.CartStatusChanged{At: e.at, Cart: cart, Status: status, Total: total}, nil
}

func (e envelope) order() (shop.Event, error) {
	order, err := readOrder(e.resource)
	if err != nil {
		return nil, err
	}
	if order.Person, err = readPerson(e.resource.Get("customer")); err != nil {
		return nil, err
	}
	if order.PlacedAt.IsZero() || e.kind == orderCreated && hasSlipped(order.PlacedAt, e.at) {
		order.PlacedAt = e.at
	}
	if order.PlacedAt.IsZero() {
		return nil, errUndated
	}
	if e.name == "order.deleted" { // the event shows the order as it was before
		order.Status, order.Progress = deletedStatus, shop.OrderCancelled
	}
	return shop.OrderSeen{At: cmp.Or(e.at, order.PlacedAt), Order: order}, nil
}

func (e envelope) customer() (shop.Event, error) {
	person, err := readPerson(e.resource)
	if err != nil {
		return nil, err
	}
	if person.Customer == "" && person.Phone == "" && person.Email == "" {
		return nil, unreadableError("customer")
	}
	return shop.CustomerSeen{At: e.at, Person: person, Notifications: readNotifications(e.resource)}, e.requireTime()
}

// product reads an event about a product. One that names none is ignored: as a dead letter it would ask an operator to
// look at something that the next read mends.
func (e envelope) product() shop.Event {
	id, _ := readID[shop.ProductID](e.resource.Get("id"))
	if id == "" {
		return nil
	}
	return shop.ProductChanged{At: e.at, Product: id, SoldOut: e.name == "product.deleted" || readStock(e.resource) == shop.SoldOut}
}
