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
	Categories bool
	Groups     bool
	Clicks     bool
	Orders     int // how many of a person's earlier orders are worth counting
}

// Needs returns what the document's exclusions, its steps and its variants' steps go by.
func (d *Document) Needs() Needs {
	needs := Needs{Categories: len(d.Exclude.Categories) > 0, Groups: len(d.Exclude.Groups) > 0}
	add := func(steps []Step) {
		for i := range steps {
			when, coupon := &steps[i].When, &steps[i].Coupon
			for _, named := range []Selection{when.Selection, coupon.Include, coupon.Exclude} {
				needs.Categories, needs.Groups = needs.Categories || len(named.Categories) > 0, needs.Groups || len(named.Groups) > 0
			}
			needs.Clicks, needs.Orders = needs.Clicks || when.LastReminder != "", max(needs.Orders, when.ordersToCount())
		}
	}
	add(d.Steps)
	for _, variant := range d.Variants {
		add(variant.Steps)
	}
	return needs
}

// Details reports whether the policy goes by anything that only a product's or a customer's details say.
func (n Needs) Details() bool { return n.Categories || n.Groups }

// Subjects returns what must be read of a cart before a send. Any one product may be of a category that matters.
func (n Needs) Subjects(cart shop.Cart) shop.Subjects {
	subjects := shop.Subjects{Products: cart.Products(), Ancestors: n.Categories}
	if !n.Categories {
		subjects.Products = subjects.Products[:min(len(subjects.Products), productsRead)]
	}
	subjects.Products = sliceutil.SortedSet(subjects.Products)
	if n.Groups && cart.Person.Customer != "" {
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
