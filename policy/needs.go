package policy

import (
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// productsRead is how many of a cart's products are read for their stock. A message names one and shows a few.
const productsRead = 10

// Needs lists the facts that a policy goes by and that cost a read or a query of their own.
type Needs struct {
	Categories Need
	Groups     Need
	Clicks     bool
	Orders     int // how many of a person's earlier orders are worth counting
}

// Need says how much depends on a fact.
type Need int

// The needs, from the least.
const (
	Unused   Need = iota
	Wanted        // only a coupon's scope goes by it, and the coupon is offered without it
	Required      // a reminder waits until it is known
)

// Needs returns what the document's exclusions and all its steps go by.
func (d *Document) Needs() (needs Needs) {
	needs.add(&d.Exclude.Selection, Required)
	d.anyStep(func(step *Step) bool {
		needs.add(&step.When.Selection, Required)
		needs.add(&step.Coupon.Include, Wanted)
		needs.add(&step.Coupon.Exclude, Wanted)
		needs.Clicks, needs.Orders = needs.Clicks || step.When.LastReminder != "", max(needs.Orders, step.When.ordersToCount())
		return false
	})
	return needs
}

func (n *Needs) add(named *Selection, need Need) {
	if len(named.Categories) > 0 {
		n.Categories = max(n.Categories, need)
	}
	if len(named.Groups) > 0 {
		n.Groups = max(n.Groups, need)
	}
}

// Purpose returns the priority with which the gate has a fact read.
func (n Need) Purpose() shop.Purpose {
	if n == Required {
		return shop.ForGate
	}
	return shop.ForVerification
}

// Details reports whether the policy goes by anything that only a product's or a customer's details say.
func (n Needs) Details() bool { return n.Categories != Unused || n.Groups != Unused }

// Subjects returns what must be read of a cart before a send. Any one product may be of a category that matters.
func (n Needs) Subjects(cart shop.Cart) shop.Subjects {
	subjects := shop.Subjects{Products: cart.Products(), Ancestors: n.Categories != Unused}
	if !subjects.Ancestors {
		subjects.Products = subjects.Products[:min(len(subjects.Products), productsRead)]
	}
	subjects.Products = sliceutil.SortedSet(subjects.Products)
	if n.Groups != Unused && cart.Person.Customer != "" {
		subjects.Customers = []shop.CustomerID{cart.Person.Customer}
	}
	return subjects
}

// unsure reports whether a fact that is not known could show that the cart should not get a step.
func (p *planner) unsure(step int) bool {
	earlierUnread := slices.ContainsFunc(p.Steps[:step], func(earlier Step) bool {
		return earlier.After == p.Steps[step].After && p.holds(earlier.When) == unread
	})
	return earlierUnread || p.holds(p.Steps[step].When) != yes || p.excluded() != no
}

// waitsOnProducts reports whether a change in a product's stock or price could bring the cart one of the steps from one on.
func (p *planner) waitsOnProducts(first int) bool {
	return slices.ContainsFunc(p.Steps[first:], func(step Step) bool {
		when := step.When
		return p.mayHold(when) && (when.BackInStock || when.PriceDropped || p.holdsOfProducts(when, when.admits) == no)
	})
}
