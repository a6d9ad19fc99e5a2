package guess

import "github.com/awda/awda/shop"

// The details of the alerts.
var (
	sayCustomerIDsDiffer = shop.NewSentence1[int]("customer_ids_differ",
		"For $shoppers shoppers, the storefront gave another customer id than Salla's cart has.")
	sayCartIDsDiffer = shop.NewSentence1[int]("cart_ids_differ",
		"For $shoppers shoppers, the storefront gave another cart id than Salla's cart has.")
	sayBothIDsDiffer = shop.NewSentence1[int]("storefront_ids_differ",
		"For $shoppers shoppers, a yes came as their cart was filled, and had neither of its ids.")
	sayWebhooksRefused = shop.NewSentence1[string]("webhooks_refused", "These events come only without a valid signature: $events.")
	sayPurchasesLag    = shop.NewSentence1[int]("purchases_lag", "Salla showed $carts carts as active minutes after they were bought.")
	sayEventsShifted   = shop.NewSentence1[hours]("event_times_shifted", "The times of events are off by $hours h.")
	sayCartsShifted    = shop.NewSentence1[hours]("cart_times_shifted", "The times of carts are off by $hours h.")
	sayOrdersShifted   = shop.NewSentence1[hours]("order_times_shifted", "The dates of orders are off by $hours h.")
	sayCartIDsReused   = shop.NewSentence1[int]("cart_ids_reused", "$carts bought carts were filled again under the same id.")
)
