package preview

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// MadeUpCart describes the cart whose journey is asked for. Each field but LeftAt may be left out.
type MadeUpCart struct {
	LeftAt   time.Time       `json:"left_at" doc:"Its last activity. It may be any date from 2000 to 2070."`
	Variant  string          `json:"variant,omitempty" doc:"Whose steps it gets; the document's own if omitted."`
	Total    string          `json:"total,omitempty" doc:"A decimal; 249 if omitted."`
	Currency string          `json:"currency,omitempty" doc:"The store's if omitted."`
	Customer policy.Audience `json:"customer,omitempty" enum:"first_time,returning" doc:"Returning means at least one order."`
	Channels []shop.Channel  `json:"channels,omitempty" enum:"whatsapp,sms,email" doc:"Where its shopper may be reached; all if omitted."`
	Timezone shop.ZoneName   `json:"timezone,omitempty" doc:"The shopper's, such as Asia/Dubai; the store's if omitted."`

	Kind      shop.Kind       `json:"kind,omitempty" enum:"cart,unpaid_order" doc:"For an unpaid order, left_at is when it is placed."`
	TimeToPay policy.Duration `json:"time_to_pay,omitempty" doc:"Of an unpaid order; 48h if omitted."`

	policy.Traits
}

// Journey is what a policy does with a made-up cart.
type Journey struct {
	policy.Journey
	AssumesChannels bool `json:"assumes_channels" doc:"The store has connected no channel, so each is taken to be connected."`
}

// The years for which a journey can be asked. The calendar of Ramadan ends soon after the last.
const firstYear, lastYear = 2000, 2070

// JourneyOf runs the planner for a made-up cart, with the store's time zone and connected channels. The times that it
// returns are in that zone. Its error is a shop.FieldErrors.
func JourneyOf(store shop.Store, document *policy.Document, cart MadeUpCart) (Journey, error) {
	cart.Total, cart.Currency = cmp.Or(cart.Total, madeUpTotal), cmp.Or(cart.Currency, store.Currency, shop.HomeCurrency)
	if len(cart.Channels) == 0 {
		cart.Channels = shop.Channels()
	}
	if cart.Customer == policy.Returning {
		cart.Orders = max(1, cart.Orders)
	}
	if err := cart.check(document); err != nil {
		return Journey{}, err
	}
	journey := document.WithVariant(cart.Variant).Journey(policy.SampleCart{
		LeftAt: cart.LeftAt.In(store.Zone), Total: shop.Money{Amount: cart.Total, Currency: cart.Currency},
		Traits: cart.Traits, Zone: store.Zone, ShopperZone: cart.Timezone.Location(),
		Reachable: cart.Channels, Connected: policy.ConnectedOrAll(store), Currency: store.Currency, Kind: cart.Kind, TimeToPay: cart.TimeToPay,
	})
	return Journey{Journey: journey, AssumesChannels: len(store.Accounts) == 0}, nil
}

func (c MadeUpCart) check(document *policy.Document) error {
	var problems shop.FieldErrors
	if year := c.LeftAt.Year(); year < firstYear || year > lastYear {
		problems.Add("left_at", errYearRange(firstYear, lastYear))
	}
	if c.Variant != "" && !slices.Contains(document.VariantNames(), c.Variant) {
		problems.Add("variant", policy.ErrUnknownVariant)
	}
	if _, err := shop.NewMoney(c.Total, shop.HomeCurrency); err != nil || strings.HasPrefix(c.Total, "-") {
		problems.Add("total", shop.ErrNotAnAmount)
	}
	if _, err := shop.NewMoney("0", c.Currency); err != nil {
		problems.Add("currency", shop.ErrNotACurrency)
	}
	if c.Timezone != "" && c.Timezone.Location() == nil {
		problems.Add("timezone", shop.ErrNotATimeZone)
	}
	if c.Country != "" && !c.Country.Valid() {
		problems.Add("country", policy.ErrNotACountry)
	}
	return problems.Err()
}
