package salla

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// Sighting is an event together with what Decode corrects or leaves out, for checking the guesses behind that reading.
type Sighting struct {
	Event shop.Event // nil for an event about the app, which may hold tokens
	Stamp time.Time  // the envelope's; zero if it is unreadable

	CartAge   *time.Duration // nil unless a cart states it
	NewOrder  bool           // the event announces that the order was placed
	OrderDate time.Time      // as it is stated

	resource gjson.Result
}

// TradeEvents lists the names of the events that tell of a cart or a new order.
func TradeEvents() []string {
	return eventsOf(cartSeen, cartPurchased, cartStatusChanged, orderCreated)
}

// AppEvents lists the names of the events that tell of the app's installation. Their times have no zone.
func AppEvents() []string { return eventsOf(installed, authorized, uninstalled) }

func eventsOf(wanted ...kind) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(kinds)), func(name string) bool { return !slices.Contains(wanted, kinds[name]) })
}

// ReadSighting reads a stored delivery. It reports false for one that cannot be read.
func ReadSighting(body []byte) (Sighting, bool) {
	e, err := readEnvelope(body)
	if err != nil {
		return Sighting{}, false
	}
	s := Sighting{Stamp: e.at}
	switch e.kind {
	case cartSeen:
		if minutes, err := strconv.ParseUint(scalar(e.resource.Get("age_in_minutes")), 10, 24); err == nil {
			s.CartAge = new(time.Duration(minutes) * time.Minute)
		}
	case orderCreated:
		s.NewOrder, s.OrderDate, s.resource = true, readTime(e.resource.Get("date")), e.resource
	case cartPurchased, cartStatusChanged:
	default:
		return s, true
	}
	s.Event, err = e.event()
	return s, err == nil
}

// fieldName matches the names in Salla's own schemas. Any other key may be somebody's words, and is never reported.
var fieldName = regexp.MustCompile(`^[a-z_]{1,40}$`)

// FieldsHolding returns the fields of a new order, and of the objects directly in it, whose value is a cart's id.
func (s Sighting) FieldsHolding(cart shop.CartID) (paths []string) {
	for name, value := range s.resource.ForEach {
		if !fieldName.MatchString(name.Str) {
			continue
		}
		if scalar(value) == string(cart) {
			paths = append(paths, name.Str)
		}
		for innerName, inner := range value.ForEach {
			if fieldName.MatchString(innerName.Str) && scalar(inner) == string(cart) {
				paths = append(paths, name.Str+"."+innerName.Str)
			}
		}
	}
	return paths
}
