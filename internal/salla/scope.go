package salla

import (
	"fmt"
	"slices"

	"github.com/awda/awda/shop"
)

// scope is the permission that a call needs, or "" if Salla names none.
type scope string

const (
	readCarts      scope = "carts.read"
	readOrders     scope = "orders.read"
	readProducts   scope = "products.read"
	readCategories scope = "categories.read"
	readCustomers  scope = "customers.read"
	writeCoupons   scope = "marketing.read_write"
	readWebhooks   scope = "webhooks.read"
	writeWebhooks  scope = "webhooks.read_write"
)

// isEssential reports whether no reminder can be sent without the scope.
func (s scope) isEssential() bool { return s == readCarts || s == readOrders }

// isWithheldBy reports whether the grant lacks the scope, so that a call would be wasted. A call that needs an
// essential scope is always tried, since only Salla's own refusal is trusted to disconnect a store.
func (s scope) isWithheldBy(grant shop.Grant) bool {
	if s == "" || s.isEssential() || len(grant.Scopes) == 0 {
		return false
	}
	return !slices.Contains(grant.Scopes, string(s)) && !slices.Contains(grant.Scopes, string(s)+"_write")
}

func (s scope) missing() error {
	if s == "" {
		return shop.ErrNoScope
	}
	return fmt.Errorf("%w: %s", shop.ErrNoScope, s)
}
