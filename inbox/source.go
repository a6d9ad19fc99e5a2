package inbox

import (
	"net/http"

	"github.com/awda/awda/shop"
)

// Parser is whoever posts to an Endpoint.
type Parser interface {
	// Verify reports whether the sender signed exactly these bytes.
	Verify(header http.Header, body []byte) bool

	// Split finds the events in a verified request. It cannot fail: what it
	// cannot read goes into an envelope all the same, to become a dead letter.
	Split(body []byte) []Envelope
}

// Decoder is a kind of sender, whose stored events can be read.
type Decoder interface {
	// Decode reads an envelope's body. It returns no event and no error for a
	// kind that Awda has no use for. Its errors quote no name, address or token.
	Decode(body []byte) (shop.Event, error)

	// Original returns what an envelope's body holds of the sender's own text.
	Original(body []byte) []byte
}

// identified is an event that can be about someone without giving an address.
type identified interface {
	Names(hasher shop.Hasher, store shop.StoreID) []shop.Identifier
}

// Envelope is an event as it is stored.
type Envelope struct {
	Store shop.StoreID // empty if unreadable
	Kind  string       // the sender's name for it: short, printable text
	Key   [32]byte     // equal for repeats of one event, and for no two real events
	Body  []byte

	// Stops names the carts and people whose reminders the event would stop, or
	// shop.Everyone. They get none until it has been applied. No name may hold a
	// space.
	Stops []shop.Identifier
}
