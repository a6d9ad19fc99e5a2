package whatsapp_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
)

func FuzzCallbacks(f *testing.F) {
	providertest.FuzzCallbacks(f, providertest.Callbacks{
		Listener:  func(t *testing.T) providers.Listener { return senderAt(t, nowhere) },
		Signature: "X-Hub-Signature-256",
		Sign: func(c *providers.Callback) {
			mac := hmac.New(sha256.New, []byte(config.AppSecret))
			mac.Write(c.Body)
			c.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		},
		Bodies: []string{
			updates(`"statuses":[{"id":"w1","status":"failed","timestamp":"1800000000","recipient_id":"966550000001",
				"biz_opaque_callback_data":"900000000000000001","errors":[{"code":131050}]},{"id":"w2","status":"read"}]`),
			updates(`"messages":[{"id":"w3","from":"966550000001","text":{"body":"STOP"}},
				{"id":"w4","context":{"id":"w1"},"button":{"text":"إيقاف"}}]`),
			updates(`"statuses":[{"id":"\u0000","status":"sent"}],
				"messages":[{"id":"w5","from":"966550000001","context":{"id":"\u0000"},"text":{"body":"STOP"}}]`),
			`{"entry":[{"id":"1","changes":[{"field":"message_template_status_update","value":{"event":"APPROVED","message_template_name":"a"}},
				{"field":"message_template_status_update","value":{"event":"REJECTED","reason":"SCAM","message_template_name":"\u0000"}}]}]}`,
			updates(`"message_echoes":[{"id":"w6","to":"966550000001","image":{"id":"3","caption":"a"}}],
				"messages":[{"from":"966550000001","edit":{"original_message_id":"w3","message":{"text":{"body":"STOP"}}}}]`),
			updates(`"user_preferences":[{"wa_id":966550000001,"value":"stop","category":"marketing_messages","timestamp":1800000000}]`),
		},
	})
}

func updates(members string) string {
	return `{"entry":[{"changes":[{"value":{"metadata":{"phone_number_id":"2"},` + members + `}}]}]}`
}
