// Package outbox queues the messages that are to be sent, and hands each to its provider at most once.
//
// A [Message] is one attempt at one step of one cart. The workflow creates and changes messages in its own transactions,
// between [Outbox.Lock] and [Outbox.Save], so a cart and its messages always commit together. Only one message at a time
// can own a step, and a step is freed only when it is certain that nothing went out, or an operator says so.
//
// # Sending
//
// The outbox's background work takes each due message through four stages:
//
//  1. It claims the message. A [Claim] is a lease, so another process takes over if this one dies.
//  2. It asks the [Gate] for a [Permit]. The gate checks that the cart is still unpaid, and commits the message as
//     [Sending] before any call is made.
//  3. It calls the provider. If the permit is no longer fresh, it first has the gate look for stops again.
//  4. It gives the provider's [Answer] to the gate, which records it.
//
// Each channel of each store is a [Lane] with its own pace and limits, so a slow provider delays nobody else.
//
// # Unknown outcomes
//
// If a call times out or the process dies, the message may or may not have gone out. It becomes [Unknown], and is never
// simply tried again, because a reminder sent twice is worse than one not sent. It is settled by the provider's receipt
// (a [Notice]), by a lookup, by a replay to a provider that recognises repeats, or else by an operator.
//
// # Chat messages
//
// A [ChatMessage] is a merchant's answer to a shopper. [Chats] keeps those in a table of their own, and takes them through
// the same four stages under a gate of their own. They share each account's pace with its reminders.
package outbox
