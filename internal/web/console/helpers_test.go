package console_test

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func liveStore(t *testing.T) (*world.World, *world.Store) {
	t.Helper()
	w := worldtest.New(t)
	return w, w.LiveStore("دار الورد", worldtest.Policy("", "1h", "24h"))
}

// cartsInReview returns carts whose first reminder went out unconfirmed, and that now wait for review.
func cartsInReview(s *world.Store, count int) (carts []fakesalla.Cart) {
	for range count {
		shopper := s.Consenting("سارة")
		s.SMS.Script(shop.Address(shopper.Phone), fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndDrop, Hidden: true})
		carts = append(carts, s.Abandon(fakesalla.Cart{Shopper: shopper}))
		s.World.Skip(time.Minute)
	}
	s.World.Skip(time.Hour)
	s.World.Skip(time.Hour + time.Minute)
	return carts
}

// signIn opens a browser in English, by the sign-in form.
func signIn(t *testing.T, w *world.World, key string) *browsertest.Browser {
	t.Helper()
	b := browsertest.Open(t)
	b.Resize(1280)
	b.Go(w.URL() + "/sign-in?lang=en")
	b.Fill("key", key)
	b.Click("button.primary")
	b.Sees(".top", "Sign out")
	return b
}

func menu(path string) string { return fmt.Sprintf(`.menu [href$=%q]`, path) }

var tagPattern = regexp.MustCompile(`<[^>]*>|[\x{2068}\x{2069}]`)

// expectPage checks a reply's status, and that its text has some phrases.
func expectPage(t *testing.T, reply world.Reply, status int, phrases ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(html.UnescapeString(tagPattern.ReplaceAllString(reply.Body, ""))), " ")
	if reply.Status != status {
		t.Errorf("got %d, want %d: %.1500s", reply.Status, status, text)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the page lacks %q: %.1500s", phrase, text)
		}
	}
}

func get[T any](s *world.Store, path string) T {
	return world.Decode[T](s.World, s.World.Must(http.MethodGet, s.Path(path), ""))
}
