package fakesalla

import (
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// Quirks are the ways in which a shop can differ from what Awda guesses about Salla. The zero value has none.
type Quirks struct {
	StorefrontCartIDs     bool // the storefront knows carts by other ids than the API does
	StorefrontCustomerIDs bool
	CartField             CartField
	NewIDOnRefill         bool
	ReusesBoughtIDs       bool
	TokenNamesAccount     bool // the dashboard's token names the user's account, and not the store

	UnsignedHooks      bool // of those that are registered through the API
	HooksReplacePortal bool
	OneHookPerURL      bool

	CartLag   time.Duration // until a bought cart's details stop saying that it is active
	ListLag   time.Duration // until an order is listed
	ListCache time.Duration // for which a list of orders gives one query the same answer
	// CacheIgnoresToDate makes ListCache take two queries for one if only their last days differ.
	CacheIgnoresToDate bool

	// Each of these is added to some times, whose labels stay as they are.
	AppEventShift, StoreEventShift time.Duration
	CartShift, OrderShift          time.Duration // in events and in the API
	APIShift                       time.Duration // of carts and orders, in the API alone

	FromDateExcluded, ToDateExcluded bool
	IgnoresDates                     bool

	NoQuotaHeaders bool
	StatedQuota    int // what the headers state, if not the real quota
}

// CartField is where an order names its cart.
type CartField int

// The places. Awda reads the first two.
const (
	InCheckoutID CartField = iota
	InCartReferenceID
	InCartID
	Nowhere
)

// SetQuirks replaces the shop's quirks.
func (s *Shop) SetQuirks(quirks Quirks) { s.quirked.Store(&quirks) }

func (s *Shop) quirks() Quirks { return *s.quirked.Load() }

// OnStorefront returns a cart with the ids by which the shop's own pages know it and its shopper.
func (s *Shop) OnStorefront(cart Cart) Cart {
	if s.quirks().StorefrontCartIDs {
		cart.ID = "6" + cart.ID
	}
	if s.quirks().StorefrontCustomerIDs {
		cart.Shopper.ID = "6" + cart.Shopper.ID
	}
	return cart
}

// Refill adds a product to a cart, and returns the cart as it then is.
func (s *Shop) Refill(cart Cart, product shop.ProductID) Cart {
	cart.Products, cart.UpdatedAt = append(slices.Clone(cart.Products), product), s.salla.now()
	if s.quirks().NewIDOnRefill {
		s.RemoveCart(cart.ID)
		cart.ID, cart.CreatedAt, cart.CheckoutURL = "", time.Time{}, ""
	}
	return s.PutCart(cart)
}

// Buy turns a cart into an order.
func (s *Shop) Buy(cart Cart) Order {
	cart.Status, cart.activeUntil = shop.CartPurchased, s.salla.now().Add(s.quirks().CartLag)
	s.PutCart(cart)
	return s.PutOrder(Order{Shopper: cart.Shopper, Cart: cart.ID, Total: cart.Total, Currency: cart.Currency})
}

// NextCart returns the cart that a buyer fills next.
func (s *Shop) NextCart(bought Cart, product shop.ProductID) Cart {
	next := Cart{Shopper: bought.Shopper, Products: []shop.ProductID{product}}
	if s.quirks().ReusesBoughtIDs {
		next.ID = bought.ID
	}
	return s.PutCart(next)
}

// Deliveries returns the requests by which Salla would bring a store event to an app that has chosen it in the portal: the
// portal's, and one for each hook that is registered for the event.
func (s *Shop) Deliveries(webhook Webhook) (deliveries []Webhook) {
	event, quirks := gjson.GetBytes(webhook.Body, "event").Str, s.quirks()
	for _, hook := range s.Hooks() {
		if hook.Event != event {
			continue
		}
		header := webhook.Header.Clone()
		for key, value := range hook.Headers {
			header.Set(key, value)
		}
		if quirks.UnsignedHooks {
			header.Del("X-Salla-Security-Strategy")
			header.Del("X-Salla-Signature")
		}
		deliveries = append(deliveries, Webhook{Body: webhook.Body, Header: header})
	}
	if len(deliveries) == 0 || !quirks.HooksReplacePortal {
		deliveries = append(deliveries, webhook)
	}
	return deliveries
}

// cachedList is the orders that one query found.
type cachedList struct {
	orders []Order
	until  time.Time
}

// throughCache returns the orders that a query found when it was first made, for as long as the shop caches its lists.
func (s *Shop) throughCache(query url.Values, orders []Order) []Order {
	now, lifetime := s.salla.now(), s.quirks().ListCache
	if lifetime == 0 {
		return orders
	}
	key := maps.Clone(query)
	if s.quirks().CacheIgnoresToDate {
		key.Del("to_date")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !now.Before(s.cachedLists[key.Encode()].until) {
		s.cachedLists[key.Encode()] = cachedList{orders, now.Add(lifetime)}
	}
	return s.cachedLists[key.Encode()].orders
}
