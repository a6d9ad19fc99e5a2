package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestOpenAPIDocumentDescribesEveryEvent(t *testing.T) {
	w := worldtest.New(t)
	described := get[struct {
		Webhooks map[feed.Type]struct{ Post struct{ Summary string } }
	}](w, "/openapi.json").Webhooks
	for _, kind := range append(feed.Types(), "batch", "ping") {
		if described[kind].Post.Summary == "" {
			t.Errorf("%s is not described", kind)
		}
	}
}

type cartState struct {
	ID, State string
	Sequence  int
}

func TestAfterAnOutageAndALateEventALookupGivesTheCurrentView(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(`"events": ["cart.scheduled"]`)
	e.AnswerStatus(http.StatusServiceUnavailable)
	cart, other := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")}), s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("Hind")})
	w.Settle()
	w.Deliver(s.CartPurchased(cart))
	e.AnswerStatus(http.StatusOK)
	w.Pass(3 * time.Minute)

	late := world.Decode[struct{ Data cartState }](w, world.Reply{Body: e.Received()[1].Body}).Data
	lookUp := func(ids string) world.Reply {
		return w.Call(http.MethodPost, s.Path("/carts/lookup"), `{"ids": [`+ids+`]}`)
	}
	carts := world.Decode[struct{ Carts []cartState }](w, lookUp(fmt.Sprintf(`%q, "unknown", %q`, cart.ID, other.ID))).Carts
	assert.Equal(t, "the late event, and the carts", []string{late.State, carts[0].State, carts[1].State},
		[]string{"scheduled", "converted", "suppressed"})
	assert.Equal(t, "the sequence shows which is newer", carts[0].Sequence > late.Sequence, true)

	assert.Equal(t, "100 ids", lookUp(strings.Repeat(`"1",`, 99)+`"1"`).Body, "{\"carts\":[]}\n")
	expectProblem(t, w, "101 ids", lookUp(strings.Repeat(`"1",`, 100)+`"1"`), http.StatusUnprocessableEntity, "ids")
	expectProblem(t, w, "an id with NUL", lookUp(`"\u0000"`), http.StatusUnprocessableEntity, "ids[0]")
}

func TestCartsCanBeListedByWhenTheyChanged(t *testing.T) {
	w, s := liveStore(t)
	changed := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Hind")})
	w.Skip(10 * time.Minute)
	path := s.Path("/carts?updated_since=" + w.Clock.Now().Format(time.RFC3339))
	assert.Equal(t, "before the change", get[struct{ Carts []withID }](w, path).Carts, []withID{})
	w.Deliver(s.CartPurchased(changed))
	w.Settle()
	open := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Noura")})
	w.Settle()
	closed := s.View(changed)
	for query, want := range map[string][]withID{
		"":                             {{string(open.ID)}, {string(changed.ID)}},
		"&state=converted":             {{string(changed.ID)}},
		"&state=" + s.View(open).State: {{string(open.ID)}},
		"&reason=" + closed.Reason:     {{string(changed.ID)}},
		"&reason=no_consent":           {},
	} {
		assert.Equal(t, "after it"+query, get[struct{ Carts []withID }](w, path+query).Carts, want)
	}

	pgtest.CopyCart(t, w.Pool, changed.ID, 2500) // too many to sort
	assert.Equal(t, "among many", get[struct{ Carts []withID }](w, path+"&limit=2").Carts,
		[]withID{{string(open.ID)}, {string(changed.ID) + "-999"}})
}

func TestEachKeyHasARateLimitAndTheAdminTokenNone(t *testing.T) {
	w, s := liveStore(t)
	key := s.Key("viewer")
	call := func(key string) string {
		reply := w.Fetch(http.MethodGet, w.URL()+"/api/v1"+s.Path(""), key, "")
		return fmt.Sprint(reply.Status, " ", reply.Header.Get("X-RateLimit-Remaining"), "/", reply.Header.Get("X-RateLimit-Limit"))
	}
	assert.Equal(t, "the first call", call(key), "200 599/600")
	execute(t, w, `UPDATE throttles SET used = 599`)
	assert.Equal(t, "the last", call(key), "200 0/600")
	refused := w.Fetch(http.MethodGet, w.URL()+"/api/v1"+s.Path(""), key, "")
	expectProblem(t, w, "one more", refused, http.StatusTooManyRequests)
	if wait, err := time.ParseDuration(refused.Header.Get("Retry-After") + "s"); err != nil || wait <= 0 || wait > time.Minute ||
		refused.Header.Get("X-RateLimit-Reset") != refused.Header.Get("Retry-After") {
		t.Errorf("its headers: %v", refused.Header)
	}
	assert.Equal(t, "another key", call(s.Key("viewer")), "200 599/600")
	assert.Equal(t, "the admin token", call(w.Config.AdminToken), "200 /")
	w.Skip(time.Minute)
	assert.Equal(t, "a minute later", call(key), "200 599/600")
}
