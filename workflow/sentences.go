package workflow

import "github.com/awda/awda/shop"

// The details of the workflow's alerts.
var (
	sayCartFlood = shop.NewSentence("cart_flood",
		"Many look-alike carts came at once, and wait for review. Stop them, or resume those that are real.")
	sayCouponsFailing = shop.NewSentence1[shop.Explanation]("coupons_failing", "Reminders go out without their coupons ($cause).")
)

// The evidence of an opt-out or a bounce.
var (
	sayReminderRefused  = shop.NewSentence1[string]("reminder_refused", "A reminder was refused: $code.")
	sayProviderReported = shop.NewSentence1[string]("provider_reported", "The provider reported: $code.")
	sayReplied          = shop.NewSentence1[shop.Explanation]("replied", "Replied: $words")
)
