package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/awda/awda/shop"
)

// SampleCart is a made-up cart. Its shopper has had no earlier message, and never buys.
type SampleCart struct {
	LeftAt time.Time
	Total  shop.Money
	Traits
	Zone        *time.Location // the store's
	ShopperZone *time.Location // may be nil
	Reachable   []shop.Channel // the shopper has an address and consent for these
	Connected   []shop.Channel
	Currency    string // the store's

	Kind      shop.Kind // an abandoned cart if empty; LeftAt is when an unpaid order is placed
	TimeToPay Duration  // of an unpaid order; UsualTimeToPay if zero
}

// UsualTimeToPay is how long a made-up order can be paid for.
const UsualTimeToPay = Duration(48 * time.Hour)

// Traits are what conditions and exclusions ask of a made-up cart, besides its total.
type Traits struct {
	Selection // the cart holds these products, they are in these categories, and its shopper is in these groups

	Orders       int          `json:"orders,omitempty" minimum:"0" doc:"How many the shopper has placed before."`
	Country      shop.Country `json:"country,omitempty" doc:"Of the shopper's phone number; SA if omitted."`
	Clicks       bool         `json:"clicks,omitempty" doc:"The shopper follows each reminder's link at once."`
	SoldOut      bool         `json:"sold_out,omitempty" doc:"Nothing in the cart can be bought."`
	BackInStock  bool         `json:"back_in_stock,omitempty" doc:"Its products have sold out and come back."`
	PriceDropped bool         `json:"price_dropped,omitempty" doc:"Its products have become cheaper."`
}

// Journey is all that a policy does with one cart.
type Journey struct {
	Messages  []JourneyMessage `json:"messages" nullable:"false"`
	Dropped   []PassedStep     `json:"dropped" nullable:"false" doc:"The other steps, each with the reason that the cart does not get it."`
	ExpiresAt time.Time        `json:"expires_at" doc:"When the cart is too old, or the order's time to pay ends."`
}

// JourneyMessage is one reminder of a journey.
type JourneyMessage struct {
	Step    int          `json:"step" doc:"From 1."`
	Channel shop.Channel `json:"channel"`
	DueAt   time.Time    `json:"due_at" doc:"When the cart was left, plus the step's delay."`
	Delays  []Delay      `json:"delays" nullable:"false" doc:"The rules that moved it from due_at, in turn."`
	At      time.Time    `json:"at"`

	Coupon   bool     `json:"coupon" doc:"It carries the step's coupon."`
	NoCoupon NoCoupon `json:"no_coupon,omitempty" enum:"no_wording,not_covered,coupon_period" doc:"Why not, although the step has one."`
}

// Journey runs the planner for a made-up cart from its first step to its last, as the engine would if Awda heard of the
// cart at once and every message went out on time. The result does not depend on today's date, go-live or backfill.
func (d *Document) Journey(cart SampleCart) Journey {
	p := d.For(cart.Kind).planner(cart.facts(), cart.LeftAt)
	journey := Journey{Messages: []JourneyMessage{}, Dropped: []PassedStep{}, ExpiresAt: p.endsAt()}
	var coupons issuedCoupons
	for {
		decision := p.Plan(p.Facts, p.now)
		if decision.Verdict != Send {
			journey.Dropped = append(journey.Dropped, p.neverSent(decision)...)
			return journey
		}
		next := decision.Next
		message := JourneyMessage{Step: next.Step, Channel: next.Channel, DueAt: next.After.after(cart.LeftAt), At: next.At}
		message.Delays = p.delays(message)
		message.Coupon, message.NoCoupon = coupons.offer(&p, next, cart.Currency)
		journey.Messages, journey.Dropped = append(journey.Messages, message), append(journey.Dropped, decision.Passed...)

		p.now, p.Used = next.At, next.Used()
		p.Contacts = append(p.Contacts, Contact{Cart: p.Cart.ID, At: next.At})
		if cart.Clicks {
			p.ClickedAt = next.At
		}
	}
}

