package outgoing

import "github.com/awda/awda/shop"

// The details of the alert about an endpoint that was switched off.
var (
	sayGone          = shop.NewSentence1[EndpointID]("endpoint_gone", "Webhook endpoint $id was switched off: it answered 410 Gone.")
	sayTooManyFailed = shop.NewSentence2[EndpointID, int]("endpoint_failing",
		"Webhook endpoint $id was switched off: $attempts attempts in a row failed.")
	sayOftenExhausted = shop.NewSentence2[EndpointID, int]("endpoint_exhausted",
		"Webhook endpoint $id was switched off: $deliveries deliveries ran out of attempts within 7 days.")
)
