package workflow

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// cartRead is the store's answer about one cart.
type cartRead struct {
	cart     shop.Cart
	order    shop.Order // that the cart stands for, if it does
	err      error
	purpose  shop.Purpose
	at       time.Time // business time
	answered time.Time // monotonic time, for its age
	people   []shop.Identifier
	snapshot *Snapshot
}

// Snapshot is all that a read said, with the addresses as identifiers.
type Snapshot struct {
	Cart        shop.Cart       `json:"cart"`
	Phone       shop.Identifier `json:"phone,omitempty"`
	Email       shop.Identifier `json:"email,omitempty"`
	EmailDomain string          `json:"email_domain,omitempty"`
	Landline    bool            `json:"landline,omitempty"` // the phone still matches a person, but no message can reach it
	Zone        shop.ZoneName   `json:"zone,omitempty"`     // of the phone's country
	Country     shop.Country    `json:"country,omitempty"`

	encoded []byte
}

func (s *Snapshot) address(channel shop.Channel) shop.Identifier {
	if channel == shop.Email {
		return s.Email
	}
	if s.Landline {
		return ""
	}
	return s.Phone
}

// readCart asks the store about a cart. It runs outside any transaction.
func (e *Engine) readCart(ctx context.Context, store shop.StoreID, id shop.CartID, purpose shop.Purpose) cartRead {
	r, of := cartRead{purpose: purpose}, "cart"
	if id.Kind() == shop.UnpaidOrder {
		askedAt := e.config.Now()
		r.order, r.err = e.config.Reader.UnpaidOrder(ctx, store, id.Order(), purpose)
		r.cart, of = r.order.AsCart(askedAt), "order"
	} else {
		r.cart, r.err = e.config.Reader.Cart(ctx, store, id, purpose)
	}
	r.at, r.answered = e.config.Now(), time.Now()
	if r.active() && fromTheFuture(r.cart.UpdatedAt, r.at) {
		r.err = errors.New("the cart's last activity is in the future")
	}
	if r.err == nil {
		hasher, person, phone := e.config.Hasher, r.cart.Person, r.cart.Person.Phone.PhoneDetails()
		r.people = person.Identifiers(hasher, store)
		r.snapshot = &Snapshot{
			Cart:  r.cart,
			Phone: person.Phone.Identifier(hasher, store), Email: person.Email.Identifier(hasher, store),
			EmailDomain: person.Email.Domain(), Landline: phone.Landline, Zone: phone.Zone, Country: phone.Country,
		}
		r.snapshot.encoded, r.err = json.Marshal(r.snapshot)
	}
	e.countRead(store, id, of, r.err)
	return r
}

func (e *Engine) countRead(store shop.StoreID, id shop.CartID, of string, err error) {
	if throttled, ok := errors.AsType[*shop.ThrottledError](err); ok && !throttled.Called {
		return
	}
	e.metrics.reads.WithLabelValues(of).Inc()
	if err != nil && !errors.Is(err, shop.ErrNotFound) {
		e.metrics.readFailures.Inc()
		e.config.Logger.Warn("read failed", "store", store, "cart", id, "of", of, "error", err)
	}
}

func (r cartRead) active() bool { return r.err == nil && r.cart.Status == shop.CartActive }

// throttledFor returns how long the store asked us to wait, if it did.
func throttledFor(err error) time.Duration {
	if throttled, ok := errors.AsType[*shop.ThrottledError](err); ok {
		return throttled.Wait
	}
	return 0
}

// applyRead records a read of a cart, and updates the cart from what the store said.
func (u *unit) applyRead(c *cart, r cartRead) {
	if throttledFor(r.err) > 0 {
		return // it was not read
	}
	if r.err == nil {
		u.setPerson(c, r.cart.Person)
	}
	if c.erased {
		return
	}
	c.readCount++
	row := readRow{cart: c.id, number: c.readCount, at: r.at, trigger: u.cause.trigger, result: "failed"}
	switch {
	case errors.Is(r.err, shop.ErrNotFound):
		row.result = string(policy.NotFound)
		if c.state.open() && c.inDoubt() == nil {
			u.move(c, Expired, policy.NotFound, nil)
		}
	case r.err == nil:
		row.result = string(r.cart.Status)
		if c.snapshot == nil || !bytes.Equal(c.snapshot.encoded, r.snapshot.encoded) {
			row.snapshot, c.snapshot, c.snapshotRead = r.snapshot.encoded, r.snapshot, c.readCount
		}
		c.verifiedAt = r.at
		c.lastActivity, c.readFailures = later(c.lastActivity, clampToSeen(r.cart.UpdatedAt, r.at)), 0
		switch {
		case c.id.Kind() == shop.UnpaidOrder:
			u.applyOrderRead(r)
		case r.cart.Status == shop.CartPurchased:
			u.convert(c, policy.Purchased, time.Time{}, nil)
		case !r.active():
			c.statusChangedAt = later(c.statusChangedAt, later(r.at, c.lastActivity))
		}
	}
	u.newReads = append(u.newReads, row)
}

// LastActiveReads returns when the store last showed each of some carts as active. It leaves out those that it never did.
func (e *Engine) LastActiveReads(ctx context.Context, store shop.StoreID, carts []shop.CartID) (map[shop.CartID]time.Time, error) {
	return db.One(ctx, e.config.Pool, pgx.RowTo[map[shop.CartID]time.Time], `
		SELECT coalesce(json_object_agg(cart_id, at), '{}') FROM (`+db.ForEach("$2", `
			SELECT cart_id, at FROM cart_reads WHERE store_id = $1 AND cart_id = wanted AND result = $3 ORDER BY number DESC LIMIT 1`)+`) latest`,
		store, sliceutil.Strings(carts), shop.CartActive)
}
