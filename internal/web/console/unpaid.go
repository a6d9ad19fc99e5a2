package console

import (
	"strings"

	"github.com/awda/awda/shop"
)

// An unpaid order is shown by the same templates as a cart. While the visit is about one, a message whose key also exists
// under "order." is taken from there, so that no sentence calls the order a cart.

func unpaidRoutes() []Route {
	const one = unpaidPath + "/{id}"
	return []Route{
		page(unpaidPath, showUnpaidOrders, "list-unpaid-orders"),
		page(one, aboutOrder(showCart), "get-unpaid-order", "get-unpaid-order-contents"),
		form(one+"/decisions", aboutOrder(decideOnCartPage), aboutOrder(showCart), "decide-unpaid-order"),
		form(one+"/reread", aboutOrder(rereadCart), aboutOrder(showCart), "reread-unpaid-order"),
	}
}

const unpaidPath = "/carts/unpaid"

func aboutOrder(handle func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		v.about = shop.UnpaidOrder
		return handle(v)
	}
}

func showUnpaidOrders(v *visit) error {
	v.about = shop.UnpaidOrder
	return v.listCarts(shop.UnpaidOrder)
}

// cartID returns the cart that the path names, or the one that stands for its order.
func (v *visit) cartID() shop.CartID {
	if strings.HasPrefix(v.r.URL.Path, v.link(unpaidPath)) {
		return shop.OrderID(v.param("id")).CartID()
	}
	return shop.CartID(v.param("id"))
}

// cartPath returns the path of a cart's page, or an unpaid order's, within its store.
func cartPath(id shop.CartID) string {
	if order := id.Order(); order != "" {
		return unpaidPath + "/" + string(order)
	}
	return "/carts/" + string(id)
}

// worded returns the key of a message's wording for what the visit is about.
func (v *visit) worded(key string) string {
	if v.about == shop.UnpaidOrder && v.locale().has("order."+key) {
		return "order." + key
	}
	return key
}

// termAbout is term for one kind of reminder, whatever the visit is about.
func (v *visit) termAbout(kind shop.Kind, group, value string) string {
	defer func(was shop.Kind) { v.about = was }(v.about)
	v.about = kind
	return v.term(group, value)
}

// speakOf is the template function "about". It writes nothing.
func (r *renderer) speakOf(kind shop.Kind) string {
	r.about = kind
	return ""
}

// kindOfField returns the kind of reminder that a field of the policy belongs to.
func kindOfField(name string) shop.Kind {
	if strings.HasPrefix(name, unpaidList) {
		return shop.UnpaidOrder
	}
	return shop.AbandonedCart
}
