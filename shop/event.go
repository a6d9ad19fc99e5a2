package shop

import "time"

// Event is something that happened in a store. At is always the time that the
// sender gave it, not the time that it arrived.
type Event interface{ event() }

// Installed says that the merchant installed the app. The store's tokens come in a separate Authorized event.
type Installed struct{ At time.Time }

// Authorized brings a store's tokens.
type Authorized struct {
	At    time.Time
	Grant Grant
}

// Uninstalled says that the merchant removed the app.
type Uninstalled struct{ At time.Time }

// PlanChanged says that the store's trial of the app, or its subscription, began or ended.
type PlanChanged struct {
	At           time.Time
	Trial, Ended bool
}

// CartSeen says that a cart was abandoned, or changed afterwards.
type CartSeen struct {
	At   time.Time
	Cart Cart
}

// CartStatusChanged says that a cart was bought, or changed status in another way.
type CartStatusChanged struct {
	At     time.Time
	Cart   CartID
	Status CartStatus
	Total  Money // if the event says
}

// OrderSeen says that an order was placed or changed.
type OrderSeen struct {
	At    time.Time
	Order Order
}

// CustomerSeen says that a customer signed up, signed in or changed.
type CustomerSeen struct {
	At            time.Time
	Person        Person
	Notifications Preference
}

// ProductChanged says that something about a product changed, so what was read of it no longer counts.
type ProductChanged struct {
	At      time.Time
	Product ProductID
	SoldOut bool // the event itself says that it cannot be bought
}

// WatchedProductChanged says that a read found news of a product that some carts wait on.
type WatchedProductChanged struct {
	Product ProductID `json:"product"`
	After   CartID    `json:"after,omitempty"` // the carts up to this one have been planned again already
}

// Preference is a customer's answer to a store's yes-or-no setting.
type Preference string

// The preferences. Enabled is not consent.
const (
	Unstated Preference = ""
	Enabled  Preference = "enabled"
	Disabled Preference = "disabled"
)

// ConsentChanged says that the ledger has a new record for an address.
type ConsentChanged struct {
	Address Identifier `json:"address"`
}

// StoreChanged says that a store's policy, channels or switches changed, so its carts must be planned again.
type StoreChanged struct {
	What string `json:"what"`

	// The carts are taken in the order of a time and their id. Those up to this place have been planned again already.
	AfterTime time.Time `json:"after_time,omitzero"`
	After     CartID    `json:"after,omitempty"`
}

// AccountFailed says that some messages failed through the fault of their account,
// so their steps may be tried on the same channel again.
type AccountFailed struct {
	Messages []MessageRef `json:"messages"`
}

// ConversationChanged says that a conversation about a cart was answered, closed or opened again, so it holds its shopper's
// reminders until another time.
type ConversationChanged struct {
	Cart CartID `json:"cart"`
}

// MessageRef names one of a cart's messages.
type MessageRef struct {
	Cart    CartID `json:"cart"`
	Attempt int    `json:"attempt"`
}

// Extension lets another package define an Event, by embedding it.
type Extension struct{}

func (Extension) event()             {}
func (Installed) event()             {}
func (Authorized) event()            {}
func (Uninstalled) event()           {}
func (PlanChanged) event()           {}
func (CartSeen) event()              {}
func (CartStatusChanged) event()     {}
func (OrderSeen) event()             {}
func (CustomerSeen) event()          {}
func (ConsentChanged) event()        {}
func (ConversationChanged) event()   {}
func (AccountFailed) event()         {}
func (StoreChanged) event()          {}
func (ProductChanged) event()        {}
func (WatchedProductChanged) event() {}
