package whatsapp

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/notice"
)

// coexistencePerSecond is the fixed throughput of a number that is also on the WhatsApp Business app.
const coexistencePerSecond = 20

// SignupConfig is a number that was connected by Embedded Signup.
type SignupConfig struct {
	Config
	// Coexistence says that the number also stays on the WhatsApp Business app.
	Coexistence bool `json:"coexistence,omitempty"`
}

// NewSignedUp is New for a number that was connected by Embedded Signup.
func NewSignedUp(cfg SignupConfig) (providers.Sender, error) {
	if cfg.Coexistence {
		return newSender(cfg.Config, coexistencePerSecond)
	}
	return New(cfg.Config)
}

// history reads what people wrote in the past chats that a merchant's phone shares. A thread's id is the other person's
// number, which tells their messages from the merchant's own.
func (b *noticeBatch) history(value gjson.Result) {
	for _, thread := range value.Get("history.#.threads|@flatten").Array() {
		other := person{number: thread.Get("id").String()}
		for _, message := range thread.Get("messages").Array() {
			if past := b.written(providers.History, message, other); message.Get("from").String() == other.number && namesSomeone(past) {
				b.add(message, past)
			}
		}
	}
}

// accountUpdate reads the events by which a number leaves the Cloud API or comes back. They name only the business.
func (b *noticeBatch) accountUpdate(entry, value gjson.Result) {
	event := keyword(value, "event")
	n := providers.Notice{ID: notice.ID(entry.Get("id").String(), event, entry.Get("time").String())}
	switch event {
	case "partner_removed", "account_offboarded":
		if value.Get("disconnection_info.reason").Str == "PRIMARY_INACTIVITY" {
			event = "primary_inactivity"
		}
		n.Kind, n.Result = providers.Disconnection, service.WithCause(providers.BadCredential, event, providers.Disconnected)
	case "account_reconnected":
		n.Kind = providers.Reconnection
	default:
		return
	}
	n.At = notice.Time(time.Unix(entry.Get("time").Int(), 0))
	b.notices = append(b.notices, n)
}
