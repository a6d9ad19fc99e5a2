package incoming

import "github.com/awda/awda/internal/base/sliceutil"

// Preset names a kind of sender.
type Preset string

// The presets.
const (
	TakeTheme Preset = "taketheme"
	XDS       Preset = "x-ds"
	NotPanel  Preset = "notpanel"
	Standard  Preset = "standard"
)

// Presets lists every preset.
func Presets() []Preset { return []Preset{TakeTheme, XDS, NotPanel, Standard} }

// Scheme returns the preset's scheme. The three platforms' signed strings are
// assumed; docs/reference/unconfirmed.md lists every assumption.
func (p Preset) Scheme() Scheme {
	assumed := Scheme{
		Signed: "{timestamp}.{body}", Encoding: Hex, SecretEncoding: Plain, ToleranceSeconds: 300,
		IDPath: "id", TypePath: "type|event", TimePath: "timestamp|createdAt|created_at",
	}
	return map[Preset]Scheme{
		TakeTheme: {
			SignatureHeader: "X-TakeTheme-Signature", DeliveryHeader: "X-TakeTheme-Delivery", DeliveryPath: "id",
			TypeHeader: "X-TakeTheme-Event",
		},
		XDS: {SignatureHeader: "X-DS-Signature", TimestampHeader: "X-DS-Timestamp", IDHeader: "X-DS-Event-Id", TypeHeader: "X-DS-Event"},
		NotPanel: {
			SignatureHeader: "X-Webhook-Signature", TimestampHeader: "X-Webhook-Timestamp",
			DeliveryHeader: "X-Webhook-Delivery-Id", DeliveryPath: "deliveryId", BatchPath: "events", TypePath: "event",
		},
		Standard: {
			Signed: "{id}.{timestamp}.{body}", Encoding: Base64, SecretEncoding: Base64,
			SignatureHeader: "Webhook-Signature", TimestampHeader: "Webhook-Timestamp", IDHeader: "Webhook-Id", BatchPath: "events",
		},
	}[p].over(assumed)
}

// mapping returns what a source of the preset begins with.
func (p Preset) mapping() Mapping {
	each := func(rule Rule, events ...string) Mapping {
		return sliceutil.Map(events, func(event string) Rule { rule.Event = event; return rule })
	}
	switch p {
	case TakeTheme:
		return each(Rule{
			Action: Order, Order: "data.order.id|data.id",
			Phone: "data.customer.phone|data.order.customer.phone|data.phone", Email: "data.customer.email|data.order.customer.email|data.email",
		}, "order.placed", "order.paid", "order.fulfilled")
	case NotPanel:
		return append(
			each(Rule{Action: Order, Order: "data.order"}, "order.processing", "order.in_progress", "order.completed", "order.partial"),
			Rule{Event: "order.refunded", Action: Refund, Order: "data.order"})
	default:
		return Mapping{}
	}
}
