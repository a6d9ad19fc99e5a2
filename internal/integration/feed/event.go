package feed

import (
	"slices"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Type names a kind of event, such as "cart.converted".
type Type string

// Family is what an event is about.
type Family string

// The families.
const (
	Carts           Family = "cart"
	Messages        Family = "message"
	UnpaidOrders    Family = "unpaid_order"
	PaymentMessages Family = "payment_message"
	Consents        Family = "consent"
	Alerts          Family = "alert"
	Conversations   Family = "conversation"
)

// Families lists every family.
func Families() []Family {
	return []Family{Carts, Messages, UnpaidOrders, PaymentMessages, Consents, Alerts, Conversations}
}

// Types lists the family's events.
func (f Family) Types() []Type {
	var changes []string
	switch f {
	case Carts, UnpaidOrders:
		changes = sliceutil.Strings(workflow.States())
	case Messages, PaymentMessages:
		changes = sliceutil.Strings([]outbox.Status{
			outbox.Pending, outbox.Sending, outbox.Sent, outbox.Delivered, outbox.Failed, outbox.Unknown, outbox.Cancelled, outbox.Withheld,
		})
	case Consents:
		changes = sliceutil.Strings(append(consent.Statuses(), consent.Undone))
	case Alerts:
		changes = []string{"raised", "resolved"}
	case Conversations:
		changes = []string{"opened", "message"}
	}
	return sliceutil.Map(changes, func(change string) Type { return Type(string(f) + "." + change) })
}

// Types lists every type of event.
func Types() []Type { return slices.Concat(sliceutil.Map(Families(), Family.Types)...) }

// Family returns the part before the dot.
func (t Type) Family() Family {
	family, _, _ := strings.Cut(string(t), ".")
	return Family(family)
}

// Change returns the part after the dot.
func (t Type) Change() string {
	_, change, _ := strings.Cut(string(t), ".")
	return change
}

// Event is one change in a store.
type Event struct {
	ID        string       `json:"id" doc:"The same in the feed, at every endpoint and on every attempt."`
	Type      Type         `json:"type"`
	Timestamp time.Time    `json:"timestamp" doc:"Of the change. For consent, when the shopper gave or withdrew it."`
	Store     shop.StoreID `json:"store"`
	Data      Data         `json:"data"`
}

// Data is the change that an event reports. Each family has a type of its own.
type Data interface{ data() }

// CartChange is the data of a cart's event.
type CartChange struct {
	Cart shop.CartID `json:"cart"`
	StateChange
	Order shop.OrderID `json:"order,omitempty" doc:"The order that converted it."`
}

// UnpaidOrderChange is the data of an unpaid order's event.
type UnpaidOrderChange struct {
	Order shop.OrderID `json:"order"`
	StateChange
}

// StateChange is what the events of carts and of unpaid orders share.
type StateChange struct {
	Sequence      int             `json:"sequence" doc:"Orders the events of a cart and all its messages. It may skip numbers."`
	State         workflow.State  `json:"state"`
	Previous      workflow.State  `json:"previous,omitempty" doc:"The same state, if only the reason has changed."`
	Reason        string          `json:"reason,omitempty"`
	PolicyVersion int             `json:"policy_version"`
	Customer      shop.CustomerID `json:"customer,omitempty" doc:"Once the cart has been read from the store."`
	Total         shop.Money      `json:"total,omitzero" doc:"At the latest read before the change."`
	Phone         shop.Address    `json:"phone,omitempty" doc:"If the endpoint asks for addresses, and the consent ledger holds this one."`
	Email         shop.Address    `json:"email,omitempty" doc:"If the endpoint asks for addresses, and the consent ledger holds this one."`
}

// MessageChange is the data of a message's event.
type MessageChange struct {
	Cart shop.CartID `json:"cart"`
	StatusChange
}

// PaymentMessageChange is the data of the event of a reminder to pay.
type PaymentMessageChange struct {
	Order shop.OrderID `json:"order"`
	StatusChange
}

// StatusChange is what the events of both kinds of message share.
type StatusChange struct {
	Sequence      int             `json:"sequence" doc:"Orders the events of a cart and all its messages. It may skip numbers."`
	Attempt       int             `json:"attempt" doc:"Counts the cart's messages, from 1."`
	Step          int             `json:"step"`
	Refill        int             `json:"refill,omitempty" doc:"1 after the cart's first refill, and so on. Left out in its first sequence."`
	Channel       shop.Channel    `json:"channel"`
	Status        outbox.Status   `json:"status"`
	Previous      outbox.Status   `json:"previous,omitempty"`
	Reason        string          `json:"reason,omitempty"`
	PolicyVersion int             `json:"policy_version"`
	Customer      shop.CustomerID `json:"customer,omitempty"`
	Address       shop.Address    `json:"address,omitempty" doc:"If the endpoint asks for addresses, and the message has passed the gate."`
}

// ConsentChange is the data of a consent's event.
type ConsentChange struct {
	Subject shop.Identifier `json:"subject" doc:"Stands for the address within the store, without revealing it."`
	Channel shop.Channel    `json:"channel" doc:"Only a revocation covers its address on every other channel too."`
	Status  consent.Status  `json:"status"`
	Address shop.Address    `json:"address,omitempty" doc:"If the endpoint asks for addresses."`
}

// AlertChange is the data of an alert's event.
type AlertChange struct {
	Alert   string     `json:"alert" doc:"Its id."`
	Kind    alert.Kind `json:"kind"`
	Subject string     `json:"subject,omitempty"`
	Detail  string     `json:"detail"`
}

// ConversationChange is the data of a conversation's event. It has no text, which the API gives to those who may see it.
type ConversationChange struct {
	Conversation string       `json:"conversation" doc:"Its id."`
	Entry        int          `json:"entry" doc:"The number of the new entry, or of the one that opened it."`
	Channel      shop.Channel `json:"channel"`
	Cart         shop.CartID  `json:"cart,omitempty" doc:"This and the rest are left out if the conversation has been erased since."`
	Order        shop.OrderID `json:"unpaid_order,omitempty" doc:"In place of cart, after a reminder to pay."`
	From         string       `json:"from,omitempty" enum:"shopper,phone,team"`
	Kind         string       `json:"kind,omitempty" doc:"As in the conversation's thread."`
}

func (ConversationChange) data()   {}
func (CartChange) data()           {}
func (MessageChange) data()        {}
func (UnpaidOrderChange) data()    {}
func (PaymentMessageChange) data() {}
func (ConsentChange) data()        {}
func (AlertChange) data()          {}
