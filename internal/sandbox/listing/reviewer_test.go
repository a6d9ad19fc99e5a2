package main

import (
	"net/http"
	"net/url"
	"os"
	"testing"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// The store is as docs/operations/listing.md has the host prepare it: newly installed, in shadow mode, with an email account.
func TestReviewerCanFollowTheInstructions(t *testing.T) {
	w := worldtest.New(t)
	s, other := w.OpenStore("Demo"), w.OpenStore("Another")
	s.Install()
	other.Install()
	s.Connect(s.Email)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("Sara")})
	key := s.Key("owner")

	h := host{PublicURL: w.URL()}
	for _, link := range []string{h.SignInURL(), h.PrivacyURL(), h.QuestionsURL()} {
		assert.Equal(t, link, w.Fetch(http.MethodGet, link, "", "").Status, http.StatusOK)
	}
	for _, reviewer := range []world.Visitor{w.SignIn(key, "ar"), w.SignIn(key, "en")} {
		for _, page := range []string{"/carts/" + string(cart.ID), "/policy/edit", "/channels/email", "/consent/storefront"} {
			assert.Equal(t, page, reviewer.Get(s.Page(page)).Status, http.StatusOK)
		}
		assert.Equal(t, "another store's page", reviewer.Get(other.Page("")).Status, http.StatusNotFound)
		reviewer.Post(s.Page("/channels/email/test"), url.Values{"to": {"reviewer@example.com"}})
	}
	assert.Equal(t, "the tests received", len(s.Email.Received("reviewer@example.com")), 2)
}
