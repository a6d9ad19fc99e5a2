package salla

import (
	"fmt"

	"github.com/awda/awda/shop"
)

// What a sweep, a dead letter or an alert says of a failure at Salla.
var (
	sayStatus       = shop.NewSentence1[int]("salla_status", "HTTP status $http_status")
	saySilent       = shop.NewSentence("salla_silent", "no whole answer came")
	sayBadReply     = shop.NewSentence("salla_bad_reply", "the reply is not what was asked for")
	sayNotJSON      = shop.NewSentence("not_json", "the body is not JSON")
	sayUnreadable   = shop.NewSentence1[string]("unreadable_field", "$field is missing or unreadable")
	sayTokenRefused = shop.NewSentence1[shop.Refusal]("token_refused", "the access token was refused: $refusal")
	sayBadWebhook   = shop.NewSentence("webhook_refused",
		`the event must be on offer, and the URL must be public and contain neither "localhost" nor "test."`)
)

// badReply is an answer that came whole, and cannot be used.
func badReply(format string, args ...any) error {
	return shop.Explained(fmt.Errorf(format, args...), sayBadReply)
}
