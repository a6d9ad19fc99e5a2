package policy

import (
	"slices"
	"time"

	"github.com/awda/awda/shop"
)

// refilled reports whether a cart begins a new sequence: the last one has no step left that could reach the shopper,
// and she has since added a product that none of the cart's reminders was about.
func (p *planner) refilled() bool {
	// A store's own times have no fractions of a second.
	if p.Cart == nil || len(p.Reminded) == 0 || p.LastActivity.Before(p.Used.At.Truncate(time.Second)) {
		return false
	}
	if !slices.ContainsFunc(p.Cart.Products(), func(product shop.ProductID) bool { return !slices.Contains(p.Reminded, product) }) {
		return false
	}
	for i := p.nextApplying(p.firstRemainingStep()); i < len(p.Steps); i = p.nextApplying(i + 1) {
		if p.reachable(i) {
			return false
		}
	}
	return true
}
