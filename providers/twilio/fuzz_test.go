package twilio_test

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"testing"

	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
)

func FuzzCallbacks(f *testing.F) {
	providertest.FuzzCallbacks(f, providertest.Callbacks{
		Listener:  func(t *testing.T) providers.Listener { return senderAt(t, "http://127.0.0.1") },
		Signature: "X-Twilio-Signature",
		Sign:      sign,
		Bodies: []string{
			"MessageSid=SM1&MessageStatus=undelivered&ErrorCode=21610&To=%2B966550000001",
			"MessageSid=SM2&From=%2B966550000001&Body=STOP&OptOutType=STOP",
			"MessageSid=SM%ff&MessageStatus=sent",
			`{"MessageSid":"SM3","MessageStatus":"delivered","Note":"100%"}`,
		},
	})
}

// sign signs a form by its fields, and any other body by its hash.
func sign(c *providers.Callback) {
	form, err := url.ParseQuery(string(c.Body))
	if err != nil {
		form, c.URL = nil, fmt.Sprintf("%s&bodySHA256=%x", c.URL, sha256.Sum256(c.Body))
	}
	mac := hmac.New(sha1.New, []byte("12345"))
	fmt.Fprint(mac, c.URL)
	for _, name := range slices.Sorted(maps.Keys(form)) {
		for _, value := range slices.Sorted(slices.Values(form[name])) {
			fmt.Fprint(mac, name+value)
		}
	}
	c.Header.Set("X-Twilio-Signature", base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}
