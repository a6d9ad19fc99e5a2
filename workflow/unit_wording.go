package workflow

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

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
	return u.approvals().StepsAwaiting(document.Steps, u.languages[c.customer], u.store.Language)
}

// loadLanguages looks the shoppers' languages up if they make a difference: when some step has no approved text in the
// store's language, and might have one in a shopper's. That is seldom, so most units are spared the query.
func (u *unit) loadLanguages(ctx context.Context, tx pgx.Tx) (err error) {
	document := &u.policy.Document
	if len(u.store.Templates) == 0 || !slices.ContainsFunc(document.VariantNames(), func(name string) bool {
		return u.approvals().StepsAwaiting(document.WithVariant(name).Steps, "", u.store.Language) != nil
	}) {
		return nil
	}
	var customers []shop.CustomerID
	for _, c := range u.carts {
		customers = append(customers, c.customer)
	}
	u.languages, err = u.config.Enricher.Languages(ctx, tx, u.store.ID, customers)
	return err
}
