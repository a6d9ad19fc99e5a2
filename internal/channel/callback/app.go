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

// App is the host's app at a provider, such as Meta, whose one callback URL serves many stores' accounts.
type App interface {
	providers.Handshaker
	// Businesses returns whom a callback is about, if the service signed it.
	Businesses(callback providers.Callback) (ids []string, signed bool)
}

// MountApp adds an app's route. The lookUp function finds the accounts of the businesses that a callback names, and
// each of those accounts reads only the notices that are about it.
func (c Routes) MountApp(router chi.Router, app App, lookUp func(context.Context, []string) ([]tenant.CallbackAccount, error)) {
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
		switch found, err := lookUp(r.Context(), businesses); {
		case err != nil:
			c.unavailable(w, err)
		case len(found) > 0: // any other callback still gets 200, or the provider would stop calling the app
			r.Body = io.NopCloser(bytes.NewReader(body))
			c.handler(found, "").ServeHTTP(w, r)
		}
	})
}
