package providertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Callbacks is what FuzzCallbacks needs of a provider.
type Callbacks struct {
	Listener func(*testing.T) providers.Listener
	// Sign signs as the service does, and is nil if it signs nothing. It may change the URL's query.
	Sign      func(*providers.Callback)
	Signature string // the header that holds it
	Bodies    []string
}

// FuzzCallbacks checks that a listener keeps its contract, whatever the body and its signature.
func FuzzCallbacks(f *testing.F, c Callbacks) {
	for _, body := range append(c.Bodies, "", "\xff{") {
		f.Add(body, "v1,b2xk")
	}
	f.Fuzz(func(t *testing.T, body, forged string) {
		listener := c.Listener(t)
		callback := providers.Callback{URL: "http://127.0.0.1/cb?ref=900000000000000001", Header: http.Header{}, Body: []byte(body)}
		if c.Sign != nil {
			c.Sign(&callback)
			changed, unsigned := callback, callback
			changed.Body, unsigned.Header = []byte(body+"&a=b"), callback.Header.Clone()
			unsigned.Header.Set(c.Signature, forged)
			if listener.Verify(changed) || listener.Verify(unsigned) {
				t.Error("a body passed without its signature")
			}
		}
		if !listener.Verify(callback) {
			t.Error("a genuine callback was refused")
		}
		notices, _ := listener.Notices(callback) // the readable notices are returned even with an error
		if again, _ := listener.Notices(callback); !slices.EqualFunc(notices, again, func(a, b providers.Notice) bool { return a.ID == b.ID }) {
			t.Error("a repeat has other ids")
		}
		for _, n := range notices {
			if fault := violation(n, c.Sign != nil); fault != "" {
				t.Errorf("%#v %s", n, fault)
			}
		}
	})
}

func violation(n providers.Notice, signed bool) string {
	const longest = 1000 // an index takes no longer key
	channel := shop.SMS
	if strings.Contains(string(n.Address), "@") {
		channel = shop.Email
	}
	address, _ := shop.ParseAddress(channel, string(n.Address))
	_, err := json.Marshal(n.At)
	stored := n.Reference + n.Result.ProviderID + n.Result.Code + n.Template.Name + n.Template.Status + n.Template.Reason
	switch {
	case n.ID == "":
		return "has no id"
	case !signed && n.Kind != providers.Hint:
		return "is believed without a signature"
	case n.Kind == providers.Receipt && (n.Result.Outcome == providers.Unknown || n.Result.Outcome == providers.Retry):
		return "is a receipt that proves nothing"
	case n.Address == "" && n.Recipient == shop.RecipientIDs{} && n.Reference == "" && n.Result.ProviderID == "" && n.Template.Name == "":
		return "names nobody and no message"
	case address != n.Address:
		return "has an address that is not normalised"
	case err != nil || !shop.IsText(stored, longest):
		return fmt.Sprint("cannot be stored: ", err)
	}
	return ""
}
