// Package inbox stores each incoming event before it acknowledges it, and then has it applied exactly once.
//
// # Receiving
//
// [Inbox.Handler] serves a webhook URL. The route's [Parser] checks the signature and splits the request into one
// [Envelope] for each event. The inbox encrypts the envelopes and commits them, and only then answers 200. If it cannot
// commit, it answers 503 so that the sender tries again. An event whose key is already stored is a repeat, and is
// dropped. Awda's own events, such as a change of policy, enter through [Inbox.Put].
//
// # Applying
//
// In the background, a [Decoder] turns each stored body into a [shop.Event], and the [Consumer] applies a batch of one
// store's events. It does so in the transaction that takes them off the queue, so a crash can neither lose an event nor
// apply it twice. An event that cannot be decoded, or that keeps failing, becomes a [DeadLetter] and waits for an operator.
//
// # Stops
//
// A purchase must prevent a reminder from the moment that it is acknowledged, even if the queue is far behind. So each
// envelope lists the carts and people that its event would stop, and the workflow's gate sends nothing to them while the
// event is queued or is a dead letter.
//
// The inbox also indexes whom each applied event is about, so that a shopper's events can be exported or erased.
package inbox
