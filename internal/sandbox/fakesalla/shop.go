package fakesalla

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/awda/awda/shop"
)

// What a cart or an order has if the caller does not say.
const (
	defaultTotal                   = "249.50"
	defaultCurrency                = "SAR"
	DefaultProduct  shop.ProductID = "7000000001"
)

const shopURL = "https://shop.example.com"

// Shopper is a customer. A guest has no ID, and the zero Shopper is nobody at all.
type Shopper struct {
	ID    shop.CustomerID
	Name  string
	Phone string
	Email string
}

// Cart is an abandoned cart.
type Cart struct {
	ID          shop.CartID
	Shopper     Shopper
	Total       string // a decimal
	Currency    string
	Products    []shop.ProductID // one of each; nil for DefaultProduct, empty for an empty cart
	CouponCode  string
	CheckoutURL string
	Status      shop.CartStatus // active by default
	CreatedAt   time.Time       // UpdatedAt by default
	UpdatedAt   time.Time       // CreatedAt by default, or else now

	Unlisted bool // the list leaves it out although it is active
	Gone     bool // its details answer 404 although it is listed
	Garbled  bool // its row in the list has an unreadable total

	ListedTotal string // what its row in the list says, if not Total

	activeUntil time.Time // its details lag until then
}

// Order is an order, paid or not.
type Order struct {
	ID             shop.OrderID
	Shopper        Shopper
	Cart           shop.CartID // the cart that its webhooks name, if any
	Total          string      // a decimal
	Currency       string
	Status         string // a slug; under_review by default
	PaymentMethod  string // mada by default
	PendingPayment bool
	CouponCode     string
	Discount       string    // what the coupon took off
	PlacedAt       time.Time // now by default
	Garbled        bool      // its row in the list has an unreadable date

	TimeToPay time.Duration // from its placing; 48 hours by default
	Receipt   bool          // its shopper has uploaded one
	Draft     bool
	Quote     bool
	ListLags  bool // the list goes on showing it as unpaid, as a cached one would
}

// PaymentURL returns where the order is paid.
func (o Order) PaymentURL() string { return shopURL + "/pay/" + string(o.ID) }

// PageURL returns the order's own page.
func (o Order) PageURL() string { return shopURL + "/order/" + string(o.ID) }

// Unpaid returns the order as it is while it waits for payment.
func (o Order) Unpaid() Order {
	o.Status, o.PendingPayment, o.PaymentMethod = "payment_pending", true, cmp.Or(o.PaymentMethod, "tabby_installment")
	return o
}

// Paid returns the order as it is once it has been paid.
func (o Order) Paid() Order {
	o.Status, o.PendingPayment = "in_progress", false
	return o
}

// Cancelled returns the order as it is once it has been cancelled.
func (o Order) Cancelled() Order {
	o.Status, o.PendingPayment = "canceled", false
	return o
}

// Shop is one merchant's store. Its Events are stamped with the current time.
type Shop struct {
	Events

	salla    *Salla
	merchant string
	name     string
	quirked  atomic.Pointer[Quirks]

	mu            sync.Mutex
	access        access
	quota         quota
	carts         map[shop.CartID]Cart
	listSeed      uint64 // decides the order of the list
	listed        []Cart // nil after a change, until the list is next read
	orders        map[shop.OrderID]Order
	ordersBy      map[string][]shop.OrderID // by each of the shopper's search terms
	orderCursors  map[string]orderCursor    // by the list's filters
	cachedLists   map[string]cachedList     // by the whole query
	products      map[shop.ProductID]Product
	categories    []shop.Category
	groups        []shop.Named
	customers     map[shop.CustomerID]Customer
	offered       []string
	hooks         []Hook
	coupons       []Coupon
	onCall        func(Call) *Fault
	beforeRefresh func() *Fault
	refreshes     []RefreshResult
	calls         []*Call
	reads         map[shop.CartID][]*Call
}

// OpenShop adds a store. Its API takes no calls until Authorized issues a token.
func (s *Salla) OpenShop(name string) *Shop {
	opened := &Shop{
		salla:        s,
		merchant:     s.newID(merchantIDs),
		name:         name,
		access:       access{scopes: AllScopes(), lifetime: defaultTokenLifetime, expiries: map[string]time.Time{}},
		quota:        quota{perMinute: defaultQuota},
		carts:        map[shop.CartID]Cart{},
		orders:       map[shop.OrderID]Order{},
		ordersBy:     map[string][]shop.OrderID{},
		orderCursors: map[string]orderCursor{},
		cachedLists:  map[string]cachedList{},
		products:     map[shop.ProductID]Product{},
		customers:    map[shop.CustomerID]Customer{},
		offered:      DefaultEvents(),
		reads:        map[shop.CartID][]*Call{},
	}
	opened.Events = Events{shop: opened}
	opened.SetQuirks(Quirks{})
	return opened
}

