package backtest

import (
	"slices"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// person is one shopper's carts, part of the way through their history.
type person struct {
	Record // under all of their identifiers; Earlier grows with what is sent

	next   time.Time // when they need another look
	events []event   // still to come, in order
	awake  []*cart
	newest *cart

	coupons []issuedCoupon
}

// event is a time at which some fact changes. With a cart, that is its activity.
type event struct {
	at, activity time.Time
	cart         *cart
}

type cart struct {
	*Cart
	*Outcome
	document *policy.Document

	activity time.Time
	heardAt  time.Time // again, if it was stopped and came back
	stopped  bool      // by its last plan
	over     bool      // no activity brings it back
	used     policy.UsedStep
	reminded []shop.ProductID
	failures []policy.Failure
}

func (r *run) newPerson(linked []int) *person {
	p, seen := new(person), map[shop.Identifier]bool{}
	var changes []time.Time
	for _, i := range linked {
		c := r.newCart(i)
		for _, activity := range c.Activity {
			p.events = append(p.events, event{at: later(activity, c.HeardAt), activity: activity, cart: c})
		}
		changes = append(append(changes, c.StatusChangedAt, c.EndedAt), c.Clicks...)
		for _, read := range c.Reads {
			changes = append(append(changes, read.From), r.productChanges(read)...)
		}
		for _, id := range append(slices.Clip(c.People), c.ID.Identifier()) {
			if !seen[id] {
				seen[id] = true
				changes = append(changes, p.addRecord(r.record(id))...)
			}
		}
	}
	start := slices.MinFunc(p.events, byTime).at
	for _, at := range changes {
		if at.After(start) {
			p.events = append(p.events, event{at: at})
		}
	}
	slices.SortFunc(p.events, byTime)
	p.next = start
	return p
}

// productChanges lists the times at which the stock or price of a read cart's products changed, while it was young enough.
func (r *run) productChanges(read Read) (times []time.Time) {
	for _, id := range read.Cart.Products() {
		for _, span := range r.Details.Products[id].History.UpTo(read.From.Add(time.Duration(r.document.MaxCartAge))) {
			times = append(times, span.From)
		}
	}
	return times
}

func byTime(a, b event) int { return a.at.Compare(b.at) }

func (r *run) newCart(i int) *cart {
	c := &cart{Cart: &r.Carts[i], Outcome: &r.outcomes[i], heardAt: r.Carts[i].HeardAt}
	c.Variant, c.Reason = r.document.VariantOf(c.Drawn), Waiting
	c.document = r.document.WithVariant(c.Variant)
	return c
}

// addRecord takes in one identifier's record, and returns the times at which it changes.
func (p *person) addRecord(record *Record) []time.Time {
	changes := edges(record.OptedOut, record.Bounced, record.Muted)
	for _, order := range record.Orders {
		if !slices.Contains(p.Orders, order) {
			p.Orders, changes = append(p.Orders, order), append(changes, order.PlacedAt)
		}
	}
	for _, contact := range record.Earlier {
		if !slices.Contains(p.Earlier, contact) {
			p.Earlier = append(p.Earlier, contact)
		}
	}
	for _, grant := range record.Granted {
		changes = append(changes, grant.From)
	}
	for _, refusal := range record.Refused {
		changes = append(changes, refusal.From, refusal.Until)
	}
	p.OptedOut, p.Muted = append(p.OptedOut, record.OptedOut...), append(p.Muted, record.Muted...)
	return changes
}

// catchUp applies the activity up to a time.
func (p *person) catchUp(now time.Time) {
	for ; len(p.events) > 0 && !p.events[0].at.After(now); p.events = p.events[1:] {
		c := p.events[0].cart
		if c == nil {
			continue
		}
		if c.activity = later(c.activity, p.events[0].activity); c.stopped {
			c.heardAt = now
		}
		if p.newest == nil || c.activity.After(p.newest.activity) || c.activity.Equal(p.newest.activity) && c.ID > p.newest.ID {
			p.newest = c
		}
		if !c.over && !slices.Contains(p.awake, c) {
			p.awake = append(p.awake, c)
		}
	}
}

// facts is what the gate would have known of a cart at a time.
func (r *run) facts(p *person, c *cart, now time.Time) policy.Facts {
	facts := policy.Facts{
		Zone: r.Zone, StartedAt: r.InstalledAt, HeardAt: c.heardAt, LastActivity: c.activity,
		OptedOut: during(p.OptedOut, now), Muted: during(p.Muted, now), Attested: during(r.Attested, now),
		Superseded: p.newest != c, EarlierOrders: &c.EarlierOrders,
		Used: c.used, Reminded: c.reminded, Failures: c.failures, Contacts: p.Earlier,
	}
	if !now.Before(r.StartedAt) {
		facts.StartedAt = r.StartedAt
	}
	if !now.Before(c.StatusChangedAt) {
		facts.StatusChangedAt = c.StatusChangedAt
	}
	if own := c.ID.Order(); own != "" { // its payment is its ending
		facts.Payment, facts.Superseded = &policy.Payment{Order: own, Progress: shop.OrderUnpaid}, false
	}
	for _, order := range p.Orders {
		if !order.PlacedAt.After(now) && order.ID != c.ID.Order() {
			facts.Orders = append(facts.Orders, order)
		}
	}
	for _, click := range c.Clicks {
		if c.used.Position > 0 && click.After(c.used.At) && !click.After(now) {
			facts.ClickedAt = later(facts.ClickedAt, click)
		}
	}
	if len(c.Reads) > 0 {
		read := c.readAt(now)
		r.addReach(&facts, c.Cart, read, now)
		r.addDetails(&facts, read, now)
	}
	return facts
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