func (c SampleCart) facts() Facts {
	f := Facts{
		Zone: c.Zone, ShopperZone: c.ShopperZone, StartedAt: c.LeftAt, HeardAt: c.LeftAt, LastActivity: c.LeftAt,
		Cart:      &shop.Cart{ID: "sample", Person: shop.Person{Customer: madeUpID}, Total: c.Total, CheckoutURL: "sample", CreatedAt: c.LeftAt},
		Addressed: c.Reachable, Consented: c.Reachable, Connected: c.Connected,
		EarlierOrders: &c.Orders, Country: cmp.Or(c.Country, shop.HomeCountry), Groups: append([]shop.GroupID{}, c.Groups...),
	}
	if c.Kind == shop.UnpaidOrder {
		f.Payment = &Payment{Progress: shop.OrderUnpaid}
		f.Cart.Bill = shop.Bill{Unpaid: true, Deadline: cmp.Or(c.TimeToPay, UsualTimeToPay).after(c.LeftAt)}
		return f
	}
	product := Product{Stock: shop.InStock, Categories: append([]shop.CategoryID{}, c.Categories...), Back: c.BackInStock}
	if c.SoldOut {
		product.Stock = shop.SoldOut
	}
	if c.PriceDropped {
		product.Drop.From = c.Total
	}
	if len(c.Products) == 0 {
		c.Products = []shop.ProductID{madeUpID}
	}
	for _, product.ID = range c.Products {
		f.Cart.Items, f.Products = append(f.Cart.Items, shop.Item{Product: product.ID, Quantity: 1}), append(f.Products, product)
	}
	return f
}

// madeUpID is an id that no policy can name, since it has a space.
const madeUpID = "made up"

// neverSent gives the reason for each step that is left when a journey ends.
func (p *planner) neverSent(last Decision) []PassedStep {
	steps := *p
	steps.Used.Final = p.Used.Position > 0 && p.afterAlternatives(p.Used.Position-1) == len(p.Steps) // so that any later one is explained
	dropped := steps.passedOver(len(p.Steps))
	for i, step := range dropped {
		if step.Reason == Overtaken || last.Reason == SoldOut { // nothing is wrong with the step itself, so the whole cart was stopped
			dropped[i].Reason = last.Reason
		}
	}
	p.blameDeadline(&Decision{Passed: dropped})
	return dropped
}

// delays lists the rules that moved a message from its due time.
func (p *planner) delays(m JourneyMessage) []Delay {
	limits := p.limits(p.due(m.Step-1), m.Channel)
	candidates := append([]Delay{
		{Settle, p.Settle.after(p.HeardAt)},
		{Settle, p.afterClick(m.Step - 1)},
		{MinCartAge, p.MinCartAge.after(p.Cart.CreatedAt)},
		// A step may fall due while the one before it is still held. It then waits for that one, and for the gap after it.
		{MinGap, p.messagesAllow(1, p.MinGap)},
	}, limits[2:]...)
	delays, at := []Delay{}, m.DueAt
	for _, delay := range candidates {
		if delay.Until.After(at) {
			delays, at = append(delays, delay), delay.Until
		}
	}
	return delays
}

// issuedCoupons are the coupons of one journey so far.
type issuedCoupons struct {
	all    []shop.Coupon
	lastAt time.Time
}

// offer says whether a reminder carries its step's coupon, by the gate's own rules.
func (c *issuedCoupons) offer(p *planner, r Reminder, currency string) (carried bool, why NoCoupon) {
	step := p.Steps[r.Step-1]
	offer := step.Offer(currency)
	_, worded := step.MessageOn(r.Channel).Couponed()
	switch {
	case step.Coupon.IsZero():
		return false, ""
	case !worded:
		return false, NoCouponWording
	case step.Coupon.Misses(&p.Facts):
		return false, NotCovered
	case slices.ContainsFunc(c.all, func(earlier shop.Coupon) bool { return offer.Reuses(earlier, r.At) }):
		return true, ""
	case len(c.all) > 0 && !p.AllowsAnotherCoupon(c.lastAt, r.At):
		return false, WithinCouponPeriod
	}
	c.all, c.lastAt = append(c.all, offer.Issue("", r.At, p.Zone)), r.At
	return true, ""
}
