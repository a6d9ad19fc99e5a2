package workflow

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// loadDetails looks up what is known of the products and shoppers of the carts that may yet be planned, as last read
// and as the scope has just read them.
func (u *unit) loadDetails(ctx context.Context, tx pgx.Tx, s scope) (err error) {
	reads := slices.Clone(s.reads)
	var reminded []shop.CartID
	for _, c := range u.carts {
		if c.snapshot != nil {
			reads = append(reads, c.snapshot.Cart)
		}
		if len(c.messages) > 0 {
			reminded = append(reminded, c.id)
		}
	}
	needs := u.policy.Document.Needs()
	if needs.Clicks && len(reminded) > 0 {
		if u.clicks, err = u.config.Clicks(ctx, tx, u.store.ID, reminded); err != nil {
			return err
		}
	}
	if len(reads) > 0 {
		subjects := SubjectsOf(reads...)
		subjects.Ancestors = needs.Categories != policy.Unused
		u.details, err = u.config.Catalog.Lookup(ctx, tx, u.store.ID, subjects)
	}
	return err
}

// SubjectsOf lists all the products and customers of some carts.
func SubjectsOf(carts ...shop.Cart) (s shop.Subjects) {
	for _, cart := range carts {
		if s.Products = append(s.Products, cart.Products()...); cart.Person.Customer != "" {
			s.Customers = append(s.Customers, cart.Person.Customer)
		}
	}
	s.Products, s.Customers = sliceutil.SortedSet(s.Products), sliceutil.SortedSet(s.Customers)
	return s
}

// addDetails adds to the facts what is known of a cart's products and its shopper.
func (u *unit) addDetails(facts *policy.Facts, c *cart, read *Snapshot) {
	facts.Products = policy.ProductFacts(&read.Cart, u.details.Products, c.lastActivity, u.now)
	facts.Country, facts.CountryUnread = read.Country, read.Phone != "" && read.Country == ""
	if c.earlierOrders.Valid {
		facts.EarlierOrders = new(c.earlierOrders.V)
	}
	// A shopper's groups are recorded with a decision only if the policy goes by them.
	if customer := u.details.Customers[read.Cart.Person.Customer]; u.policy.Document.Needs().Groups != policy.Unused {
		facts.Groups, facts.GroupsAsked = customer.Groups, customer.Asked
	}
	if last := c.lastMessage((*outbox.Message).UsesStep); last != nil {
		facts.ClickedAt = u.clicks[shop.MessageRef{Cart: c.id, Attempt: last.Attempt}]
	}
}

// wantDetails has the details of some carts read in the background, so that they are there when a message is due.
func (u *unit) wantDetails(ctx context.Context, tx pgx.Tx, carts ...shop.Cart) error {
	if len(carts) == 0 {
		return nil
	}
	needs := u.policy.Document.Needs()
	wanted := shop.Subjects{Customers: SubjectsOf(carts...).Customers, Ancestors: needs.Categories != policy.Unused}
	for _, cart := range carts {
		wanted.Products = append(wanted.Products, needs.Subjects(cart).Products...)
	}
	return u.config.Catalog.Want(ctx, tx, u.store.ID, wanted)
}

// worthDetails reports whether to read a cart's details ahead. They are of use if they could arrive before one of its
// messages goes, or could show that a muted customer takes notifications again.
func (u *unit) worthDetails(c *cart, plan *cartPlan) bool {
	m := c.pending()
	return plan.Facts.Muted || m != nil && (m.DueAt.After(u.now) || !m.FinalStep)
}

// noteWatch records which products a cart waits on, once the unit has finished with it.
func (u *unit) noteWatch(c *cart) {
	if c.lastPlan == nil {
		return
	}
	c.watched = ""
	if c.lastPlan.Watch && (c.state.open() || c.state == Suppressed && mendable(c.reason)) {
		c.watched = db.Words(u.policy.Document.Needs().Subjects(c.snapshot.Cart).Products)
	}
}

// saveWatches has the catalog watch the products that some changed carts have begun to wait on, or now wait on for longer.
func (u *unit) saveWatches(ctx context.Context, tx pgx.Tx, changed []*cart) error {
	var (
		products []shop.ProductID
		until    time.Time
	)
	for _, c := range changed {
		same := c.watched == c.stored.watched && c.lastActivity.Equal(c.stored.lastActivity) && c.version == c.stored.version
		if c.watched != "" && c.lastPlan != nil && !same {
			products = append(products, u.policy.Document.Needs().Subjects(c.snapshot.Cart).Products...)
			until = later(until, c.lastPlan.ExpiresAt)
		}
	}
	if len(products) == 0 {
		return nil
	}
	return u.config.Catalog.Watch(ctx, tx, u.store.ID, products, until)
}
