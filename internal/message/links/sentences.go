package links

import "github.com/awda/awda/shop"

// sayUnsubscribed is the evidence of an opt-out by link.
var sayUnsubscribed = shop.NewSentence("unsubscribed_by_link", "Confirmed through the unsubscribe link of a reminder.")
