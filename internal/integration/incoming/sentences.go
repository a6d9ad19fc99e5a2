package incoming

import "github.com/awda/awda/shop"

var (
	saySourceQuiet = shop.NewSentence2[ID, int]("source_quiet", "Source $id has sent no event for $count hours.")
	saySignedEvent = shop.NewSentence1[string]("signed_event", "The signed event $type")
)

// Why a source's event is a dead letter.
var (
	sayNotJSON         = shop.NewSentence("source_not_json", "the body is not JSON")
	sayNotAnObject     = shop.NewSentence("event_not_an_object", "the event is not a JSON object")
	sayNoID            = shop.NewSentence("event_without_id", "the event has no id")
	sayNoName          = shop.NewSentence("event_without_name", "the event has no readable name")
	sayUnreadableEvent = shop.NewSentence2[ID, shop.Explanation]("source_unreadable", "source $id: $cause")
)
