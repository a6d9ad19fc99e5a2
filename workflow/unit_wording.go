package workflow

import (
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func (u *unit) approvals() policy.Approvals {
	return policy.Approvals{Approved: u.store.Templates, Earlier: u.policy.Earlier}
}

// wording returns the text for a message: the policy's or, for WhatsApp, as much of it as Meta has approved. The message
// must have been planned under the current policy.
func (u *unit) wording(m *outbox.Message) policy.Message {
	step := u.document(u.carts[m.Cart]).Steps[m.Step-1]
	if m.Channel == shop.WhatsApp {
		return u.approvals().Wording(step)
	}
	return step.MessageOn(m.Channel)
}

// unapproved returns the steps that have no approved WhatsApp text for a cart's shopper.
func (u *unit) unapproved(c *cart, document *policy.Document) []int {
	if _, connected := u.store.Accounts[shop.WhatsApp]; !connected {
		return nil
	}
	return u.approvals().StepsAwaiting(document.Steps, u.details.Customers[c.customer].Language, u.store.Language)
}
