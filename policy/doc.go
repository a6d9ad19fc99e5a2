// Package policy holds a store's rules for reminders, and decides what they mean for a cart.
//
// A [Document] states the rules: the steps of the sequence, the text of each message, quiet hours, caps and exclusions.
// [Parse] reads one strictly and names every bad field, and [Default] is the one that a new store starts with.
// [Versions] stores each published document under a number and never changes it, so every past decision can be traced
// to the rules that it was made under.
//
// [Document.Plan] is the planner. It takes the [Facts] about one cart and the time, and returns a [Decision]: send this
// step on this channel at this time, or stop for this [Reason]. It reads no clock and no database. The workflow gathers
// the facts and acts on the decision, and a backtest runs the same planner over past carts.
//
// [Assign] and [Document.VariantOf] divide people into the groups of a holdout or an A/B test. They use a hash and not a
// random number, so a person stays in the same group. [Document.EndsTest] says which changes a running test does not
// survive.
//
// docs/reference/policy.md describes every field of the document.
package policy
