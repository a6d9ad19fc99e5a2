package callback

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/providers"
)

// appRoute is the one callback URL of the host's Meta app.
const appRoute = Route + "meta"

// App is a service's app that many stores' accounts belong to.
type App interface {
	providers.Handshaker
	// Businesses returns whom a callback is about, if the service signed it.
	Businesses(callback providers.Callback) (ids []string, signed bool)
}

// MountApp adds an app's route. Each of the accounts that callers finds reads only its own news.
func (c Routes) MountApp(router chi.Router, app App, callers func(context.Context, []string) ([]tenant.CallbackAccount, error)) {
	router.Get(appRoute, func(w http.ResponseWriter, r *http.Request) { answerHandshake(w, r, app) })
	router.Post(appRoute, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMiB<<20))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, "the body is too large", http.StatusRequestEntityTooLarge)
			return
		}
		businesses, signed := app.Businesses(providers.Callback{Header: r.Header, Body: body})
		if !signed {
			http.Error(w, "the signature does not match", http.StatusUnauthorized)
			return
		}
		switch found, err := callers(r.Context(), businesses); {
		case err != nil:
			c.unavailable(w, err)
		case len(found) > 0: // news of any other business is acknowledged, or the service would give the app up
			r.Body = io.NopCloser(bytes.NewReader(body))
			c.handler(&request{accounts: found, hasher: c.Hasher}).ServeHTTP(w, r)
		}
	})
}
