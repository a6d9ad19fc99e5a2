package inbox_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/shop"
)

// purchases parses webhooks whose body is the id of a cart that was bought.
type purchases struct{ secret []byte }

func (p purchases) Verify(header http.Header, body []byte) bool {
	mac := hmac.New(sha256.New, p.secret)
	mac.Write(body)
	return hmac.Equal([]byte(header.Get("Signature")), hex.AppendEncode(nil, mac.Sum(nil)))
}

func (purchases) Split(body []byte) []inbox.Envelope {
	return []inbox.Envelope{{
		Store: "dates", Kind: "cart.bought", Body: body,
		Key:   sha256.Sum256(body),                               // a repeat has the same key, and is stored once
		Stops: []shop.Identifier{shop.CartID(body).Identifier()}, // the cart gets no reminder while the event is queued
	}}
}

// A route's parser decides what reaches the database. This inbox has none, since a request that is refused is never stored.
func ExampleInbox_Handler() {
	route := inbox.Route{Decoder: "purchases", Parser: purchases{secret: []byte("sesame")}, MaxMiB: 1}
	handler := inbox.New(inbox.Config{}).Handler(route)

	for _, body := range []string{"42", strings.Repeat("4", 2<<20)} {
		response := httptest.NewRecorder()
		request := httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/webhooks", strings.NewReader(body))
		handler.ServeHTTP(response, request)
		fmt.Print(response.Code, " ", response.Body)
	}
	// Output:
	// 401 the signature does not match
	// 413 the body is over 1 MiB
}
