package salla

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/awda/awda/workflow/shop"
)

const defaultTimeout = 10 * time.Second

// Tokens gives the access token of a store.
type Tokens interface {
	AccessToken(ctx context.Context, store shop.StoreID) (string, error)
}

// ClientConfig configures a Client.
type ClientConfig struct {
	Origin  string        // such as "https://api.salla.dev"
	HTTP    *http.Client  // nil for http.DefaultClient
	Timeout time.Duration // of one call; zero for ten seconds
	Tokens  Tokens
}

// Client reads stores through Salla's merchant API. It is safe for concurrent
// use. A call refused for quota fails with a *shop.ThrottledError.
type Client struct {
	base    string
	http    http.Client
	timeout time.Duration
	tokens  Tokens
}

// NewClient makes a Client.
func NewClient(config ClientConfig) *Client {
	c := &Client{
		base:    strings.TrimRight(config.Origin, "/") + "/admin/v2",
		http:    *cmp.Or(config.HTTP, http.DefaultClient),
		timeout: cmp.Or(config.Timeout, defaultTimeout),
		tokens:  config.Tokens,
	}
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

// Cart reads a cart's current state. It fails with shop.ErrNotFound only if
// Salla itself says that there is no such cart.
func (c *Client) Cart(ctx context.Context, store shop.StoreID, id shop.CartID) (shop.Cart, error) {
	cart, err := c.cart(ctx, store, id)
	if err != nil {
		return shop.Cart{}, fmt.Errorf("salla: read cart: %w", err)
	}
	return cart, nil
}

func (c *Client) cart(ctx context.Context, store shop.StoreID, id shop.CartID) (shop.Cart, error) {
	if !isPlainID(string(id)) {
		return shop.Cart{}, errors.New("not a Salla cart id")
	}
	reply, err := c.call(ctx, store, "/carts/abandoned/"+string(id), nil)
	if errors.Is(err, statusError{status: http.StatusNotFound, fromSalla: true}) {
		return shop.Cart{}, shop.ErrNotFound
	}
	if err != nil {
		return shop.Cart{}, err
	}
	data := reply.Get("data")
	cart, err := readCart(data, time.Time{})
	cart.Status = readCartStatus(data)
	switch {
	case cart.ID != id:
		return shop.Cart{}, errors.New("the reply is not about this cart")
	case cart.Status == "":
		return shop.Cart{}, unreadableError("status")
	case cart.Status == shop.CartActive && err != nil: // any other status is a stop, and needs no more facts
		return shop.Cart{}, err
	default:
		return cart, nil
	}
}

// Profile reads what a store says about itself.
func (c *Client) Profile(ctx context.Context, store shop.StoreID) (shop.Profile, error) {
	reply, err := c.call(ctx, store, "/store/info", nil)
	if err != nil {
		return shop.Profile{}, fmt.Errorf("salla: read store info: %w", err)
	}
	data := reply.Get("data")
	profile := shop.Profile{
		Name:     readName(data.Get("name")),
		URL:      readURL(data.Get("domain")),
		Currency: readCode(data.Get("currency")),
	}
	if profile.Name == "" {
		return shop.Profile{}, fmt.Errorf("salla: read store info: %w", unreadableError("name"))
	}
	return profile, nil
}
