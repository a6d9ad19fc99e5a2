package policy

import (
	"slices"

	"github.com/awda/awda/shop"
)

// Document is a store's policy. Parse and Default return valid ones, with every
// field filled in. A stored one lacks the fields that were added after it, so a
// new field's zero value must mean "off".
type Document struct {
	Settle      Duration `json:"settle" required:"false" doc:"How long to wait after first hearing of a cart."`
	MinCartAge  Duration `json:"min_cart_age" required:"false" doc:"How long to wait after a cart's creation."`
	MaxCartAge  Duration `json:"max_cart_age" required:"false" doc:"How long after its last activity a cart expires."`
	Backfill    Duration `json:"backfill" required:"false" doc:"How long before the store went live a cart's last activity may lie."`
	RecentOrder Duration `json:"recent_order" required:"false" doc:"An order this long before a cart's last activity stops the cart."`

	MinCartValue map[string]string `json:"min_cart_value" required:"false" doc:"The least total, as a decimal, by currency code."`
	Consent      ConsentRule       `json:"consent" required:"false" enum:"explicit,attested"`
	MinGap       Duration          `json:"min_gap" required:"false" doc:"The least time between two messages to one person."`
	FrequencyCap FrequencyLimit    `json:"frequency_cap" required:"false"`
	SequenceCap  SequenceLimit     `json:"sequence_cap" required:"false"`

	DailyCap int `json:"daily_cap" required:"false" doc:"The most messages that the store sends in a day of its time zone; 0 for no cap."`

	QuietHours []QuietWindow `json:"quiet_hours" required:"false" doc:"When nothing is sent, on the store's clock and the shopper's."`

	HoldoutPercent int `json:"holdout_percent" required:"false" doc:"The share of people who are left unreminded, to measure lift."`

	Exclude      Exclusions   `json:"exclude" required:"false"`
	Flood        FloodLimit   `json:"flood" required:"false" doc:"When look-alike carts are held for review."`
	CouponPeriod Duration     `json:"coupon_period" required:"false" doc:"One person gets at most one coupon in this time."`
	UTM          UTM          `json:"utm,omitzero" doc:"Tags for the page that the cart link leads to."`
	ReplyTo      shop.Address `json:"reply_to,omitzero" doc:"Where a shopper's reply to an email goes; to its sender if omitted."`
	Steps        []Step       `json:"steps" required:"false"`
	Variants     []Variant    `json:"variants,omitzero" doc:"An A/B test: other sequences of steps, each for a share of people."`

	UnpaidSteps []Step `json:"unpaid_steps,omitzero" doc:"Reminders to pay for an unpaid order, counted from its placing. None by default."`
}

// ConsentRule says what counts as consent.
type ConsentRule string

// The rules of consent.
const (
	// Explicit needs a grant in the ledger.
	Explicit ConsentRule = "explicit"
	// Attested counts anyone, once the merchant has recorded how checkout collects consent.
	Attested ConsentRule = "attested"
)

// FrequencyLimit caps the messages to one person within a sliding window.
type FrequencyLimit struct {
	Messages int      `json:"messages" required:"false" doc:"If omitted: 3, or the number of steps if that is more."`
	Per      Duration `json:"per" required:"false"`
}

// SequenceLimit caps the carts that one person is reminded of within a sliding window.
type SequenceLimit struct {
	Sequences int      `json:"sequences" required:"false"`
	Per       Duration `json:"per" required:"false"`
}

// FloodLimit says how many look-alike carts make a flood. The engine detects
// one; the planner sees a cart at a time.
type FloodLimit struct {
	Carts  int      `json:"carts" required:"false" doc:"The least carts with the same products and quantities; 0 switches the check off."`
	Within Duration `json:"within" required:"false" doc:"The window in which they are counted."`

	TimesUsual int `json:"times_usual" required:"false" doc:"They must also be this many times the store's usual carts for such a window."`
}

// Exclusions name the carts that get no reminder.
type Exclusions struct {
	Selection
	Customers    []shop.CustomerID `json:"customers" required:"false"`
	EmailDomains []string          `json:"email_domains" required:"false" doc:"Each also covers its subdomains."`
	Crawlers     bool              `json:"crawlers" required:"false" doc:"Exclude the email domains of known crawlers."`
}

// Step is one reminder of a sequence.
type Step struct {
	After    Duration  `json:"after" doc:"Counted from the cart's last activity. Steps that share it are alternatives."`
	When     Condition `json:"when,omitzero" doc:"The carts that the step applies to; all if omitted."`
	Coupon   Coupon    `json:"coupon,omitzero" doc:"Offered by the messages that have with_coupon."`
	Messages []Message `json:"messages" doc:"In order of preference: the first that can be sent is used."`
}

// MessageOn returns what the step says on a channel, or a blank message if it does not use that one.
func (s Step) MessageOn(channel shop.Channel) Message {
	if i := slices.IndexFunc(s.Messages, func(m Message) bool { return m.Channel == channel }); i >= 0 {
		return s.Messages[i]
	}
	return Message{}
}
