package app

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/idempotency"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/channel/callback"
	"github.com/awda/awda/internal/channel/wasignup"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/integration/incoming"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/linkhost"
	"github.com/awda/awda/internal/merchant/mailer"
	"github.com/awda/awda/internal/merchant/season"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/internal/message/picture"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/report/overview"
	"github.com/awda/awda/internal/report/weekly"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/salla/guess"
	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/internal/web/console"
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

// parts holds the services of one process, each built with its dependencies.
type parts struct {
	config  Config
	pool    *pgxpool.Pool
	keyring *seal.Keyring
	client  *http.Client
	metrics *prometheus.Registry

	longWork      *longwork.Queue
	inbox         *inbox.Inbox
	stores        *tenant.Stores
	consents      *consent.Ledger
	sallaWebhooks *salla.Webhooks
	salla         *salla.Client
	guesses       *guess.Checker
	policies      *policy.Versions
	outbox        *outbox.Outbox
	engine        *workflow.Engine
	cartViews     cartview.Views
	conversations conversation.Service
	composer      message.Composer
	catalog       *catalog.Catalog
	access        *access.Service
	previews      preview.Service
	reports       *report.Reports
	quota         *quota.Quota
	reconciler    *reconcile.Reconciler
	outgoing      *outgoing.Service
	incoming      incoming.Sources
	idempotency   idempotency.Keys
	optIns        *optin.Service
	templates     watemplate.Service
	signups       wasignup.Signups
	linkHosts     linkhost.Hosts
	mailer        mailer.Service
	weekly        weekly.Emails
}

// wire builds every part. It touches neither the database nor the network.
func wire(c Config, pool *pgxpool.Pool, longWork *longwork.Queue, keyring *seal.Keyring) (*parts, error) {
	p := &parts{
		config: c, pool: pool, longWork: longWork, keyring: keyring,
		client: newClient(), metrics: prometheus.NewRegistry(), policies: new(policy.Versions),
	}
	p.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	// The order matters, since each area uses parts that the earlier ones have built.
	p.wireInbox(c)
	p.wireStores(c)
	p.wireConsent(c)
	p.wireRecovery(c)
	p.wireReports(c)
	teamErr := p.wireTeam(c)
	p.wireChannelSetup(c)
	p.wireIntegrations(c)
	return p, errors.Join(teamErr, p.wireReconciler(c))
}

// wireInbox builds the inbox, with a decoder for each kind of sender.
func (p *parts) wireInbox(c Config) {
	p.sallaWebhooks = salla.NewWebhooks(c.SallaWebhookSecret, p.keyring)
	p.inbox = inbox.New(inbox.Config{
		Pool: p.pool, Sealer: p.keyring.Packing(pack.Events), Hasher: p.keyring,
		Decoders: map[string]inbox.Decoder{
			sallaSource: p.sallaWebhooks, callback.DecoderName: callback.Decoder{}, incoming.DecoderName: incoming.Decoder{},
		},
		Now: c.Now, Poll: c.Poll, RetryBase: c.RetryBase, Logger: c.Logger, Metrics: p.metrics,
	})
}

// wireStores builds the record of stores, the client that calls Salla with each store's token and quota, and the check
// of what that client assumes.
func (p *parts) wireStores(c Config) {
	p.stores = tenant.New(tenant.Config{
		Pool: p.pool, Inbox: p.inbox, Policies: p.policies, Sealer: p.keyring, Hasher: p.keyring,
		OnUninstall: []func(context.Context, pgx.Tx, shop.StoreID) error{wasignup.Abandon},
		Providers:   p.providersByName(), CallbackURL: c.PublicURL + callback.Route, PrivateLinks: c.privateLinks(),
		OptOutPercent: c.GuardOptOutPercent, ComplaintPercent: c.GuardComplaintPercent,
		Now: c.Now, Poll: c.Poll, Lease: c.Lease, RetryBase: c.RetryBase, Logger: c.Logger,
	})
	p.quota = quota.New(quota.Config{Pool: p.pool, Now: c.Now, RetryBase: c.RetryBase, Logger: c.Logger, Metrics: p.metrics})
	p.salla = salla.NewClient(salla.ClientConfig{
		Origin: c.SallaAPIURL, HTTP: p.client, Timeout: c.CallTimeout, Now: c.Now, Tokens: p.stores, Quota: p.quota, AppID: c.SallaAppID,
		AccountsOrigin: c.SallaAccountsURL, ClientID: c.SallaClientID, ClientSecret: c.SallaClientSecret,
		HookMark: p.sallaWebhooks.HookMark,
	})
	p.guesses = guess.New(guess.Config{
		Pool: p.pool, Inbox: p.inbox, Decoder: sallaSource, Webhooks: p.sallaWebhooks, WebhookURL: c.PublicURL + sallaWebhookPath,
		Client: p.salla, Records: guessRecords{p}, Hasher: p.keyring, Now: c.Now, Poll: c.slowPoll(), Logger: c.Logger,
	})
}

