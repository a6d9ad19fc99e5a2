package fakeproviders

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"fmt"
	"hash"
	"net/http"
	"net/url"

	"github.com/awda/awda/shop"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

// Callback is a provider's request to Awda, which can be posted any number of times. Posting
// one that the real provider would never make fails with errors.ErrUnsupported.
type Callback struct {
	contentType string
	body        []byte
	query       string // of the URL that the message asked for
	key         string
	sign        func(request *http.Request, key string, body []byte)
	changes     []object // of a WhatsApp callback
	messageID   string   // of the WhatsApp message that it brings
}

// Receipt returns the callback that reports an attempt's status. It does not change what lookups say, which Reveal does.
func (a *Account) Receipt(attempt Attempt, status Status) Callback {
	switch a.Provider {
	case whatsapp:
		return a.whatsAppReceipt(attempt, whatsAppWireStatuses[status])
	case twilio:
		return a.twilioReceipt(attempt, twilioWireStatuses[status])
	case resend:
		return a.resendReceipt(attempt, status)
	case unifonic:
		return unifonicReceipt(attempt, status)
	}
	return Callback{}
}

// FailedWith returns the callback for an attempt that failed with one of WhatsApp's or Twilio's codes.
func (a *Account) FailedWith(attempt Attempt, code int) Callback {
	switch a.Provider {
	case whatsapp:
		return a.whatsAppReceipt(attempt, wireStatus{"failed", code})
	case twilio:
		return a.twilioReceipt(attempt, wireStatus{"undelivered", code})
	}
	return Callback{}
}

// Replied returns the callback for a shopper's reply, by WhatsApp or Twilio.
func (a *Account) Replied(from shop.Address, text string) Callback {
	switch a.Provider {
	case whatsapp:
		return a.Wrote(from, Text(text))
	case twilio:
		return a.twilioReply(from, text)
	}
	return Callback{}
}

// wireStatus is a Status in a provider's own words.
type wireStatus struct {
	status string
	code   int
}

// MessageID returns the id of the WhatsApp message that the callback brings, for an edit or a revocation to name.
func (c Callback) MessageID() string { return c.messageID }

// Forged returns the callback as someone without the account's secret would sign it.
func (c Callback) Forged() Callback {
	c.key = rand.Text()
	return c
}

// Post signs the callback and posts it, with the query that the message's own
// callback URL had. It returns the status of the answer.
func (c Callback) Post(ctx context.Context, client *http.Client, callbackURL string) (int, error) {
	if c.body == nil {
		return 0, fmt.Errorf("this provider makes no such callback: %w", errors.ErrUnsupported)
	}
	if c.query != "" {
		callbackURL += "?" + c.query
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, callbackURL, bytes.NewReader(c.body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", c.contentType)
	if c.sign != nil {
		c.sign(request, c.key, c.body)
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, nil
}

func (a Attempt) callbackQuery() url.Values {
	parsed, err := url.Parse(a.CallbackURL)
	if err != nil {
		return nil
	}
	return parsed.Query()
}

func mac(algorithm func() hash.Hash, key, text string) []byte {
	digest := hmac.New(algorithm, []byte(key))
	digest.Write([]byte(text))
	return digest.Sum(nil)
}
