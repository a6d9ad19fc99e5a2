package salla

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/shop"
)

const defaultTimeout = 10 * time.Second

// Tokens keeps the stores' grants.
type Tokens interface {
	// Grant may fail with a *shop.ThrottledError while a refresh is under way.
	Grant(ctx context.Context, store shop.StoreID) (shop.Grant, error)
	// Usable reports whether the store is connected, with a live access token.
	Usable(ctx context.Context, store shop.StoreID) (bool, error)
	// Refused records that Salla turned an access token down.
	Refused(ctx context.Context, store shop.StoreID, accessToken string, why shop.Refusal) error
}

// Quota shares out the calls that each store allows.
type Quota interface {
	// Allowance returns how many calls could be made now.
	Allowance(ctx context.Context, store shop.StoreID, purpose shop.Purpose) (shop.Allowance, error)
	// Take pays for a call, or fails with a *shop.ThrottledError.
	Take(ctx context.Context, store shop.StoreID, cost quota.Cost) (quota.Ticket, error)
	// Settle records how the call went.
	Settle(ctx context.Context, ticket quota.Ticket, reply quota.Reply) error
}

// ClientConfig configures a Client.
type ClientConfig struct {
	Origin  string           // such as "https://api.salla.dev"
	HTTP    *http.Client     // nil for http.DefaultClient
	Timeout time.Duration    // of one API call; zero for ten seconds
	Now     func() time.Time // nil for time.Now
	Tokens  Tokens
	Quota   Quota

	AppID    string                    // for Visitor
	HookMark func(shop.StoreID) string // for Subscribe; see [Webhooks.HookMark]

	// Refresh needs these, and Installer the first.
	AccountsOrigin string // such as "https://accounts.salla.sa"
	ClientID       string
	ClientSecret   string
}

// Client calls Salla's merchant API and its accounts service. It is safe for
// concurrent use. A call refused for quota, by Awda or by Salla, fails with a
// *shop.ThrottledError, and one that lacks its scope with shop.ErrNoScope.
type Client struct {
	origin  string
	appID   string
	base    string
	http    http.Client
	timeout time.Duration
	now     func() time.Time
	tokens  Tokens
	quota   Quota

	hookMark   func(shop.StoreID) string
	orderLists *atomic.Uint32 // counts the calls of OrderPages, from a random start

	accounts     string
	clientID     string
	clientSecret string
}

// NewClient makes a Client.
func NewClient(config ClientConfig) *Client {
	c := &Client{
		origin:       strings.TrimRight(config.Origin, "/"),
		appID:        config.AppID,
		base:         strings.TrimRight(config.Origin, "/") + "/admin/v2",
		http:         *cmp.Or(config.HTTP, http.DefaultClient),
		timeout:      cmp.Or(config.Timeout, defaultTimeout),
		now:          config.Now,
		tokens:       config.Tokens,
		quota:        config.Quota,
		hookMark:     config.HookMark,
		orderLists:   new(atomic.Uint32),
		accounts:     strings.TrimRight(config.AccountsOrigin, "/"),
		clientID:     config.ClientID,
		clientSecret: config.ClientSecret,
	}
	if c.now == nil {
		c.now = time.Now
	}
	c.orderLists.Store(rand.Uint32()) //nolint:gosec // it only keeps the processes' queries apart
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

// Allowance returns how many calls could be made to the store now.
func (c *Client) Allowance(ctx context.Context, store shop.StoreID, purpose shop.Purpose) (_ shop.Allowance, err error) {
	defer wrap(&err, "find allowance")
	if usable, err := c.tokens.Usable(ctx, store); err != nil || !usable {
		return shop.Allowance{}, err
	}
	return c.quota.Allowance(ctx, store, purpose)
}

// Profile reads what a store says about itself.
func (c *Client) Profile(ctx context.Context, store shop.StoreID) (_ shop.Profile, err error) {
	defer wrap(&err, "read store info")
	reply, err := c.call(ctx, store, request{path: "/store/info", cost: oneCall(shop.ForVerification)})
	if err != nil {
		return shop.Profile{}, err
	}
	data := reply.Get("data")
	profile := shop.Profile{
		Name:     readName(data.Get("name")),
		URL:      readURL(data.Get("domain")),
		LogoURL:  readURL(data.Get("avatar")),
		Currency: readCode(data.Get("currency")),
	}
	profile.Email, _ = shop.ParseEmail(data.Get("email").Str) // a store may have none
	if profile.Name == "" {
		return shop.Profile{}, unreadableError("name")
	}
	return profile, nil
}

// wrap says what was being done, if it failed.
func wrap(err *error, doing string) {
	if *err != nil {
		*err = fmt.Errorf("salla: %s: %w", doing, *err)
	}
}