// wireConsent builds the consent ledger, and the storefront's prompt that adds to it.
func (p *parts) wireConsent(c Config) {
	p.consents = consent.New(consent.Config{
		Pool: p.pool, LongWork: p.longWork, Inbox: p.inbox, Hasher: p.keyring, Sealer: p.keyring, Now: c.Now, Metrics: p.metrics,
	})
	p.optIns = optin.New(optin.Config{
		Pool: p.pool, Consents: p.consents, Hasher: p.keyring, Sealer: p.keyring, StoreID: salla.StoreID, PrivacyURL: c.privacyURL,
		Now: c.Now, Poll: c.slowPoll(), Logger: c.Logger,
	})
}

// wireRecovery builds the path from an abandoned cart to a reminder, and the reads of what happened on it.
func (p *parts) wireRecovery(c Config) {
	p.composer = message.Composer{
		PublicURL: c.PublicURL, Pool: p.pool, Hasher: p.keyring, Sealer: p.keyring, UtilityTemplates: watemplate.UtilityTemplates,
		Pictures: picture.New(picture.Config{
			Pool: p.pool, Accounts: p.stores, Trusted: c.TrustedNetworks, Timeout: c.CallTimeout, Now: c.Now, Logger: c.Logger,
		}),
	}
	p.catalog = catalog.New(catalog.Config{
		Pool: p.pool, Inbox: p.inbox, Reader: p.salla, Now: c.Now, Poll: c.Poll, Lease: c.Lease, Patience: c.CallTimeout / 2, Logger: c.Logger,
	})
	p.outbox = outbox.New(outbox.Config{
		Pool: p.pool, Sealer: p.keyring.Packing(pack.Messages), Accounts: p.stores,
		Now: c.Now, Poll: c.Poll, Lease: c.Lease, RetryBase: c.RetryBase, Logger: c.Logger, Metrics: p.metrics,
	})
	p.engine = workflow.New(workflow.Config{
		Pool: p.pool, Inbox: p.inbox, Policies: p.policies, Outbox: p.outbox,
		Conversations: conversation.Receiver{Hasher: p.keyring, Sealer: p.keyring, Now: c.Now},
		Reader:        p.salla, Coupons: p.salla, Stores: p.stores, Consents: p.consents,
		Catalog: p.catalog, Clicks: links.LastClicks, Hasher: p.keyring, Sealer: p.keyring, Composer: p.composer, OptIns: p.optIns,
		CartErasers: []func(*pgx.Batch, shop.StoreID, []shop.CartID){
			links.EraseCarts, conversation.EraseCarts, optin.EraseCarts, access.EraseCarts,
		},
		Now: c.Now, Poll: c.Poll, Lease: c.Lease, RetryBase: c.RetryBase,
		ReadFreshFor: c.CallTimeout, UnknownGrace: c.UnknownGrace, Logger: c.Logger, Metrics: p.metrics,
	})
	p.cartViews = cartview.Views{Pool: p.pool, Outbox: p.outbox, Hasher: p.keyring, Sealer: p.keyring, Now: c.Now}
	p.conversations = conversation.Service{
		Pool: p.pool, Inbox: p.inbox, Outbox: p.outbox, Engine: p.engine, Stores: p.stores, Consents: p.consents, Carts: p.cartViews,
		Composer: p.composer, Hasher: p.keyring, Sealer: p.keyring, Now: c.Now, Logger: c.Logger,
	}
}

// wireReports builds the reports, and the previews of messages that they use.
func (p *parts) wireReports(c Config) {
	p.previews = preview.Service{
		Pool: p.pool, Stores: p.stores, Consents: p.consents, Engine: p.engine, Reader: p.salla, Composer: p.composer,
		Catalog: p.catalog, Now: c.Now,
	}
	p.reports = report.New(report.Config{
		Pool: p.pool, LongWork: p.longWork, Stores: p.stores, Policies: p.policies, Previews: p.previews,
		Catalog: p.catalog, Sealer: p.keyring, Now: c.Now, Poll: c.slowPoll(), Lease: c.Lease, Logger: c.Logger,
	})
}

func (p *parts) overviews() overview.Overviews {
	c := p.config
	return overview.Overviews{
		Pool: p.pool, Stores: p.stores, Reports: p.reports, CartViews: p.cartViews, Templates: p.templates, Policies: p.policies,
		Now: c.Now, Poll: c.slowPoll(), Lease: c.Lease, Logger: c.Logger,
	}
}

func (p *parts) seasons() season.Service {
	c := p.config
	return season.Service{
		Pool: p.pool, Stores: p.stores, Policies: p.policies, Access: p.access, Now: c.Now, Poll: c.slowPoll(), Logger: c.Logger,
	}
}

