package salla

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/shop"
)

// Webhooks verifies and decodes Salla's webhooks for the inbox.
type Webhooks struct {
	secrets [][]byte
	hasher  shop.Hasher
}

var _ inbox.Decoder = (*Webhooks)(nil)

// NewWebhooks accepts deliveries signed with any of the secrets, so that one
// can be rotated. An empty secret verifies nothing.
func NewWebhooks(secrets []string, hasher shop.Hasher) *Webhooks {
	w := &Webhooks{hasher: hasher}
	for _, secret := range secrets {
		if secret != "" {
			w.secrets = append(w.secrets, []byte(secret))
		}
	}
	return w
}

// Verify accepts only Salla's Signature strategy, since its other strategies do not prove that the body is unchanged.
func (w *Webhooks) Verify(header http.Header, body []byte) bool {
	if !strings.EqualFold(header.Get("X-Salla-Security-Strategy"), "Signature") {
		return false
	}
	signature, err := hex.DecodeString(header.Get("X-Salla-Signature"))
	if err != nil {
		return false
	}
	for _, secret := range w.secrets {
		mac := hmac.New(sha256.New, secret)
		mac.Write(body)
		if hmac.Equal(signature, mac.Sum(nil)) {
			return true
		}
	}
	return false
}

// Split returns the one event that a delivery holds.
func (w *Webhooks) Split(body []byte) []inbox.Envelope {
	e, err := readEnvelope(body)
	stored := inbox.Envelope{Store: e.store, Kind: cmp.Or(e.name, "unreadable"), Body: body, Stops: w.stops(e)}
	if err != nil {
		stored.Key = rawKey(body)
	} else {
		stored.Key = e.key()
	}
	return []inbox.Envelope{stored}
}

// Decode reads a delivery as the event that it reports, or nil if Awda has no use for it.
func (*Webhooks) Decode(body []byte) (shop.Event, error) {
	e, err := readEnvelope(body)
	if err != nil {
		return nil, fmt.Errorf("salla webhook: %w", err)
	}
	event, err := e.event()
	if err != nil {
		return nil, fmt.Errorf("salla webhook %s: %w", e.name, err)
	}
	return event, nil
}

// Original implements [inbox.Decoder]. A delivery is stored as it came.
func (*Webhooks) Original(body []byte) []byte { return body }

// stops returns the carts and people whose reminders the event would stop. It uses whatever can be read, so that a stop
// still blocks their reminders if it becomes a dead letter.
func (w *Webhooks) stops(e envelope) []shop.Identifier {
	switch e.kind {
	case uninstalled, planEnded:
		return []shop.Identifier{shop.Everyone}
	case cartPurchased, cartStatusChanged:
		if cart, err := requireID[shop.CartID](e.resource, "id"); err == nil {
			return []shop.Identifier{cart.Identifier()}
		}
	case orderCreated, orderChanged:
		var stops []shop.Identifier
		if order, err := requireID[shop.OrderID](e.resource, "id"); err == nil {
			stops = append(stops, order.CartID().Identifier())
		}
		for _, cart := range namedCarts(e.resource) {
			stops = append(stops, cart.Identifier())
		}
		return append(stops, w.identifiers(e.store, e.resource.Get("customer"))...)
	case customerSeen:
		if readNotifications(e.resource) == shop.Disabled {
			return w.identifiers(e.store, e.resource)
		}
	case ignored, installed, authorized, cartSeen, planBegan:
	}
	return nil
}

func (w *Webhooks) identifiers(store shop.StoreID, customer gjson.Result) []shop.Identifier {
	person, _ := readPerson(customer) // Decode reports the error
	return person.Identifiers(w.hasher, store)
}
