package salla_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

// books stands in for both Tokens and Quota, and keeps what it is told. Like a
// database, it refuses a context that has ended.
type books struct {
	grant    shop.Grant // with the token SECRET by default
	unusable bool

	grantErr, takeErr, settleErr, refusedErr error

	costs    []quota.Cost
	replies  []quota.Reply
	refusals []shop.Refusal
}

const allowance = 7

func (b *books) Grant(context.Context, shop.StoreID) (shop.Grant, error) {
	b.grant.AccessToken = cmp.Or(b.grant.AccessToken, "SECRET")
	return b.grant, b.grantErr
}

func (b *books) Usable(context.Context, shop.StoreID) (bool, error) { return !b.unusable, b.grantErr }

func (b *books) Refused(ctx context.Context, _ shop.StoreID, token string, why shop.Refusal) error {
	if ctx.Err() == nil && token == b.grant.AccessToken {
		b.refusals = append(b.refusals, why)
	}
	return b.refusedErr
}

func (*books) Allowance(context.Context, shop.StoreID, shop.Purpose) (shop.Allowance, error) {
	return shop.Allowance{Calls: allowance}, nil
}

func (b *books) Take(_ context.Context, _ shop.StoreID, cost quota.Cost) (quota.Ticket, error) {
	b.costs = append(b.costs, cost)
	return quota.Ticket{}, b.takeErr
}

func (b *books) Settle(ctx context.Context, _ quota.Ticket, reply quota.Reply) error {
	if ctx.Err() == nil {
		b.replies = append(b.replies, reply)
	}
	return b.settleErr
}

func configFor(origin string, b *books) salla.ClientConfig {
	return salla.ClientConfig{
		Origin: origin, AccountsOrigin: origin, ClientID: "awda", ClientSecret: "CLIENT-SECRET",
		Now: func() time.Time { return sent }, Tokens: b, Quota: b, HookMark: func(shop.StoreID) string { return "mark" },
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/"
}

func clientOf(t *testing.T, b *books, handler http.HandlerFunc) *salla.Client {
	t.Helper()
	return salla.NewClient(configFor(serve(t, handler), b))
}

func replying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func succeeded(data string) string { return `{"status":200,"success":true,"data":` + data + `}` }

// connection is a shop at the stand-in, and a client with the grant that its webhook brought.
type connection struct {
	*fakesalla.Shop
	*books
	config  salla.ClientConfig
	client  *salla.Client
	skipped atomic.Int64
}

func connect(t *testing.T) *connection {
	t.Helper()
	c := &connection{books: new(books)}
	platform, err := fakesalla.Start(fakesalla.Config{Now: c.now, Secret: "sesame", ClientID: "awda", ClientSecret: "CLIENT-SECRET"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(platform.Close)
	c.Shop = platform.OpenShop("تمور القصيم")
	c.authorize(t)
	c.config = configFor(platform.URL(), c.books)
	c.config.Now = c.now
	c.client = salla.NewClient(c.config)
	return c
}

func (c *connection) now() time.Time       { return sent.Add(time.Duration(c.skipped.Load())) }
func (c *connection) skip(d time.Duration) { c.skipped.Add(int64(d)) }

func (c *connection) authorize(t *testing.T) {
	t.Helper()
	c.grant = decode[shop.Authorized](t, string(c.Authorized().Body)).Grant
}

func (c *connection) profile(ctx context.Context) error { return errorOf(c.client.Profile(ctx, store)) }

func errorOf[T any](_ T, err error) error { return err }