// wireChannelSetup builds what prepares a store's channels: WhatsApp's templates and sign-up, and link hosts.
func (p *parts) wireChannelSetup(c Config) {
	p.templates = watemplate.Service{
		Pool: p.pool, Stores: p.stores, Seasons: p.seasons(),
		PublicURL: c.PublicURL, CartRoute: links.CartRoute, ExamplePicture: picture.Example,
		Now: c.Now, Poll: c.slowPoll(), Lease: c.Lease, RetryBase: c.RetryBase, Logger: c.Logger,
	}
	p.signups = wasignup.Signups{
		Page: wasignup.Page{
			AppID: c.MetaAppID, ConfigID: c.MetaConfigID, Origin: strings.ToLower(strings.TrimRight(c.MetaPageURL, "/")),
			ScriptOrigin: strings.TrimRight(c.MetaScriptURL, "/"), DialogOrigin: strings.TrimRight(c.MetaDialogURL, "/"),
		},
		Pool: p.pool, Stores: p.stores, Sealer: p.keyring, Hasher: p.keyring, CallTimeout: c.CallTimeout, Now: c.Now,
	}
	if app, set := c.metaApp(p.client); set {
		p.signups.Meta = app
	}
	p.linkHosts = linkhost.Hosts{
		Pool: p.pool, Stores: p.stores, Hasher: p.keyring, PublicURL: c.PublicURL, Trusted: c.TrustedNetworks,
		Now: c.Now, Poll: c.slowPoll(), Lease: c.Lease, CallTimeout: c.CallTimeout, Logger: c.Logger,
	}
}

// wireIntegrations builds what merchants' own systems use: webhooks in both directions, and idempotency keys.
func (p *parts) wireIntegrations(c Config) {
	p.outgoing = outgoing.New(outgoing.Config{
		Pool: p.pool, Hasher: p.keyring, Sealer: p.keyring, Trusted: c.TrustedNetworks,
		Now: c.Now, Poll: c.Poll, Timeout: c.CallTimeout, Lease: c.Lease, Logger: c.Logger, Metrics: p.metrics,
	})
	p.incoming = incoming.Sources{
		Pool: p.pool, Inbox: p.inbox, Consents: p.consents, Hasher: p.keyring, Sealer: p.keyring, PublicURL: c.PublicURL,
		Now: c.Now, Poll: c.Poll, Logger: c.Logger,
	}
	p.idempotency = idempotency.Keys{Pool: p.pool, Hasher: p.keyring, Sealer: p.keyring, Now: c.Now}
}

// wireTeam builds the sign-in of a store's team, and their emails: alerts, invitations and the week's figures.
func (p *parts) wireTeam(c Config) (err error) {
	p.access = &access.Service{
		Pool: p.pool, Hasher: p.keyring, Sealer: p.keyring, Platform: p.guesses.Dashboard(), AdminToken: c.AdminToken,
		Now: c.Now, Logger: c.Logger,
	}
	p.mailer = mailer.Service{
		Words: console.Translator{}, PublicURL: c.PublicURL, Pool: p.pool, Stores: p.stores, Sealer: p.keyring,
		Now: c.Now, Poll: c.slowPoll(), Lease: c.Lease, RetryBase: c.RetryBase, Logger: c.Logger,
	}
	if p.mailer.Sender, err = c.mailSender(); err != nil {
		return err
	}
	p.mailer.Hosts, err = c.hostAddresses()
	p.weekly = weekly.Emails{
		Pool: p.pool, Stores: p.stores, Reports: p.reports, Mailer: p.mailer,
		Now: c.Now, Poll: c.slowPoll(), Lease: c.Lease, Logger: c.Logger,
	}
	return err
}

// wireReconciler builds the sweeps and the checks of webhook subscriptions.
func (p *parts) wireReconciler(c Config) error {
	schedule, err := parseSchedule(c.ReconcileSchedule)
	if err != nil {
		return err
	}
	p.reconciler = reconcile.New(reconcile.Config{
		Pool: p.pool, Engine: p.engine, Stores: p.stores, Lists: p.salla, Subscriptions: p.salla,
		WebhookURL: c.PublicURL + sallaWebhookPath, Schedule: schedule,
		Now: c.Now, Poll: c.Poll, Lease: c.Lease, RetryBase: c.RetryBase, Logger: c.Logger, Metrics: p.metrics,
	})
	return nil
}

// newClient returns the HTTP client for Salla and the providers. The host sets their URLs, so it needs no guard
// against private addresses.
func newClient() *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 256,
		// Drop idle connections sooner than servers do. A send on a connection that the server has just closed would have
		// an unknown outcome.
		IdleConnTimeout: 4 * time.Second,
	}}
}
