package shop

import (
	"errors"
	"time"
)

// Ids are text: a platform's numbers can have more digits than a float holds.
type (
	// StoreID names a store, such as "salla-1000000001".
	StoreID string
	// CartID names a cart within its store.
	CartID string
	// OrderID names an order within its store.
	OrderID string
	// CustomerID names a customer within its store.
	CustomerID string
	// ProductID names a product within its store.
	ProductID string
	// CategoryID names a category of products within its store.
	CategoryID string
	// GroupID names a group of customers within its store.
	GroupID string
)

// Channel is a way to reach a shopper.
type Channel string

// The channels.
const (
	WhatsApp Channel = "whatsapp"
	SMS      Channel = "sms"
	Email    Channel = "email"
)

// Channels lists every channel.
func Channels() []Channel { return []Channel{WhatsApp, SMS, Email} }

// Language is a language that messages are written in.
type Language string

// The languages.
const (
	Arabic  Language = "ar"
	English Language = "en"
)

// ErrNotFound reports that a store, cart or other record does not exist.
var ErrNotFound = errors.New("not found")

// ErrUnsearchable reports that a store cannot search its orders by anything that is known of a person.
var ErrUnsearchable = errors.New("the store cannot search for this person's orders")

// Quota is how many calls a store's platform allows at one moment.
type Quota struct {
	Limit        int       // calls a minute
	Assumed      bool      // the store has yet to state its limit
	Balance      int       // calls left, including those kept for the merchant's other apps
	BlockedUntil time.Time // when a block by the store or an outage ends; zero if there is none
}

// ThrottledError reports that a store takes no calls for a while.
type ThrottledError struct {
	Wait   time.Duration
	Called bool // the store said so itself; otherwise no call was made
}

func (e *ThrottledError) Error() string { return "the store takes no calls for " + e.Wait.String() }

// CutShort returns the error of work that has made some of its calls and must begin again with the first. If the store's
// quota ran out, the wait is lengthened. After the usual wait the quota has one call, so the work would spend it, be refused
// its next, and in this way use up the quota for ever.
func CutShort(err error) error {
	const halfRefilled = 30 * time.Second
	if throttled, ok := errors.AsType[*ThrottledError](err); ok {
		return &ThrottledError{Wait: max(throttled.Wait, halfRefilled), Called: throttled.Called}
	}
	return err
}