// StoreID returns the id that Awda knows the store by.
func (s *Shop) StoreID() shop.StoreID { return shop.StoreID("salla-" + s.merchant) }

// NewShopper makes a customer with an id, a Saudi mobile and an email of their own.
func (s *Shop) NewShopper(name string) Shopper {
	n := s.salla.serial.Add(1)
	return Shopper{
		ID:    shop.CustomerID(strconv.FormatInt(customerIDs+n, 10)),
		Name:  name,
		Phone: fmt.Sprintf("+96650%07d", n),
		Email: fmt.Sprintf("shopper%d@example.com", n),
	}
}

// PutCart adds or replaces a cart, and returns it with its blanks filled in and
// its times cut to whole seconds.
func (s *Shop) PutCart(cart Cart) Cart {
	if cart.ID == "" {
		cart.ID = shop.CartID(s.salla.newID(cartIDs))
	}
	if cart.Products == nil {
		cart.Products = []shop.ProductID{DefaultProduct}
	}
	cart.Total = cmp.Or(cart.Total, defaultTotal)
	cart.Currency = cmp.Or(cart.Currency, defaultCurrency)
	cart.CheckoutURL = cmp.Or(cart.CheckoutURL, shopURL+"/checkout/"+string(cart.ID))
	cart.Status = cmp.Or(cart.Status, shop.CartActive)
	cart.UpdatedAt = firstTime(cart.UpdatedAt, cart.CreatedAt, s.salla.now())
	cart.CreatedAt = firstTime(cart.CreatedAt, cart.UpdatedAt)

	kept := cart
	kept.Products = slices.Clone(cart.Products)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.carts[cart.ID], s.listed = kept, nil
	s.addCustomer(cart.Shopper)
	return cart
}

// RemoveCart takes the cart off the list, and makes its details answer 404.
func (s *Shop) RemoveCart(id shop.CartID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.carts, id)
	s.listed = nil
}

// PutOrder adds or replaces an order, and returns it with its blanks filled in.
// The cart that it names keeps its status.
func (s *Shop) PutOrder(order Order) Order {
	if order.ID == "" {
		order.ID = shop.OrderID(s.salla.newID(orderIDs))
	}
	order.Total = cmp.Or(order.Total, defaultTotal)
	order.Currency = cmp.Or(order.Currency, defaultCurrency)
	order.Status = cmp.Or(order.Status, "under_review")
	order.PaymentMethod = cmp.Or(order.PaymentMethod, "mada")
	order.TimeToPay = cmp.Or(order.TimeToPay, 48*time.Hour)
	order.PlacedAt = firstTime(order.PlacedAt, s.salla.now())

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, term := range s.orders[order.ID].Shopper.searchTerms() {
		s.ordersBy[term] = slices.DeleteFunc(s.ordersBy[term], func(id shop.OrderID) bool { return id == order.ID })
	}
	for _, term := range order.Shopper.searchTerms() {
		s.ordersBy[term] = append(s.ordersBy[term], order.ID)
	}
	s.orders[order.ID] = order
	s.addCustomer(order.Shopper)
	return order
}

// lookUp reads from one of the shop's maps.
func lookUp[ID comparable, Record any](s *Shop, records map[ID]Record, id ID) (Record, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	record, ok := records[id]
	return record, ok
}

// findOrders returns the orders of a customer id or else of a whole phone, and all
// orders if given neither. An email finds nothing.
func (s *Shop) findOrders(customer shop.CustomerID, keyword string) []Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	if customer == "" && keyword == "" {
		return slices.Collect(maps.Values(s.orders))
	}
	var found []Order
	for _, id := range s.ordersBy[searchTerm(cmp.Or(string(customer), keyword))] {
		found = append(found, s.orders[id])
	}
	return found
}

func (s Shopper) searchTerms() []string {
	var terms []string
	for _, text := range []string{string(s.ID), s.Phone} {
		if text != "" {
			terms = append(terms, searchTerm(text))
		}
	}
	return terms
}

func searchTerm(text string) string { return strings.TrimPrefix(text, "+") }

// firstTime returns the first time that is set, to the second like all of Salla's.
func firstTime(times ...time.Time) time.Time { return cmp.Or(times...).Truncate(time.Second) }
