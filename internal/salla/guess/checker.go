package guess

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/shop"
)

// Records is what other packages know of a store.
type Records interface {
	Store(ctx context.Context, id shop.StoreID) (shop.Store, error)
	// LastMatch returns when a yes on the storefront last matched a cart, or zero if none has.
	LastMatch(ctx context.Context, store shop.StoreID) (time.Time, error)
	// UnmatchedPosts returns the other yeses since a time, oldest first.
	UnmatchedPosts(ctx context.Context, store shop.StoreID, since time.Time) ([]Post, error)
	// LastActiveReads returns when the store last showed each of some carts as active.
	LastActiveReads(ctx context.Context, store shop.StoreID, carts []shop.CartID) (map[shop.CartID]time.Time, error)
	// VanishedHooks lists the events whose hooks the store accepted at the last check, and then did not list.
	VanishedHooks(ctx context.Context, store shop.StoreID) ([]string, error)
}

// Post is a yes on the storefront. Anyone may have posted it.
type Post struct {
	Cart     shop.CartID
	Customer shop.Identifier
	At       time.Time
}

// Config is what a Checker needs.
type Config struct {
	Pool       *pgxpool.Pool
	Inbox      *inbox.Inbox
	Decoder    string // the inbox's name for Salla's events
	Webhooks   *salla.Webhooks
	WebhookURL string
	Client     *salla.Client
	Records    Records
	Hasher     shop.Hasher

	Now    func() time.Time
	Poll   time.Duration
	Logger *slog.Logger
}

// Checker gathers the evidence on each store, and judges the guesses by it.
type Checker struct {
	config Config

	mu      sync.Mutex
	unsaved map[route]period // the deliveries since the last save
}

// New returns a checker.
func New(config Config) *Checker { return &Checker{config: config, unsaved: map[route]period{}} }

// Prune deletes a store's evidence once it is as old as the events that are no longer kept.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	if err := p.DeleteWhere(ctx, "hook_deliveries", `last_at < $2`, before.Events); err != nil {
		return err
	}
	return p.DeleteWhere(ctx, "purchase_timings", `measured_at < $2`, before.Events)
}

// Purge deletes all of a store's evidence.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "dashboard_visits", "guess_reviews", "hook_deliveries", "purchase_timings")
}
