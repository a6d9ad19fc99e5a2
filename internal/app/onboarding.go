package app

import (
	"errors"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/awda/awda/internal/channel/callback"
	"github.com/awda/awda/internal/channel/wasignup"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/merchant/linkhost"
	"github.com/awda/awda/internal/merchant/mailer"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/web/console"
)

// Nobody waits on this work by the second, so it is looked for less often.
const (
	pollsPerChore  = 4
	pollsPerReview = 20
)

// onboarding are the parts that take a store from install to reachable shoppers.
type onboarding struct {
	optIns    *optin.Service
	approvals watemplate.Service
	signups   wasignup.Signups
	linkHosts linkhost.Hosts
	letters   mailer.Service
}

// Snippet returns the storefront script of the installation at a URL.
func Snippet(publicURL string) (string, error) {
	if !isBaseURL(publicURL) {
		return "", errors.New("AWDA_PUBLIC_URL: must be an http or https URL with no query")
	}
	return salla.Snippet(publicURL), nil
}

func (p *parts) wireOnboarding() (err error) {
	c := p.config
	poll := pollsPerChore * c.Poll
	p.optIns = optin.New(optin.Config{
		Pool: p.pool, Consents: p.consents, Hasher: p.keyring, Sealer: p.keyring, StoreID: salla.StoreID, Now: c.Now, Poll: poll, Logger: c.Logger,
	})
	p.approvals = watemplate.Service{
		Pool: p.pool, Stores: p.stores, LinkBase: p.composer.CartLinkBase(),
		Now: c.Now, Poll: poll, Lease: c.Lease, RetryBase: c.RetryBase, Logger: c.Logger,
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
		Now: c.Now, Poll: poll, Lease: c.Lease, CallTimeout: c.CallTimeout, Logger: c.Logger,
	}
	p.letters = mailer.Service{
		Words: console.Translator{}, PublicURL: c.PublicURL, Pool: p.pool, Stores: p.stores, Sealer: p.keyring,
		Now: c.Now, Poll: poll, Lease: c.Lease, RetryBase: c.RetryBase, Logger: c.Logger,
	}
	if p.letters.Sender, err = c.sender(); err != nil {
		return err
	}
	p.letters.Hosts, err = c.hosts()
	return err
}

func (p *parts) mountOnboarding(router chi.Router) {
	p.optIns.Mount(router)
	p.linkHosts.Mount(router)
	if app, set := p.config.metaApp(p.client); set {
		callback.Routes{Inbox: p.inbox, Hasher: p.keyring, Logger: p.config.Logger}.MountApp(router, app, p.signups.CallbackAccounts)
	}
}
