package workflow

import (
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Draft is a permitted message that has yet to be rendered.
type Draft struct {
	// Cart is as just read, less what cannot be bought. Its first item is the one that the message is about.
	Cart     shop.Cart
	Products map[shop.ProductID]shop.Product // those that may be named and shown
	Drop     policy.PriceDrop                // of the first item, if its price fell
	Language shop.Language                   // the shopper's, if it is known

	Attempt int
	Wording policy.Message
	Coupon  shop.Coupon // zero for none
	UTM     policy.UTM
	ReplyTo shop.Address
	Refused providers.Cause // BadPicture or BadShape, if the provider has refused that for this step
}

// NewDraft returns a draft, as yet without its wording, that presents a cart as a step with some condition does.
func NewDraft(facts *policy.Facts, details shop.Details, when policy.Condition) Draft {
	showcase := facts.Showcase(when)
	draft := Draft{
		Cart: showcase.Cart, Drop: showcase.Drop, Products: map[shop.ProductID]shop.Product{},
		Language: details.Customers[showcase.Cart.Person.Customer].Language,
	}
	for _, id := range showcase.Shown {
		draft.Products[id] = details.Products[id].Product
	}
	return draft
}

// draft returns the draft of a message, from a read of its cart and the facts that the cart was last planned on.
func (u *unit) draft(m *outbox.Message, read shop.Cart) Draft {
	c := u.carts[m.Cart]
	facts := *c.lastPlan.Facts
	facts.Cart = &read
	draft := NewDraft(&facts, u.details, u.document(c).Steps[m.Step-1].When)
	draft.Attempt, draft.Wording, draft.UTM = m.Attempt, u.wording(m), u.policy.Document.UTM
	draft.ReplyTo, draft.Refused = u.policy.Document.ReplyTo, c.toLeaveOut(m)
	return draft
}
