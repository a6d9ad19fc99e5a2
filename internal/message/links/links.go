// Package links serves the two links of every message: one back to the cart, and one to unsubscribe. It also records clicks.
package links

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	// A store's link host serves only that store's links. The exception is a link that was sent with this host, which
	// always works. Otherwise a store that took the host over could keep another store's shoppers from opting out.
	selectLink = `
		SELECT store_id, cart_id, attempt, cart_token, channel, language, sealed_address, coalesce(utm, '{}') FROM links l
		WHERE (host = lower($2) OR NOT EXISTS (SELECT FROM link_hosts h WHERE h.host = lower($2) AND h.store_id <> l.store_id)) `
	byCartToken = selectLink + `AND cart_token = $1`
	byStopToken = selectLink + `AND stop_token = $1`

	visitTimeout = 10 * time.Second
)

// Handler serves the two links of every message.
type Handler struct {
	Pool   *pgxpool.Pool
	Hasher shop.Hasher
	Sealer shop.Sealer
	Carts  interface {
		Record(ctx context.Context, store shop.StoreID, id shop.CartID) (cartview.Record, error)
		Contents(ctx context.Context, store shop.StoreID, record cartview.Record) (map[int]providers.Message, error)
	}
	Engine interface {
		ProveSent(ctx context.Context, store shop.StoreID, visited *outbox.Message) error
		NoteClick(ctx context.Context, store shop.StoreID, cart shop.CartID) error
	}
	Stores interface {
		Get(ctx context.Context, id shop.StoreID) (shop.Store, error)
	}
	Consents   *consent.Ledger
	PrivacyURL func(shop.Language) string // a full URL, since a store's link host serves only the links
	Now        func() time.Time
	Logger     *slog.Logger
}

// Mount adds the links' routes to a router. Only a POST changes consent, since
// mail scanners fetch every link that they see.
func (h Handler) Mount(router chi.Router) {
	mount := func(route string, handler http.Handler, methods ...string) {
		for _, method := range methods {
			// A link that was cut short or added to still gets one of the shopper's pages.
			for _, pattern := range []string{route + "{token}", route + "*", strings.TrimSuffix(route, "/")} {
				router.Method(method, pattern, handler)
			}
		}
	}
	mount(CartRoute, h.serve(byCartToken, h.openCart, unavailable), http.MethodGet, http.MethodHead, http.MethodPost)
	mount(UnsubscribeRoute, h.serve(byStopToken, h.askToStop, unavailable), http.MethodGet, http.MethodHead)
	mount(UnsubscribeRoute, h.serve(byStopToken, h.stop, notStopped), http.MethodPost)
}

// link is the message that a token belongs to.
type link struct {
	Store         shop.StoreID
	Cart          shop.CartID
	Attempt       int
	CartToken     string // as stored
	Channel       shop.Channel
	Language      shop.Language
	SealedAddress []byte
	UTM           policy.UTM
}

// A visit answers a request for a valid link. If it fails, it must not have written anything.
type visit func(ctx context.Context, w http.ResponseWriter, r *http.Request, from link) error

func (h Handler) serve(query string, answer visit, failed notice) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// An opt-out counts even if its sender does not wait for the answer.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), visitTimeout)
		defer cancel()
		keepPrivate(w.Header())

		t := tokenIn(r.URL.Path)
		if t == SampleToken {
			h.show(w, sampleLink, http.StatusOK, shop.Arabic, "")
			return
		}
		from, err := h.find(ctx, query, t, r.Host)
		if err == nil {
			err = answer(ctx, w, r, from)
		}
		switch {
		case err == nil:
		case errors.Is(err, shop.ErrNotFound):
			h.show(w, unknownLink, http.StatusNotFound, from.Language, "")
		case db.Unavailable(err):
			h.Logger.Warn("a link has no database", "method", r.Method, "error", err)
			h.show(w, failed, http.StatusServiceUnavailable, from.Language, "")
		default:
			h.Logger.Error("a link failed", "method", r.Method, "store", from.Store, "cart", from.Cart, "error", err)
			h.show(w, failed, http.StatusInternalServerError, from.Language, "")
		}
	}
}

