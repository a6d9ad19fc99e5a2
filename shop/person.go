package shop

import (
	"slices"
	"strings"
	"time"
)

// Person is a shopper as one cart or order shows them. Any field may be empty.
// Two persons are the same if they share a customer id, a phone or an email.
type Person struct {
	Customer CustomerID `json:"customer,omitempty"`
	Country  string     `json:"country,omitempty"`
	Name     string     `json:"-"`
	Phone    Address    `json:"-"`
	Email    Address    `json:"-"`
}

// Address returns where the channel reaches the person, or "".
func (p Person) Address(channel Channel) Address {
	if channel == Email {
		return p.Email
	}
	return p.Phone
}

// Identifier stands for a customer id or an address within one store, without
// revealing it.
type Identifier string

// Hasher makes identifiers. The same store and value always give the same one.
type Hasher interface {
	Hash(store StoreID, value string) Identifier
}

// Identifiers returns one identifier for each way to recognise the person.
func (p Person) Identifiers(h Hasher, store StoreID) []Identifier {
	ids := make([]Identifier, 0, 3)
	if p.Customer != "" {
		ids = append(ids, p.Customer.Identifier(h, store))
	}
	for _, address := range []Address{p.Phone, p.Email} {
		if address != "" {
			ids = append(ids, address.Identifier(h, store))
		}
	}
	return ids
}

// Identifier returns the customer's identifier in the store, or "" for a guest.
func (c CustomerID) Identifier(h Hasher, store StoreID) Identifier {
	if c == "" {
		return ""
	}
	return h.Hash(store, "customer:"+string(c))
}

// Identifier returns the address's identifier in the store, or "" for no address.
func (a Address) Identifier(h Hasher, store StoreID) Identifier {
	if a == "" {
		return ""
	}
	return h.Hash(store, "address:"+string(a))
}

// Identifier returns the cart's identifier. A stop can name carts as well as people, so both kinds share one type.
func (c CartID) Identifier() Identifier { return Identifier("cart:" + c) }

// IsCart reports whether the identifier is a cart's, and not a person's.
func (id Identifier) IsCart() bool { return strings.HasPrefix(string(id), "cart:") }

// Everyone is the identifier that a stop of a whole store names.
const Everyone Identifier = "*"

// On returns the identifier of an address on one channel, for a stop that applies to that channel alone.
func (id Identifier) On(channel Channel) Identifier { return id + "@" + Identifier(channel) }

// Consent sums up a store's ledger for one address. Granted never lists a channel that the address has refused.
type Consent struct {
	OptedOut     bool // of every channel
	Bounced      bool // mail to it came back for good
	Granted      []Channel
	Unsubscribed []Channel // refused until a grant that states a later date; an imported grant does not count
	Declined     []Channel // answered with a plain no, which any later grant overrides

	GrantedSince time.Time // the date of the oldest grant in force
}

// Bars reports whether the address has refused this channel in particular.
func (c Consent) Bars(channel Channel) bool {
	return slices.Contains(c.Unsubscribed, channel) || slices.Contains(c.Declined, channel)
}

// Objection is a provider's notice that an address must get no more messages: an opt-out, a complaint or a bounce.
type Objection struct {
	Address   Address
	Channel   Channel
	Bounce    bool // the address is dead; otherwise its owner wants no more
	Complaint bool // its owner reported a reminder as spam
	Source    string
	Evidence  Explanation
	At        time.Time // zero for now
}
