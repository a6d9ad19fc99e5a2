// Package workflow owns carts: their state machine, their history, and the gate that every message must pass.
// No other package writes a cart.
//
// # One path for every change
//
// Every change is made by a unit, which is one transaction's view of some of a store's carts:
//
//  1. The unit locks the people concerned, then all of their carts, then those carts' messages, and loads the facts
//     about them: orders, consent, the store's switches and its policy.
//  2. An event, a read from the store, a provider's answer or an operator changes those facts in memory.
//  3. The function advance asks the policy's planner what each cart needs, and moves it to that state. It queues or
//     cancels the cart's message, and adds each change to the cart's history.
//  4. The unit writes everything back, with one statement for each table.
//
// Steps 2 and 3 do no I/O, so they are tested as tables.
//
// # People and stops
//
// A person is matched by identifiers: keyed hashes of a customer id, a phone number and an email address. Carts that
// share one are the same person's. A stop is anything that must prevent a reminder, such as a purchase or an opt-out.
// It names the carts or identifiers that it applies to, and holds from the moment that the inbox acknowledges it.
//
// # Unpaid orders
//
// An order that waits for payment is kept as a cart, under an id that says so (shop.Kind). It is read with another call
// and planned by other steps, and everything else is shared. What is particular to it is in unit_unpaid.go.
//
// # The files
//
//	states.go, reasons.go  the state machine, and the reasons that the history gives
//	event_*                what sets a unit off: the inbox's events, timers and operators
//	verify_*               reading a cart from its store, and comparing the store's lists with the record
//	unit_*                 a unit's locks, facts and decisions; begin with unit.go and unit_advance.go
//	gate_*                 the last check before a send; begin with gate.go
//	store_*                the tables that a unit loads and saves
//	shopper_*, prune.go    one shopper's export and erasure, and the deletion of old records
package workflow
