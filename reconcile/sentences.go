package reconcile

import "github.com/awda/awda/shop"

// The details of the reconciler's alerts, and the errors of its sweeps.
var (
	sayWebhooksSilent = shop.NewSentence1[int]("webhooks_silent", "$sweeps sweeps have found new carts since the last cart webhook")
	sayNoWebhookScope = shop.NewSentence("no_webhook_scope",
		"without webhooks.read_write, Awda relies on the events chosen in the Partners portal")
	sayDrift         = shop.NewSentence2[string, SubscriptionState]("subscription_drift", "$event: $standing")
	sayOrdersTooSlow = shop.NewSentence1[int]("orders_too_slow",
		"list recent orders: the pages of one day could not be read within $minutes minutes")
)
