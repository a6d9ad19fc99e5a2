// Package callback takes providers' receipts, replies and opt-outs into the inbox.
package callback

import (
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/bodylimit"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Route is the path of a callback URL, up to its token.
const Route = "/callbacks/"

const maxMiB = 3

var tokenPattern = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

// Routes serves the callback URLs.
type Routes struct {
	PublicURL string // without a trailing slash
	Stores    *tenant.Stores
	Inbox     *inbox.Inbox
	Hasher    shop.Hasher
	Now       func() time.Time
	Logger    *slog.Logger

	FollowsReminder Question // was the person recently reminded, or have they a conversation?
	NeedsIDs        Question // could a stop depend on which number the provider's ids for the person belong to?
}

// Mount adds the routes to a router.
func (c Routes) Mount(router chi.Router) {
	router.Get(Route+"{token}", c.withAccounts(serveHandshake))
	router.Post(Route+"{token}", c.withAccounts(c.receive))
}

func (c Routes) withAccounts(serve func(http.ResponseWriter, *http.Request, []tenant.CallbackAccount)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		accounts, err := []tenant.CallbackAccount(nil), shop.ErrNotFound
		if token := chi.URLParam(r, "token"); tokenPattern.MatchString(token) {
			accounts, err = c.Stores.CallbackAccounts(r.Context(), token)
		}
		switch {
		case errors.Is(err, shop.ErrNotFound):
			http.Error(w, "no channel has this callback URL", http.StatusNotFound)
		case err != nil:
			c.unavailable(w, err)
		default:
			serve(w, r, accounts)
		}
	}
}

func (c Routes) unavailable(w http.ResponseWriter, err error) {
	c.Logger.Error("cannot find a callback's account", "error", err)
	http.Error(w, "the callback was not stored; send it again", http.StatusServiceUnavailable)
}

func serveHandshake(w http.ResponseWriter, r *http.Request, accounts []tenant.CallbackAccount) {
	handshaker, _ := accounts[0].Listener.(providers.Handshaker)
	answerHandshake(w, r, handshaker)
}

func answerHandshake(w http.ResponseWriter, r *http.Request, handshaker providers.Handshaker) {
	if handshaker != nil {
		if answer, ok := handshaker.Handshake(r.URL.Query()); ok {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			_, _ = w.Write([]byte(answer)) // a failure means that the client has gone
			return
		}
	}
	http.Error(w, "the handshake does not match", http.StatusForbidden)
}

func (c Routes) receive(w http.ResponseWriter, r *http.Request, accounts []tenant.CallbackAccount) {
	// The URL as the provider was told it, whatever a proxy has made of the request.
	url := c.PublicURL + Route + chi.URLParam(r, "token")
	if r.URL.RawQuery != "" {
		url += "?" + r.URL.RawQuery
	}
	c.handler(accounts, url).ServeHTTP(w, r)
}

func (c Routes) handler(accounts []tenant.CallbackAccount, url string) http.Handler {
	sender := &request{accounts: accounts, hasher: c.Hasher, now: c.Now(), callback: providers.Callback{URL: url}}
	return c.Inbox.Handler(inbox.Route{Decoder: DecoderName, Parser: sender, MaxMiB: maxMiB, Limits: bodylimit.Events(), Sift: c.sift})
}
