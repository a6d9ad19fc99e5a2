// Package backtest runs a policy through the planner over what is known of a
// store's past. It reads nothing, sends nothing, and takes shoppers to have done
// what they did whatever they would have been sent.
package backtest

import (
	"slices"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// History is a store's past, apart from its policies' decisions.
type History struct {
	Zone                   *time.Location
	Currency               string
	InstalledAt, StartedAt time.Time
	Until                  time.Time

	Carts     []Cart
	People    map[shop.Identifier]*Record // also under a cart's identifier, for the orders that name it
	Connected map[shop.Channel][]Span
	Attested  []Span
	Details   shop.Details // categories and groups are as they are today
}

// Cart is what happened to one cart.
type Cart struct {
	ID      shop.CartID
	People  []shop.Identifier
	Drawn   shop.Identifier // whom the holdout and the variant are drawn for
	HeardAt time.Time

	Activity        []time.Time
	Reads           []Read // oldest first
	StatusChangedAt time.Time
	EarlierOrders   int         // 0 if they were never counted
	Clicks          []time.Time // the last on each of its real reminders
	Failures        []policy.Failure

	EndedAt time.Time // by something that no policy decides; zero if it was not
	Ending  policy.Reason
}

// Read is what the store said of an active cart.
type Read struct {
	From        time.Time // when it is taken to have become true
	Cart        shop.Cart
	Phone       shop.Identifier
	Email       shop.Identifier
	EmailDomain string
	Landline    bool
	Zone        shop.ZoneName
	Country     shop.Country
}

// Record is what is known under one identifier.
type Record struct {
	Orders                   []policy.Order
	Earlier                  []policy.Contact // about carts from before the history
	Granted                  []Grant
	Refused                  []Refusal
	OptedOut, Bounced, Muted []Span
}

// Grant is consent to a channel.
type Grant struct {
	Channel shop.Channel
	From    time.Time
}

// Refusal is a time in which an address had said no to one channel.
type Refusal struct {
	Channel shop.Channel
	Span
}

// Span is a time in which something was true. Until is zero if it still is.
type Span struct{ From, Until time.Time }

func (s Span) covers(t time.Time) bool {
	return !t.Before(s.From) && (s.Until.IsZero() || t.Before(s.Until))
}

func during(spans []Span, t time.Time) bool {
	return slices.ContainsFunc(spans, func(s Span) bool { return s.covers(t) })
}

func edges(lists ...[]Span) (times []time.Time) {
	for _, span := range slices.Concat(lists...) {
		times = append(times, span.From, span.Until)
	}
	return times
}

var noRecord Record

func (h *History) record(id shop.Identifier) *Record {
	if r, ok := h.People[id]; ok {
		return r
	}
	return &noRecord
}

// changes lists, in order, the times at which something changed for the whole store.
func (h *History) changes() []time.Time {
	times := append(edges(h.Attested), h.StartedAt)
	for _, spans := range h.Connected {
		times = append(times, edges(spans)...)
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// LinkedCarts groups the carts, by index, that share identifiers. Unless
// there is a daily cap, one group's outcomes do not depend on another's.
func (h *History) LinkedCarts() (groups [][]int) {
	bearers := map[shop.Identifier][]int{}
	for i, c := range h.Carts {
		for _, id := range c.People {
			bearers[id] = append(bearers[id], i)
		}
	}
	placed := make([]bool, len(h.Carts))
	for first := range h.Carts {
		if placed[first] {
			continue
		}
		linked := []int{first}
		placed[first] = true
		for n := 0; n < len(linked); n++ {
			for _, id := range h.Carts[linked[n]].People {
				for _, i := range bearers[id] {
					if !placed[i] {
						linked, placed[i] = append(linked, i), true
					}
				}
				delete(bearers, id)
			}
		}
		groups = append(groups, linked)
	}
	return groups
}

// readAt returns what the store would have said of a cart at a time. The cart must have been read.
func (c *Cart) readAt(now time.Time) *Read {
	read := &c.Reads[0]
	for i := range c.Reads {
		if !c.Reads[i].From.After(now) {
			read = &c.Reads[i]
		}
	}
	return read
}

// addDetails says what was known of a cart's products and its shopper at a time. A product or a customer that was never
// read is taken to be in no category or group.
func (h *History) addDetails(facts *policy.Facts, read *Read, now time.Time) {
	known := map[shop.ProductID]shop.KnownProduct{}
	for _, id := range read.Cart.Products() {
		product := h.Details.Products[id]
		known[id] = shop.KnownProduct{
			Product: shop.Product{Categories: append([]shop.CategoryID{}, product.Categories...)}, History: product.History, Asked: true,
		}
	}
	facts.Products, facts.Country = policy.ProductFacts(&read.Cart, known, facts.LastActivity, now), read.Country
	facts.Groups = append([]shop.GroupID{}, h.Details.Customers[read.Cart.Person.Customer].Groups...)
}

// addReach says how a cart's shopper could be reached at a time.
func (h *History) addReach(facts *policy.Facts, c *Cart, read *Read, now time.Time) {
	facts.Cart, facts.EmailDomain, facts.ShopperZone = &read.Cart, read.EmailDomain, read.Zone.Location()
	for _, channel := range shop.Channels() {
		address := read.Phone
		if channel == shop.Email {
			address = read.Email
		} else if read.Landline {
			address = ""
		}
		record := h.record(address)
		if slices.Contains(c.People, address) { // a cart does not bear a placeholder
			facts.Addressed = append(facts.Addressed, channel)
		}
		if slices.ContainsFunc(record.Granted, func(g Grant) bool { return g.Channel == channel && !g.From.After(now) }) {
			facts.Consented = append(facts.Consented, channel)
		}
		if slices.ContainsFunc(record.Refused, func(r Refusal) bool { return r.Channel == channel && r.covers(now) }) {
			facts.Refused = append(facts.Refused, channel)
		}
		if during(record.Bounced, now) {
			facts.Bounced = append(facts.Bounced, channel)
		}
		if during(h.Connected[channel], now) {
			facts.Connected = append(facts.Connected, channel)
		}
	}
}
