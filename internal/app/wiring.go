package app

import (
	"context"
	"net/http"
	"time"

	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/channel/callback"
	"github.com/awda/awda/internal/channel/wasignup"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/message/preview"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/idempotency"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/integration/incoming"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	sallaSource      = "salla"
	sallaWebhookPath = "/webhooks/salla"
	sallaWebhookMiB  = 1
)

// parts are the packages of one process, joined.
type parts struct {
	config  Config
	pool    *pgxpool.Pool
	keyring *seal.Keyring
	client  *http.Client
	metrics *prometheus.Registry

	longWork   *longwork.Queue
	inbox      *inbox.Inbox
	stores     *tenant.Stores
	consents   *consent.Ledger
	webhooks   *salla.Webhooks
	salla      *salla.Client
	engine     *workflow.Engine
	cartViews  cartview.Views
	replies    conversation.Replies
	composer   message.Composer
	access     *access.Service
	previews   preview.Service
	reports    *report.Reports
	quota      *quota.Quota
	reconciler *reconcile.Reconciler
	outgoing   *outgoing.Service
	sources    incoming.Sources
	keys       idempotency.Keys
	onboarding
}

func wire(c Config, pool *pgxpool.Pool, longWork *longwork.Queue, keyring *seal.Keyring) (*parts, error) {
	schedule, err := parseSchedule(c.ReconcileSchedule)
	if err != nil {
		return nil, err
	}
	p := &parts{config: c, pool: pool, longWork: longWork, keyring: keyring, client: newClient(), metrics: prometheus.NewRegistry()}
	p.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	policies := new(policy.Versions)

	p.webhooks = salla.NewWebhooks(c.SallaWebhookSecret, keyring)
	p.inbox = inbox.New(inbox.Config{
		Pool: pool, Sealer: keyring, Hasher: keyring,
		Decoders: map[string]inbox.Decoder{sallaSource: p.webhooks, callback.DecoderName: callback.Decoder{}, incoming.DecoderName: incoming.Decoder{}},
		Now:      c.Now, Poll: c.Poll, RetryBase: c.RetryBase, Logger: c.Logger, Metrics: p.metrics,
	})
	p.stores = tenant.New(tenant.Config{
		Pool: pool, Inbox: p.inbox, Policies: policies, Sealer: keyring, Hasher: keyring,
		OnUninstall: []func(context.Context, pgx.Tx, shop.StoreID) error{wasignup.Abandon},
		Providers:   p.providersByName(), CallbackURL: c.PublicURL + callback.Route, PrivateLinks: c.privateLinks(),
		Now: c.Now, Poll: c.Poll, Lease: c.Lease, RetryBase: c.RetryBase, Logger: c.Logger,
	})
	p.consents = consent.New(consent.Config{
		Pool: pool, LongWork: longWork, Inbox: p.inbox, Hasher: keyring, Sealer: keyring, Now: c.Now, Metrics: p.metrics,
	})
	p.quota = quota.New(quota.Config{Pool: pool, Now: c.Now, RetryBase: c.RetryBase, Logger: c.Logger, Metrics: p.metrics})
	p.salla = salla.NewClient(salla.ClientConfig{
		Origin: c.SallaAPIURL, HTTP: p.client, Timeout: c.CallTimeout, Now: c.Now, Tokens: p.stores, Quota: p.quota, AppID: c.SallaAppID,
		AccountsOrigin: c.SallaAccountsURL, ClientID: c.SallaClientID, ClientSecret: c.SallaClientSecret,
	})
	p.access = &access.Service{Pool: pool, Hasher: keyring, Sealer: keyring, Platform: p.salla, AdminToken: c.AdminToken, Now: c.Now, Logger: c.Logger}
	details := catalog.Cache{Now: c.Now}
	p.composer = message.Composer{PublicURL: c.PublicURL, Details: details, Hasher: keyring, Sealer: keyring}
	if err := p.wireOnboarding(); err != nil {
		return nil, err
	}
	messages := outbox.New(outbox.Config{
		Pool: pool, Sealer: keyring, Accounts: p.stores,
		Now: c.Now, Poll: c.Poll, Lease: c.Lease, RetryBase: c.RetryBase, Logger: c.Logger, Metrics: p.metrics,
	})
	p.cartViews = cartview.Views{Pool: pool, Outbox: messages, Hasher: keyring, Sealer: keyring, Now: c.Now}
	p.replies = conversation.Replies{Pool: pool, Sealer: keyring, Now: c.Now}
	p.engine = workflow.New(workflow.Config{
		Pool: pool, Inbox: p.inbox, Policies: policies, Outbox: messages, Replies: p.replies,
		Reader: p.salla, Coupons: p.salla, Stores: p.stores, Consents: p.consents, Enricher: details, Hasher: keyring, Sealer: keyring,
		Composer: p.composer, OptIns: p.optIns,
		CartErasers: []func(*pgx.Batch, shop.StoreID, []shop.CartID){message.EraseCarts, conversation.EraseCarts, optin.EraseCarts},
		Now:         c.Now, Poll: c.Poll, Lease: c.Lease, RetryBase: c.RetryBase,
		ReadFreshFor: c.CallTimeout, UnknownGrace: c.UnknownGrace, Logger: c.Logger, Metrics: p.metrics,
	})
	p.previews = preview.Service{Pool: pool, Stores: p.stores, Consents: p.consents, Engine: p.engine, Reader: p.salla, Composer: p.composer, Now: c.Now}
	p.reports = report.New(report.Config{
		Pool: pool, LongWork: longWork, Stores: p.stores, Policies: policies, Previews: p.previews, Sealer: keyring, Now: c.Now,
	})
	p.reconciler = reconcile.New(reconcile.Config{
		Pool: pool, Engine: p.engine, Stores: p.stores, Lists: p.salla, Subscriptions: p.salla,
		WebhookURL: c.PublicURL + sallaWebhookPath, Schedule: schedule,
		Now: c.Now, Poll: c.Poll, Lease: c.Lease, RetryBase: c.RetryBase, Logger: c.Logger, Metrics: p.metrics,
	})
	p.outgoing = outgoing.New(outgoing.Config{
		Pool: pool, Hasher: keyring, Sealer: keyring, Trusted: c.TrustedNetworks,
		Now: c.Now, Poll: c.Poll, Timeout: c.CallTimeout, Lease: c.Lease, Logger: c.Logger, Metrics: p.metrics,
	})
	p.sources = incoming.Sources{
		Pool: pool, Inbox: p.inbox, Consents: p.consents, Hasher: keyring, Sealer: keyring, PublicURL: c.PublicURL, Now: c.Now, Poll: c.Poll, Logger: c.Logger,
	}
	p.keys = idempotency.Keys{Pool: pool, Hasher: keyring, Sealer: keyring, Now: c.Now}
	return p, nil
}

// eventRouter shows each event to the stores before the workflow and the
// reconciler, which need the store to exist.
type eventRouter struct {
	*tenant.Stores
	inbox.Erasures
	engine     *workflow.Engine
	reconciler *reconcile.Reconciler
	sources    incoming.Sources
	approvals  watemplate.Service
}

func (r eventRouter) Consume(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	if err := r.Apply(ctx, tx, store, events); err != nil {
		return err
	}
	translated, err := r.sources.Apply(ctx, tx, store, events)
	if err != nil {
		return err
	}
	if err := r.ApplyPlans(ctx, tx, store, events); err != nil {
		return err
	}
	if err := r.approvals.Apply(ctx, tx, store, events); err != nil {
		return err
	}
	if err := r.engine.Apply(ctx, tx, store, translated); err != nil {
		return err
	}
	return r.reconciler.Apply(ctx, tx, store, events)
}

// newClient returns the client for the origins that the operator has set.
func newClient() *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 256,
		// Shorter than servers wait: a send on a connection that the other side
		// has just closed would be an unknown outcome.
		IdleConnTimeout: 4 * time.Second,
	}}
}
