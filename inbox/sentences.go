package inbox

import "github.com/awda/awda/shop"

var sayBlocking = shop.NewSentence("dead_letter_blocking", "An event that could not be applied holds reminders back.")

// Why an event is a dead letter, where its decoder or its consumer does not say.
var (
	errErased     = shop.NewSentence("event_erased", "it could not be read, and a shopper's erasure has since cleared its body").AsError()
	sayUnopenable = shop.NewSentence("event_unopenable", "none of the secret keys opens it")
	sayTooSlow    = shop.NewSentence("event_too_slow", "applying it took too long")
)
