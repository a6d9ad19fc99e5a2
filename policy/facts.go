package policy

import (
	"time"

	"github.com/awda/awda/shop"
)

// Facts is all that the planner knows about a cart. It holds no name or
// address, so it can be recorded beside the decision that it led to.
type Facts struct {
	Zone        *time.Location `json:"-"`
	ShopperZone *time.Location `json:"-"`          // nil unless her phone's country has one zone
	StartedAt   time.Time      `json:"started_at"` // the store went live, or else was installed
	// RestoredAt is when sending was resumed after a restore from backup. Sends from before then may be missing from the
	// record.
	RestoredAt time.Time `json:"restored_at,omitzero"`

	HeardAt         time.Time `json:"heard_at"`
	LastActivity    time.Time `json:"last_activity,omitzero"`     // zero if only a stop has named the cart
	StatusChangedAt time.Time `json:"status_changed_at,omitzero"` // the latest change other than a purchase

	Uninstalled bool    `json:"uninstalled,omitempty"`
	OptedOut    bool    `json:"opted_out,omitempty"`
	Muted       bool    `json:"muted,omitempty"`      // the customer switched the store's notifications off
	Superseded  bool    `json:"superseded,omitempty"` // the person has a cart with newer activity
	Attested    bool    `json:"attested,omitempty"`   // the merchant has recorded how checkout collects consent
	Orders      []Order `json:"orders,omitempty"`

	// ConversationUntil is when the person's latest conversation with the store ended, or will end unless someone writes
	// or closes it first.
	ConversationUntil time.Time `json:"conversation_until,omitzero"`

	// Payment is nil unless the cart stands for an unpaid order. LastActivity is then when that order was placed, and
	// Orders are the shopper's others.
	Payment *Payment `json:"payment,omitempty"`

	// Cart is nil until it has been read from the store. It is left out of the JSON because each read is recorded
	// separately.
	Cart        *shop.Cart     `json:"-"`
	EmailDomain string         `json:"-"`
	Addressed   []shop.Channel `json:"addressed,omitempty"`  // the cart has an address for these
	Consented   []shop.Channel `json:"consented,omitempty"`  // the ledger holds a grant for these
	Refused     []shop.Channel `json:"refused,omitempty"`    // the shopper said no to these, which no attestation overrides
	Connected   []shop.Channel `json:"connected,omitempty"`  // the store has a provider for these
	Bounced     []shop.Channel `json:"bounced,omitempty"`    // the address for these is known to be dead
	Unapproved  []int          `json:"unapproved,omitempty"` // steps, from 1, whose WhatsApp texts await approval

	Products      []Product      `json:"products,omitempty"`       // those of the cart's that anything is known of
	Country       shop.Country   `json:"country,omitempty"`        // of the shopper's phone
	CountryUnread bool           `json:"-"`                        // the cart has a phone, but its last read did not note the country
	EarlierOrders *int           `json:"earlier_orders,omitempty"` // nil until the store has been asked
	Groups        []shop.GroupID `json:"groups,omitzero"`          // nil unless they are known
	GroupsAsked   bool           `json:"groups_asked,omitempty"`   // the store has been asked, with or without success
	ClickedAt     time.Time      `json:"clicked_at,omitzero"`      // when the link of the cart's last reminder was last followed

	Used        UsedStep         `json:"used,omitzero"`
	Reminded    []shop.ProductID `json:"reminded,omitempty"` // the products that the cart's used steps were about
	SentEarlier []Fingerprint    `json:"-"`                  // of the messages that used this sequence's steps under earlier versions
	Failures    []Failure        `json:"failures,omitempty"`
	Contacts    []Contact        `json:"contacts,omitempty"`
}

// Order is an order that names the cart or was placed by its person.
type Order struct {
	ID        shop.OrderID `json:"id"`
	PlacedAt  time.Time    `json:"placed_at"`
	NamesCart bool         `json:"names_cart,omitempty"`
	Void      bool         `json:"void,omitempty"` // it was cancelled without ever having been paid

	// Only the plan for an unpaid order has these.
	Unpaid   bool      `json:"unpaid,omitempty"`
	PlacedBy time.Time `json:"placed_by,omitzero"` // the latest that it can have been placed, if the store dated it early
}

// UsedStep is the last step that a cart has used. It may have been used under an earlier version of the policy.
type UsedStep struct {
	Position int       `json:"position"` // from 1; 0 if no step is used
	After    Duration  `json:"after"`
	Final    bool      `json:"final,omitempty"`  // no later step of its version applied
	Refill   int       `json:"refill,omitempty"` // which sequence it is of: 0 for the cart's first, 1 after its first refill
	At       time.Time `json:"at,omitzero"`

	Alternatives int `json:"alternatives,omitempty"` // how many of the steps up to it only repeated an earlier step's delay
}

// Failure is a proven failure to send one of the cart's steps.
type Failure struct {
	Step        int          `json:"step"`
	Refill      int          `json:"refill,omitempty"` // as in UsedStep
	Channel     shop.Channel `json:"channel"`
	Unreachable bool         `json:"unreachable,omitempty"` // so the channel is no use for later steps either
}

// Contact is a message to the person, about any cart of the same kind, that counts toward the gap and the caps.
type Contact struct {
	Cart   shop.CartID `json:"cart"`
	Refill int         `json:"refill,omitempty"` // as in UsedStep
	At     time.Time   `json:"at"`
}
