package outbox_test

import (
	"fmt"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// This follows one message in memory. In the workflow, each change is made between Lock and Save.
func ExampleMessage() {
	now := time.Date(2026, time.June, 1, 9, 0, 0, 0, time.UTC)
	key := outbox.Key{Cart: "1", PolicyVersion: 1, Step: 1, Attempt: 1}
	m := outbox.NewMessage(outbox.Plan{Key: key, Channel: shop.SMS}, now, now, "")
	show := func(what string) { fmt.Printf("%s: %s, in doubt: %t\n", what, m.Status, m.InDoubt()) }
	receipt := func(outcome providers.Outcome) outbox.Notice {
		return outbox.Notice{Notice: providers.Notice{Kind: providers.Receipt, Result: providers.Result{Outcome: outcome}}}
	}
	show("planned")

	m.Begin(outbox.Claim{}, now)
	show("permitted")

	m.Cancel("purchased") // too late, since the provider may already have it
	show("cancelled")

	m.ApplyNotice(receipt(providers.Delivered), now)
	m.ApplyNotice(receipt(providers.Accepted), now) // receipts can arrive out of order
	show("after both receipts")
	// Output:
	// planned: pending, in doubt: false
	// permitted: sending, in doubt: true
	// cancelled: sending, in doubt: true
	// after both receipts: delivered, in doubt: false
}
