package resend_test

import (
	"fmt"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
)

func FuzzCallbacks(f *testing.F) {
	providertest.FuzzCallbacks(f, providertest.Callbacks{
		Listener:  func(t *testing.T) providers.Listener { return senderAt(t, "http://127.0.0.1") },
		Signature: "Svix-Signature",
		Sign: func(c *providers.Callback) {
			signer, _ := standardwebhooks.NewWebhook(webhookSecret) // the secret is valid
			now := time.Now()
			signature, _ := signer.Sign("msg_1", now, c.Body)
			c.Header.Set("Svix-Id", "msg_1")
			c.Header.Set("Svix-Timestamp", fmt.Sprint(now.Unix()))
			c.Header.Set("Svix-Signature", signature)
		},
		Bodies: []string{
			`{"type":"email.complained","created_at":"2026-03-01T12:00:05+03:00","data":{"email_id":"e1","to":["A@b.co"],"tags":{` + ourTag + `}}}`,
			`{"type":"email.complained","created_at":"2026-03-01T12:00:05+24:00","data":{"tags":{` + ourTag + `}}}`,
			`{"type":"email.sent","created_at":"9999-12-31T23:59:59-03:00","data":{"email_id":"\u0000","tags":{` + ourTag + `}}}`,
			`{"type":"email.bounced","data":{"bounce":{"type":"Transient","subType":"MailboxFull"},"tags":{` + ourTag + `}}}`,
		},
	})
}
