package callback

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/consent/stopreply"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// DecoderName is the name under which the inbox stores the events that Decoder reads.
const DecoderName = "callback"

// newStopWithin is how recent a stop in a phone's history must be to count. An older one was said to the merchant about
// something else, and the shopper may have consented since.
const newStopWithin = 24 * time.Hour

// storedNotice is an envelope's body. It holds a notice that has already been parsed, because parsing needs the request
// and the account, which the decoder will not have. If the callback could not be parsed whole, it holds the
// unreadable part and the problem instead.
type storedNotice struct {
	Kind        providers.NoticeKind `json:"kind,omitempty"`
	Channel     shop.Channel         `json:"channel,omitempty"`
	Account     shop.AccountID       `json:"account,omitempty"`
	At          time.Time            `json:"at,omitzero"`
	Reference   string               `json:"reference,omitempty"`
	ProviderID  string               `json:"provider_id,omitempty"`
	Outcome     providers.Outcome    `json:"outcome,omitempty"`
	Code        string               `json:"code,omitempty"`
	Read        bool                 `json:"read,omitempty"`
	Isolated    bool                 `json:"isolated,omitempty"`
	RateLimited bool                 `json:"crowded,omitempty"`
	RetryAfter  time.Duration        `json:"retry_after,omitempty"`
	Address     shop.Address         `json:"address,omitempty"`
	Text        string               `json:"text,omitempty"`

	Content   providers.Content        `json:"content,omitzero"`
	Pricing   providers.Pricing        `json:"pricing,omitzero"`
	Recipient shop.RecipientIDs        `json:"recipient,omitzero"`
	Template  providers.StoredTemplate `json:"template,omitzero"`

	Problem string `json:"problem,omitempty"`
	Raw     []byte `json:"raw,omitempty"`
}

var sayUnreadable = shop.NewSentence("callback_unreadable", "the callback could not be read whole")

// Decoder reads the callbacks that the inbox has stored.
type Decoder struct{}

// Decode implements [inbox.Decoder].
func (Decoder) Decode(body []byte) (shop.Event, error) {
	var s storedNotice
	if err := json.Unmarshal(body, &s); err != nil {
		return nil, err
	}
	if s.Problem != "" {
		return nil, shop.Explained(errors.New(s.Problem), sayUnreadable)
	}
	switch s.Kind {
	case providers.Review:
		return watemplate.ReviewEvent{Account: s.Account, Template: s.Template}, nil
	case providers.Disconnection, providers.Reconnection:
		return tenant.LinkEvent{Account: s.Account, Cause: s.Code}, nil
	default:
		return s.notice(), nil
	}
}

func (s storedNotice) notice() outbox.Notice {
	if s.Content.Kind == "" && s.Text != "" { // a notice need not describe plain text
		s.Content.Kind = providers.ContentText
	}
	return outbox.Notice{Channel: s.Channel, Account: s.Account, Notice: providers.Notice{
		Kind: s.Kind, At: s.At, Reference: s.Reference, Read: s.Read, Address: s.Address, Recipient: s.Recipient, Text: s.Text,
		Content: s.Content, Pricing: s.Pricing,
		Result: providers.Result{
			Outcome: s.Outcome, ProviderID: s.ProviderID, Code: s.Code, Isolated: s.Isolated, RateLimited: s.RateLimited,
			RetryAfter: s.RetryAfter,
		},
	}}
}

// Original implements [inbox.Decoder]. Of a callback that could be read, only the notices are stored.
func (Decoder) Original(body []byte) []byte {
	var s storedNotice
	if json.Unmarshal(body, &s) == nil && s.Raw != nil {
		return s.Raw
	}
	return body
}

// request is one request to a callback URL.
type request struct {
	accounts []tenant.CallbackAccount // newest first
	hasher   shop.Hasher
	now      time.Time
	callback providers.Callback
}

// Verify implements [inbox.Parser], and keeps the accounts that may have signed.
func (req *request) Verify(header http.Header, body []byte) bool {
	req.callback.Header, req.callback.Body = header, body
	req.accounts = slices.DeleteFunc(req.accounts, func(c tenant.CallbackAccount) bool { return !c.Listener.Verify(req.callback) })
	return len(req.accounts) > 0
}

// Split implements [inbox.Parser]. Several accounts may share a secret, as two WhatsApp numbers of one app do, so each
// account reads the request for the notices that are about it. A notice that several accounts of one store read is
// stored once, under the newest account.
func (req *request) Split([]byte) (envelopes []inbox.Envelope) {
	type event struct {
		store shop.StoreID
		key   [sha256.Size]byte
	}
	seen := map[event]bool{}
	for _, account := range req.accounts {
		for _, envelope := range req.readAs(account) {
			if e := (event{envelope.Store, envelope.Key}); !seen[e] {
				seen[e], envelopes = true, append(envelopes, envelope)
			}
		}
	}
	return envelopes
}

func (req *request) readAs(account tenant.CallbackAccount) (envelopes []inbox.Envelope) {
	notices, err := account.Listener.Notices(req.callback)
	for _, n := range notices {
		isNew := n.Kind == providers.Reply || n.Kind == providers.History && req.now.Sub(n.At) < newStopWithin
		if isNew && stopreply.IsStop(n.Text) {
			n.Kind, n.Result.Code = providers.OptOut, "reply"
		}
		if n.Kind == providers.History {
			continue
		}
		envelope := newEnvelope(account, string(n.Kind), n.ID, storedNotice{
			Kind: n.Kind, Channel: account.Channel, Account: account.Account, At: n.At, Reference: n.Reference,
			ProviderID: n.Result.ProviderID, Outcome: n.Result.Outcome, Code: n.Result.Code, Read: n.Read,
			Isolated: n.Result.Isolated, RateLimited: n.Result.RateLimited, RetryAfter: n.Result.RetryAfter,
			Address: n.Address, Recipient: n.Recipient, Text: n.Text, Content: n.Content, Pricing: n.Pricing, Template: n.Template,
		})
		envelope.Stops = outbox.Notice{Notice: n, Channel: account.Channel}.Stops(req.hasher, account.Store)
		envelopes = append(envelopes, envelope)
	}
	if err != nil {
		unreadable := storedNotice{Problem: err.Error(), Raw: req.callback.Body}
		if partly, ok := errors.AsType[*providers.UnreadableError](err); ok {
			unreadable.Raw = partly.Keep
		}
		envelopes = append(envelopes, newEnvelope(account, "unreadable", string(req.callback.Body), unreadable))
	}
	return envelopes
}

func newEnvelope(account tenant.CallbackAccount, kind, id string, content storedNotice) inbox.Envelope {
	kind = fmt.Sprintf("%s.%s", account.Channel, kind)
	body, _ := json.Marshal(content) // only a time past the year 9999 fails, and the empty body then becomes a dead letter
	return inbox.Envelope{Store: account.Store, Kind: kind, Key: sha256.Sum256([]byte(kind + "\x00" + id)), Body: body}
}
