package optin

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/awda/awda/internal/base/bodylimit"
	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/shop"
)

const (
	maxPostBytes   = 4000
	requestTimeout = 10 * time.Second
)

var idPattern = regexp.MustCompile(`^[0-9A-Za-z_-]{1,64}$`)

// event is what a page reports.
type event string

const (
	asked    event = "asked"
	agreed   event = "agreed"
	declined event = "declined"
	repeated event = "repeated" // an earlier yes, for a later cart

	confirmed event = "confirmed" // only Awda counts these
)

func (e event) consents() bool { return e == agreed || e == repeated }

// post is a request's body. Whatever else it holds is ignored.
type post struct {
	Store    string          `json:"store"`
	Cart     shop.CartID     `json:"cart"`
	Customer shop.CustomerID `json:"customer"`
	Event    event           `json:"event"`
	Version  int             `json:"version"`
	Language shop.Language   `json:"language"`
}

func (p post) valid() bool {
	if p.Event.consents() {
		return idPattern.MatchString(p.Store) && idPattern.MatchString(string(p.Cart)) && idPattern.MatchString(string(p.Customer))
	}
	return idPattern.MatchString(p.Store) && (p.Event == asked || p.Event == declined)
}

// Mount adds the public routes to a router. Any site may call them, without cookies.
func (s *Service) Mount(router chi.Router) {
	public := router.With(middleware.SetHeader("Access-Control-Allow-Origin", "*"))
	public.Get("/storefront/prompts/{store}", s.handlePrompt)
	public.Post("/storefront/consents", s.handlePost)
	public.Options("/storefront/consents", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
		w.WriteHeader(http.StatusNoContent)
	})
}

// link is shown under the question. It is no part of a version, since it follows the host's settings.
type link struct {
	Label string `json:"label"`
	URL   string `json:"url"`
}

// handlePrompt answers 204 for a store that does not ask, so that its pages log no error.
func (s *Service) handlePrompt(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	store, err := s.findStore(ctx, chi.URLParam(r, "store"))
	if err != nil {
		s.fail(w, err)
		return
	}
	w.Header().Set("Cache-Control", "public, max-age=60")
	if store == nil || store.Name == "" {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	language := store.chooseLanguage(shop.Language(r.URL.Query().Get("language")))
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct { // a failure means that the browser has gone
		Text
		Version  int           `json:"version"`
		Language shop.Language `json:"language"`
		Privacy  link          `json:"privacy"`
	}{store.Texts[language], store.Version, language, link{Label: PrivacyLabel(language), URL: s.config.PrivacyURL(language)}})
}

func (s *Service) findStore(ctx context.Context, platformID string) (*storefront, error) {
	if !idPattern.MatchString(platformID) {
		return nil, nil
	}
	return s.lookups.Do(ctx, struct{}{}, s.config.StoreID(platformID))
}

func (s *Service) handlePost(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPostBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the body is over 4 kB", http.StatusRequestEntityTooLarge)
		return
	}
	if err := bodylimit.Input().Check(body); err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	p := post{Event: agreed}
	if err != nil || json.Unmarshal(body, &p) != nil || !p.valid() {
		http.Error(w, "the body must be JSON with the ids of a store, a cart and a customer, as strings", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	switch err := s.acceptPost(ctx, p, throttle.ClientNetwork(r)); {
	case errors.Is(err, errTooMany):
		w.Header().Set("Retry-After", strconv.Itoa(int(rateWindow.Seconds())))
		http.Error(w, err.Error(), http.StatusTooManyRequests)
	case err != nil:
		s.fail(w, err)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
}

func (s *Service) fail(w http.ResponseWriter, err error) {
	if !errors.Is(err, context.Canceled) {
		s.config.Logger.Warn("cannot answer a storefront", "error", err)
	}
	http.Error(w, "try again later", http.StatusServiceUnavailable)
}
