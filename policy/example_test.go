package policy_test

import (
	"fmt"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Under the default policy, a cart that is left in the evening is reminded the next morning, unless it is bought first.
func ExampleDocument_Plan() {
	zone := time.FixedZone("Riyadh", 3*60*60)
	left := time.Date(2026, time.June, 1, 19, 30, 0, 0, zone)
	sms := []shop.Channel{shop.SMS}
	facts := policy.Facts{
		Zone: zone, HeardAt: left, LastActivity: left,
		Addressed: sms, Consented: sms, Connected: sms,
		Cart: &shop.Cart{
			ID: "1", CreatedAt: left, CheckoutURL: "https://shop.example/cart",
			Items: []shop.Item{{Product: "dates", Quantity: 2}},
		},
	}
	document := policy.Default()

	decision := document.Plan(facts, left)
	next := decision.Next
	fmt.Println(decision.Verdict, "step", next.Step, "by", next.Channel, "at", next.At.Format("Jan 2 15:04"), "after", next.DelayedBy)

	facts.Orders = []policy.Order{{ID: "7", PlacedAt: left.Add(2 * time.Hour)}}
	decision = document.Plan(facts, next.At)
	fmt.Println(decision.Verdict, decision.Reason, decision.Order)
	// Output:
	// send step 1 by sms at Jun 2 09:00 after quiet_hours
	// convert ordered 7
}
