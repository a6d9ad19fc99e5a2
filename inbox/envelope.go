package inbox

import (
	"net/http"

	"github.com/awda/awda/shop"
)

// Parser checks and reads the requests of whoever posts to a Route.
type Parser interface {
	// Verify reports whether the sender signed exactly these bytes.
	Verify(header http.Header, body []byte) bool

	// Split finds the events in a verified request. It cannot fail. Whatever it cannot read must go into an envelope too,
	// so that it becomes a dead letter and is not lost.
	Split(body []byte) []Envelope
}

// Decoder reads the stored events of one kind of sender, such as Salla.
type Decoder interface {
	// Decode reads an envelope's body. It returns no event and no error for a
	// kind that Awda has no use for. Its errors quote no name, address or token.
	Decode(body []byte) (shop.Event, error)

	// Original returns the sender's own text from an envelope's body, without anything that Split added.
	Original(body []byte) []byte
}

// identified is an event that names people or messages by something other than an address, such as a provider's id.
type identified interface {
	Names(hasher shop.Hasher, store shop.StoreID) []shop.Identifier
}

// Envelope is an event as it is stored.
type Envelope struct {
	Store shop.StoreID // empty if unreadable
	Kind  string       // the sender's name for it: short, printable text
	Key   [32]byte     // equal for repeats of one event, and for no two real events
	Body  []byte

	// Stops names the carts and people whose reminders the event would stop, or shop.Everyone. They get no reminder until
	// the event has been applied. No identifier may contain a space.
	Stops []shop.Identifier
}
