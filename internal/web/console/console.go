// Package console serves the pages in which merchants, marketers and operators
// work. It calls the same code as the API, under the same rules.
package console

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/web"
	"github.com/awda/awda/shop"
)

// Config is what the console needs.
type Config struct {
	web.Services
	LongWork *longwork.Queue
	Pool     *pgxpool.Pool // holds the counters that limit sign-ins
	Sealer   shop.Sealer

	PublicURL    string
	DashboardURL string // the only origin that may frame the pages
	Now          func() time.Time
	Logger       *slog.Logger
}

// storeRoute begins the path of every page about one store.
const storeRoute = "/s/"

// Route is a page or a form.
type Route struct {
	Method, Path string
	// Operations are the API operations that this route offers. The first one decides who may use the route.
	Operations []access.Operation

	handle    handler
	redisplay handler // shows a refused form again, with what was typed
	maxBody   int64
}

// A handler writes the answer to a visit. If it returns an error, it must have written nothing.
type handler func(*visit) error

func page(path string, handle handler, operations ...access.Operation) Route {
	return Route{Method: http.MethodGet, Path: path, Operations: operations, handle: handle}
}

func form(path string, handle, redisplay handler, operations ...access.Operation) Route {
	return Route{Method: http.MethodPost, Path: path, Operations: operations, handle: handle, redisplay: redisplay}
}

// Routes lists everything that needs a session.
func Routes() []Route {
	routes := fleetRoutes()
	for _, group := range [][]Route{
		homeRoutes(), setupRoutes(), settingsRoutes(), guardRoutes(), channelRoutes(), consentRoutes(), policyRoutes(), editorRoutes(),
		cartRoutes(), conversationRoutes(), reviewRoutes(), healthRoutes(), teamRoutes(), shopperRoutes(), reportRoutes(),
		endpointRoutes(), deliveryRoutes(), sourceRoutes(),
		importRoutes(), storefrontRoutes(), whatsAppRoutes(), linkHostRoutes(), alertEmailRoutes(), seasonRoutes(), programmeRoutes(),
	} {
		for _, route := range group {
			route.Path = storeRoute + "{store}" + route.Path
			routes = append(routes, route)
		}
	}
	return routes
}

// Mount adds the console to a router.
func Mount(router chi.Router, config Config) {
	router.Handle(assetRoute+"*", assets())
	router.Group(func(pages chi.Router) {
		pages.Use(config.securityHeaders, http.NewCrossOriginProtection().Handler)
		for _, route := range publicRoutes() {
			pages.Method(route.Method, route.Path, config.serve(route, (*visit).run))
		}
		for _, route := range Routes() {
			for _, operation := range route.Operations {
				operation.MustHaveRule()
			}
			pages.Method(route.Method, route.Path, config.serve(route, (*visit).authorizeAndRun))
		}
		pages.Get(storeRoute+"*", config.serve(page("", notFound), (*visit).run))
	})
}

// securityHeaders sets the headers of every page, and keeps Meta's frame and the other pages on separate origins. Inline
// styles are allowed because previews of email use them, and inherit this content security policy.
func (c Config) securityHeaders(next http.Handler) http.Handler {
	policy := "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob: https: " + c.DashboardURL + "; " +
		"media-src blob:; frame-src 'self' " + c.Channels.Signups.Page.Origin + "; " +
		"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors " + c.DashboardURL
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.onMetaOrigin(r) != (r.URL.Path == metaFrameRoute) {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}
