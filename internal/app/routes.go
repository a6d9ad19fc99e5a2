package app

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/channel/callback"
	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/internal/web"
	"github.com/awda/awda/internal/web/api"
	"github.com/awda/awda/internal/web/console"
	"github.com/awda/awda/internal/web/public"
	"github.com/awda/awda/internal/web/view"
)

const readyTimeout = 3 * time.Second

func (p *parts) routes() http.Handler {
	c := p.config
	router := chi.NewRouter()
	router.Use(p.observeRequests(), limitConnectionWait)

	sallaRoute := inbox.Route{Decoder: sallaSource, Parser: p.sallaWebhooks, MaxMiB: sallaWebhookMiB, Observe: p.guesses.ObserveDelivery}
	router.Method(http.MethodPost, sallaWebhookPath, p.inbox.Handler(sallaRoute))
	callbacks := callback.Routes{
		PublicURL: c.PublicURL, Stores: p.stores, Inbox: p.inbox, Hasher: p.keyring, Now: c.Now, Logger: c.Logger,
		FollowsReminder: p.conversations.FollowsReminder, NeedsIDs: p.conversations.NeedsIDs,
	}
	callbacks.Mount(router)
	p.incoming.Mount(router)
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	router.Get("/readyz", p.ready)
	router.Method(http.MethodGet, "/metrics",
		api.RequireToken(promhttp.HandlerFor(p.metrics, promhttp.HandlerOpts{}), c.MetricsToken, c.AdminToken))

	links.Handler{
		Pool: p.pool, Hasher: p.keyring, Sealer: p.keyring, Carts: p.cartViews, Stores: p.stores, Consents: p.consents,
		Engine: p.engine, PrivacyURL: c.privacyURL, Now: c.Now, Logger: c.Logger,
	}.Mount(router)
	public.Mount(router, p.publicPages())
	preview.Mount(router)
	p.optIns.Mount(router)
	p.linkHosts.Mount(router)
	if app, set := c.metaApp(p.client); set {
		callbacks.MountApp(router, app, p.signups.CallbackAccounts)
	}
	services := p.webServices()
	api.Mount(router, api.Config{Services: services, Idempotency: p.idempotency, Pool: p.pool, Now: c.Now, Logger: c.Logger})
	console.Mount(router, console.Config{
		Services: services, LongWork: p.longWork, Pool: p.pool, Sealer: p.keyring,
		PublicURL: c.PublicURL, DashboardURL: c.SallaDashboardURL, Now: c.Now, Logger: c.Logger,
	})
	return router
}

func (p *parts) webServices() web.Services {
	reader := view.New(view.Config{
		Pool: p.pool, Stores: p.stores, Engine: p.engine, Consents: p.consents, Inbox: p.inbox, Reconciler: p.reconciler,
		Carts: p.cartViews, Conversations: p.conversations, Catalog: p.catalog, Quotas: p.quota,
		Overviews: p.overviews(),
	})
	return web.Services{
		View: reader, Access: p.access, Stores: p.stores, Mailer: p.mailer, Reports: p.reports, Weekly: p.weekly, Seasons: p.seasons(),
		Conversations: p.conversations,
		Recovery:      web.Recovery{Engine: p.engine, Inbox: p.inbox, Reconciler: p.reconciler},
		Consent:       web.Consent{Ledger: p.consents, OptIns: p.optIns, Retention: p.retention()},
		Channels: web.Channels{
			Providers: p.connectableProviders(), Previews: p.previews, Templates: p.templates, Signups: p.signups, LinkHosts: p.linkHosts,
		},
		Webhooks: web.Webhooks{Outgoing: p.outgoing, Incoming: p.incoming},
	}
}

// limitConnectionWait makes a request fail with 503 if it cannot soon get a database connection, instead of queueing without
// limit.
func limitConnectionWait(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(db.WithAcquireTimeout(r.Context())))
	})
}

// ready answers /readyz. It need not check the migrations, since nothing is served before they are done.
func (p *parts) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := db.Writable(ctx, p.pool); err != nil {
		p.config.Logger.Warn("not ready", "error", err)
		http.Error(w, "the database cannot commit", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// observeRequests times and logs each request. It records the route's pattern and not the path, since paths hold
// tokens.
func (p *parts) observeRequests() func(http.Handler) http.Handler {
	durations := promauto.With(p.metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "awda_http_request_seconds", Help: "Requests served.", Buckets: []float64{0.01, 0.03, 0.1, 0.3, 1, 3},
	}, []string{"route", "status"})
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			began, reply := time.Now(), middleware.NewWrapResponseWriter(w, r.ProtoMajor)
			next.ServeHTTP(reply, r)
			route, status, took := chi.RouteContext(r.Context()).RoutePattern(), cmp.Or(reply.Status(), http.StatusOK), time.Since(began)
			durations.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
			p.config.Logger.Debug("request", "method", r.Method, "route", route, "status", status, "took", took)
		})
	}
}
