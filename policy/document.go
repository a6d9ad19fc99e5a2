// Package policy holds a store's rules for reminders: the document that states
// them, its immutable versions, and a pure planner that applies them to a cart.
package policy

import "github.com/awda/awda/workflow/shop"

// Document is a store's policy. Parse and Default return valid ones, with every
// field filled in.
type Document struct {
	Settle         Duration          `json:"settle" required:"false" doc:"How long to wait after first hearing of a cart."`
	MinCartAge     Duration          `json:"min_cart_age" required:"false" doc:"How long to wait after a cart's creation."`
	MaxCartAge     Duration          `json:"max_cart_age" required:"false" doc:"How long after its last activity a cart expires."`
	Backfill       Duration          `json:"backfill" required:"false" doc:"How long before the store went live a cart's last activity may lie."`
	RecentOrder    Duration          `json:"recent_order" required:"false" doc:"An order this long before a cart's last activity stops the cart."`
	MinCartValue   map[string]string `json:"min_cart_value" required:"false" doc:"The least total, as a decimal, by currency code."`
	Consent        ConsentRule       `json:"consent" required:"false" enum:"explicit,attested"`
	MinGap         Duration          `json:"min_gap" required:"false" doc:"The least time between two messages to one person."`
	FrequencyCap   FrequencyLimit    `json:"frequency_cap" required:"false"`
	SequenceCap    SequenceLimit     `json:"sequence_cap" required:"false"`
	QuietHours     []QuietWindow     `json:"quiet_hours" required:"false" doc:"When nothing is sent, in the store's time zone."`
	HoldoutPercent int               `json:"holdout_percent" required:"false" doc:"The share of people who are left unreminded, to measure lift."`
	Exclude        Exclusions        `json:"exclude" required:"false"`
	Steps          []Step            `json:"steps" required:"false"`
}

// ConsentRule says what counts as consent.
type ConsentRule string

// The rules of consent.
const (
	// Explicit needs a grant in the ledger.
	Explicit ConsentRule = "explicit"
	// Attested acts as Explicit, because no attestation can be recorded yet.
	Attested ConsentRule = "attested"
)

// FrequencyLimit caps the messages to one person within a sliding window.
type FrequencyLimit struct {
	Messages int      `json:"messages" required:"false"`
	Per      Duration `json:"per" required:"false"`
}

// SequenceLimit caps the carts that one person is reminded of within a sliding window.
type SequenceLimit struct {
	Sequences int      `json:"sequences" required:"false"`
	Per       Duration `json:"per" required:"false"`
}

// Exclusions name the carts that get no reminder.
type Exclusions struct {
	Products     []shop.ProductID  `json:"products" required:"false"`
	Customers    []shop.CustomerID `json:"customers" required:"false"`
	EmailDomains []string          `json:"email_domains" required:"false" doc:"Each also covers its subdomains."`
}

// Step is one reminder of a sequence.
type Step struct {
	After    Duration  `json:"after" doc:"Counted from the cart's last activity."`
	Messages []Message `json:"messages" doc:"In order of preference: the first that can be sent is used."`
}

// Message is what a step says on one channel.
type Message struct {
	Channel    shop.Channel `json:"channel" enum:"whatsapp,sms,email"`
	Subject    Localized    `json:"subject,omitzero" doc:"For email."`
	Text       Localized    `json:"text,omitzero" doc:"For SMS and email."`
	Template   Localized    `json:"template,omitzero" doc:"For WhatsApp: the name of an approved template."`
	Parameters []string     `json:"parameters,omitzero" doc:"For WhatsApp: the values of the template's body."`
	LinkButton bool         `json:"link_button,omitzero" doc:"For WhatsApp: fill the template's URL button with the cart link's token."`
}

// Localized is a text in one language or both.
type Localized struct {
	Arabic  string `json:"ar,omitzero"`
	English string `json:"en,omitzero"`
}

// In returns the text in a language, or "" if it is not written in that one.
func (l Localized) In(language shop.Language) string {
	switch language {
	case shop.Arabic:
		return l.Arabic
	case shop.English:
		return l.English
	default:
		return ""
	}
}
