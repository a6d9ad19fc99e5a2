package retention

import (
	"encoding/json"
	"time"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Dossier is what a store keeps about one shopper, and so what their erasure deletes.
type Dossier struct {
	Address   shop.Address   `json:"address" doc:"The one that was asked about."`
	Addresses []shop.Address `json:"addresses" doc:"The shopper's own. One that is kept only as a hash cannot be shown."`
	Shared    []shop.Address `json:"shared_addresses" doc:"Somebody else has these too, so their records are neither exported nor erased."`
	Customer  *CustomerEntry `json:"customer,omitempty"`

	Consents    []ConsentEntry             `json:"consents"`
	Carts       []CartEntry                `json:"carts"`
	Unpaid      []CartEntry                `json:"unpaid_orders,omitempty" doc:"Those that the shopper could be reminded to pay, by id."`
	Orders      []OrderEntry               `json:"orders"`
	Draws       []workflow.DrawEntry       `json:"draws"`
	Answers     []optin.AnswerEntry        `json:"storefront_answers" doc:"Those that have not become consents."`
	SpamReports []time.Time                `json:"spam_reports"`
	WhatsAppIDs []workflow.KeptRecipientID `json:"whatsapp_ids"`
	Events      []EventEntry               `json:"events" doc:"What the store, the providers and the sources sent about the shopper."`
	Audited     []access.MentionEntry      `json:"audit_entries" doc:"The changes by the store's team that name the shopper."`
	Deliveries  []outgoing.DeliveryEntry   `json:"webhook_deliveries" doc:"Those to the merchant's endpoints that hold one of the addresses."`
}

// FileName is what a dossier is saved as. It holds no address, since names of files are logged.
func FileName(store shop.StoreID) string { return string(store) + "-shopper.json" }

// CustomerEntry is what the store said of the shopper's account.
type CustomerEntry struct {
	ID       shop.CustomerID `json:"id"`
	Language shop.Language   `json:"language,omitempty"`
	Groups   []shop.GroupID  `json:"groups,omitempty"`
	Muted    bool            `json:"notifications_off"`
}

// ConsentEntry is a record of the ledger.
type ConsentEntry struct {
	Address    shop.Address   `json:"address"`
	At         time.Time      `json:"at"`
	Channel    shop.Channel   `json:"channel"`
	Status     consent.Status `json:"status"`
	Source     string         `json:"source"`
	Evidence   string         `json:"evidence"`
	Imported   bool           `json:"imported"`
	RecordedAt time.Time      `json:"recorded_at"`
}

// CartEntry is one of the shopper's carts.
type CartEntry struct {
	ID        shop.CartID       `json:"id"`
	State     workflow.State    `json:"state"`
	HeardAt   time.Time         `json:"heard_at"`
	Activity  []time.Time       `json:"activity" doc:"When the shopper changed it."`
	Order     shop.OrderID      `json:"order,omitempty"`
	Snapshots []json.RawMessage `json:"snapshots" doc:"What the store said of it."`
	History   []HistoryEntry    `json:"history"`
	Attempts  []AttemptEntry    `json:"attempts" doc:"Every reminder that was planned."`
	Messages  []message.Shown   `json:"messages" doc:"What the reminders said, as long as that is kept."`
	Coupons   []string          `json:"coupons"`
	Clicks    []time.Time       `json:"clicks"`
	Replies   []string          `json:"replies"`
	Notes     []string          `json:"notes" doc:"Operators'."`

	Conversation []conversation.ExportEntry `json:"conversation" doc:"The replies again, with their times and the store's answers."`
}

// HistoryEntry is a change of a cart or of one of its messages.
type HistoryEntry struct {
	At      time.Time `json:"at"`
	Attempt int       `json:"attempt,omitempty" doc:"Of the message that changed."`
	To      string    `json:"to"`
	Reason  string    `json:"reason"`
}

// AttemptEntry is a reminder, sent or not.
type AttemptEntry struct {
	Attempt int           `json:"attempt"`
	Step    int           `json:"step"`
	Channel shop.Channel  `json:"channel"`
	Status  outbox.Status `json:"status"`
}

// OrderEntry is one of the shopper's orders, as last seen.
type OrderEntry struct {
	ID            shop.OrderID `json:"id"`
	Number        string       `json:"number,omitempty"`
	PlacedAt      time.Time    `json:"placed_at"`
	Status        string       `json:"status,omitempty"`
	Total         shop.Money   `json:"total,omitzero"`
	Discount      shop.Money   `json:"discount,omitzero"`
	PaymentMethod string       `json:"payment_method,omitempty"`
	CouponCodes   []string     `json:"coupon_codes,omitempty"`
}

// EventEntry is a stored event.
type EventEntry struct {
	Kind       string    `json:"kind"`
	ReceivedAt time.Time `json:"received_at"`
	Body       string    `json:"body,omitempty" doc:"Left out if it mentions somebody else too."`
}
