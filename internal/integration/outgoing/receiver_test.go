package outgoing_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
)

func receiver(hook *standardwebhooks.Webhook, bought func(eventID, cart string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var event struct {
			ID, Type string
			Data     struct{ Cart string }
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		if err != nil || hook.Verify(body, r.Header) != nil || json.Unmarshal(body, &event) != nil {
			w.WriteHeader(http.StatusUnauthorized)
		} else if event.Type == "cart.converted" {
			bought(event.ID, event.Data.Cart) // store it, once for each event id
		}
	}
}

func TestTheDocumentedReceiverHearsOfAPurchase(t *testing.T) {
	w, s := liveStore(t)
	manual, _ := os.ReadFile("../../../docs/reference/webhooks.md")
	source, _ := os.ReadFile("receiver_test.go")
	sample := regexp.MustCompile("(?s)```go\n(.+?)```").FindSubmatch(manual)
	if sample == nil || !strings.Contains(string(source), string(sample[1])) {
		t.Fatal("docs/reference/webhooks.md does not show this file's receiver")
	}
	e := s.OpenEndpoint(`"events": ["cart.converted"]`)
	hook, err := standardwebhooks.NewWebhook(e.Secret)
	if err != nil {
		t.Fatal(err)
	}
	bought := make(chan string, 10)
	e.Answer(receiver(hook, func(_, cart string) { bought <- cart }))
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Deliver(s.CartPurchased(cart))
	w.Settle()
	if len(bought) != 1 || <-bought != string(cart.ID) {
		t.Errorf("it did not hear of the cart once: %+v", logOf(s, ""))
	}
	w.Must(http.MethodPost, e.Path("/secret"), "")
	assert.Equal(t, "under a secret that it does not know", ping(e).Attempts[0].HTTPStatus, http.StatusUnauthorized)
}
