package shop

import "slices"

// ErasedShopper names the shopper whom an erasure is deleting. The workflow works
// it out under the shopper's locks, and every other owner of their data is given it.
type ErasedShopper struct {
	Customer   CustomerID // empty for a guest, or if only its identifier was kept
	IsCustomer bool
	People     []Identifier // the addresses and the customer id that nobody else has
	Carts      []CartID
	Reminded   []CartID     // the carts that have used a step, which must stay stopped for good
	EventNames []Identifier // all that a stored event about the shopper may be found by
	Actor      string       // who asked for the erasure
}

// Erasures says which of some identifiers belong to erased shoppers.
type Erasures map[Identifier]Erasure

// Erasure is what is remembered of an erased identifier.
type Erasure struct {
	OfCustomer bool // the shopper's customer id was erased with it
}

// Has reports whether the identifier was erased.
func (e Erasures) Has(id Identifier) bool {
	_, erased := e[id]
	return erased
}

// Covers reports whether someone with these identifiers is an erased shopper. The customer identifier is empty for a
// guest. A different customer who merely shares an erased customer's address is not covered.
func (e Erasures) Covers(customer Identifier, others []Identifier) bool {
	return e.Has(customer) || slices.ContainsFunc(others, func(id Identifier) bool {
		return e.Has(id) && (customer == "" || !e[id].OfCustomer)
	})
}
