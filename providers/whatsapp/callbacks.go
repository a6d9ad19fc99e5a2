package whatsapp

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/notice"
	"github.com/awda/awda/shop"
)

// Handshake answers Meta's handshake.
func (s *sender) Handshake(query url.Values) (string, bool) {
	if query.Get("hub.mode") != "subscribe" || !hmac.Equal([]byte(query.Get("hub.verify_token")), []byte(s.verifyToken)) {
		return "", false
	}
	return query.Get("hub.challenge"), true
}

// Verify checks the signature of the raw bytes.
func (s *sender) Verify(callback providers.Callback) bool {
	mac := hmac.New(sha256.New, []byte(s.appSecret))
	mac.Write(callback.Body)
	return hmac.Equal([]byte(callback.Header.Get("X-Hub-Signature-256")), hex.AppendEncode([]byte("sha256="), mac.Sum(nil)))
}

// Notices reads the updates for our number. One app may serve several. It never reads the contacts that Meta sends from
// a merchant's phone.
func (s *sender) Notices(callback providers.Callback) ([]providers.Notice, error) {
	entries := gjson.GetBytes(callback.Body, "entry")
	if !json.Valid(callback.Body) || !entries.IsArray() {
		return nil, &providers.UnreadableError{Problem: "whatsapp: the callback is not a list of entries"}
	}
	var b noticeBatch
	for _, entry := range entries.Array() {
		ourBusiness := s.businessID != "" && entry.Get("id").String() == s.businessID
		for _, change := range entry.Get("changes").Array() {
			field, value := change.Get("field").Str, change.Get("value")
			ourNumber := value.Get("metadata.phone_number_id").String() == s.numberID
			b.contacts = value.Get("contacts").Array()
			switch {
			case ourBusiness && field == "message_template_status_update":
				b.review(entry, value)
			case ourBusiness && field == "account_update":
				b.accountUpdate(entry, value)
			case ourNumber && field == "history":
				b.history(value)
			case ourNumber:
				b.each(value.Get("statuses"), b.status)
				b.eachMessage(value.Get("messages"), b.reply)
				b.eachMessage(value.Get("message_echoes"), b.echo)
				b.each(value.Get("user_preferences"), b.preference)
			}
		}
	}
	if len(b.unreadable) > 0 {
		return b.notices, &providers.UnreadableError{
			Problem: fmt.Sprintf("whatsapp: %d of the callback's updates are unreadable", len(b.unreadable)),
			Keep:    []byte("[" + strings.Join(b.unreadable, ",") + "]"),
		}
	}
	return b.notices, nil
}

// noticeBatch gathers the notices of one callback.
type noticeBatch struct {
	notices    []providers.Notice
	unreadable []string       // updates, as JSON; never a message's content
	contacts   []gjson.Result // of the change that is being read
}

func (b *noticeBatch) each(updates gjson.Result, read func(update gjson.Result) (readable bool)) {
	for _, update := range updates.Array() {
		if !read(update) {
			b.unreadable = append(b.unreadable, update.Raw)
		}
	}
}

func (b *noticeBatch) add(update gjson.Result, n providers.Notice) {
	n.At = notice.Time(time.Unix(update.Get("timestamp").Int(), 0)) // it is text in some updates, a number in others
	b.notices = append(b.notices, n)
}

// withPerson adds the address and the ids of the person whom a notice concerns.
func (b *noticeBatch) withPerson(n providers.Notice, who person) providers.Notice {
	who = who.completedBy(b.contacts)
	n.Address = who.address()
	n.Recipient = who.idsBeside(n.Address)
	return n
}

func namesSomeone(n providers.Notice) bool {
	return n.Address != "" || n.Recipient != shop.RecipientIDs{}
}

func (b *noticeBatch) status(update gjson.Result) bool {
	id, status := notice.MessageID(update.Get("id").Str), update.Get("status").Str
	if id == "" || status == "" {
		return false
	}
	var result providers.Result
	switch status {
	case "accepted", "held", "held_for_quality_assessment", "sent":
		result.Outcome = providers.Accepted
	case "delivered", "read", "played": // "read" may come with no "delivered" before it
		result.Outcome = providers.Delivered
	case "failed":
		result = failedResult(update.Get("errors.0.code"))
	default:
		return true
	}
	result.ProviderID = id
	b.add(update, b.withPerson(providers.Notice{
		Kind:      notice.KindOf(result),
		ID:        notice.ID(id, status, result.Code),
		Reference: notice.Reference(update.Get("biz_opaque_callback_data").Str),
		Result:    result,
		Read:      status == "read" || status == "played",
		Pricing: providers.Pricing{
			Type: notice.MessageID(keyword(update, "pricing.type")), Category: notice.MessageID(keyword(update, "pricing.category")),
		},
	}, personIn(update, "recipient_id", "recipient_")))
	return true
}

// preference reads a shopper's choice to stop marketing messages. It drops one that names nobody, which is safe: Meta
// enforces the stop, and the next message fails with a code that opts its recipient out.
func (b *noticeBatch) preference(update gjson.Result) bool {
	value := update.Get("value").Str
	stop := b.withPerson(providers.Notice{Kind: providers.OptOut, Result: service.Result(providers.OptedOut, "preference")}, contactIn(update))
	if value == "stop" && update.Get("category").Str == "marketing_messages" && namesSomeone(stop) {
		who := cmp.Or(string(stop.Address), string(stop.Recipient.Number), stop.Recipient.User, stop.Recipient.ParentUser)
		stop.ID = notice.ID(who, value, update.Get("timestamp").String())
		b.add(update, stop)
	}
	return value != ""
}