// keepPrivate keeps a link out of caches, search engines and other sites' logs.
func keepPrivate(header http.Header) {
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Robots-Tag", "noindex")
}

func (h Handler) find(ctx context.Context, query string, t Token, host string) (link, error) {
	if t == "" {
		return link{}, shop.ErrNotFound
	}
	return db.One(ctx, h.Pool, pgx.RowToStructByPos[link], query, t.stored(h.Hasher), host)
}

// openCart redirects to the cart's checkout, or to the store if the cart is gone. It does so even for a suspected
// scanner, in case the suspicion is wrong.
func (h Handler) openCart(ctx context.Context, w http.ResponseWriter, r *http.Request, from link) error {
	cart, err := h.Carts.Record(ctx, from.Store, from.Cart)
	if err != nil {
		return err
	}
	h.settleDoubt(ctx, r, from, cart)
	target := destination(cart.Summary, h.Now())
	if target == "" {
		store, err := h.Stores.Get(ctx, from.Store)
		if err != nil {
			return err
		}
		target = store.URL
	}
	if target == "" && from.Cart.Kind() == shop.AbandonedCart {
		target = cart.CheckoutURL
	}
	if target == "" {
		h.show(w, cartGone, http.StatusNotFound, from.Language, "")
		return nil
	}
	if m := messageOf(cart, from); m != nil {
		h.noteClick(ctx, from, suspicionOf(r, m, h.Now()))
		target = from.UTM.Tag(target, from.Channel, m.Step)
	}
	w.Header().Set("Location", target)
	w.WriteHeader(http.StatusFound)
	return nil
}

// destination returns where a cart's link leads now, or "" for the store's own page. The link of an order that should no
// longer be paid leads to the order's page.
func destination(cart cartview.Summary, now time.Time) string {
	stopped := slices.Contains([]policy.Reason{policy.CancelledUnpaid, policy.MayBePaid, policy.OrderedAgain}, cart.Reason)
	switch {
	case cart.Reason == policy.NotFound:
		return ""
	case cart.State == workflow.Converted:
		return cart.Bill.PageURL // which a cart lacks
	case cart.ID.Kind() == shop.UnpaidOrder && (stopped || !cart.Bill.Unpaid || !now.Before(cart.Bill.Deadline)):
		return cart.Bill.PageURL
	default:
		return cart.CheckoutURL
	}
}

func (h Handler) askToStop(ctx context.Context, w http.ResponseWriter, r *http.Request, from link) error {
	store, err := h.Stores.Get(ctx, from.Store)
	if err != nil {
		return err
	}
	h.noteStopPage(ctx, from)
	h.settleDoubtByStopLink(ctx, r, from)
	h.show(w, confirmStop, http.StatusOK, from.Language, store.Name)
	return nil
}

// stop records the opt-out. It ignores the request's body, so that it serves both the page's form and a mail program's
// one-click unsubscribe.
func (h Handler) stop(ctx context.Context, w http.ResponseWriter, r *http.Request, from link) error {
	store, err := h.Stores.Get(ctx, from.Store)
	if err != nil {
		return err
	}
	address, err := h.Sealer.Open(from.Store, from.SealedAddress)
	if err != nil {
		return fmt.Errorf("open the link's address: %w", err)
	}
	// The record is the same on every visit, so the ledger recognises a repeat and stores it once.
	optOut := consent.Record{Address: string(address), Channel: from.Channel, Status: consent.Revoked, Source: "unsubscribe_link"}
	err = h.Consents.Add(ctx, from.Store, []consent.Record{optOut.Citing(sayUnsubscribed)}, "shopper")
	if err != nil {
		return err
	}
	h.settleDoubtByStopLink(ctx, r, from)
	h.show(w, stopped, http.StatusOK, from.Language, store.Name)
	return nil
}
