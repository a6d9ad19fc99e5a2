// Package tenant keeps the stores: their connection, switches, provider accounts
// and policies. It tells the workflow of a change through the inbox.
package tenant

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/batch"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Actors other than people.
const (
	actorStore    = "store"
	actorProvider = "provider"
	actorEngine   = "awda"
)

// Config is what Stores needs.
type Config struct {
	Pool        *pgxpool.Pool
	Inbox       *inbox.Inbox
	Policies    *policy.Versions
	Sealer      shop.Sealer
	Hasher      shop.Hasher
	Providers   map[string]Provider // by name
	CallbackURL string              // with a token added, where a provider calls back

	// OnUninstall deletes the secrets that other packages keep for a store, in the transaction that uninstalls it.
	OnUninstall []func(context.Context, pgx.Tx, shop.StoreID) error

	// PrivateLinks says that no shopper can open the installation's own links.
	PrivateLinks bool

	// These are the host's limits for the guard, which an owner can only lower. Zero sets no limit.
	OptOutPercent, ComplaintPercent float64

	Now       func() time.Time
	Poll      time.Duration
	Lease     time.Duration
	RetryBase time.Duration
	Logger    *slog.Logger
}

// Stores is every store of the installation.
type Stores struct {
	config   Config
	tokens   *batch.Group[struct{}, shop.StoreID, tokensRead]
	accounts sync.Map // accountKey → outbox.Account; an account's settings never change
}

// New returns the stores.
func New(config Config) *Stores {
	s := &Stores{config: config}
	s.tokens = batch.NewGroup(callsPerTokenRead, s.readTokens).WithLinger(batch.Moment)
	return s
}

// logChange appends to the store's log.
func (s *Stores) logChange(ctx context.Context, tx pgx.Tx, store shop.StoreID, actor, setting, value string) error {
	audit.Note(ctx, setting, value)
	_, err := tx.Exec(ctx, `INSERT INTO store_log (store_id, at, actor, setting, value) VALUES ($1, $2, $3, $4, $5)`,
		store, s.config.Now(), actor, setting, value)
	return err
}

// announce queues an event that makes the workflow look at the store's carts again.
func (s *Stores) announce(ctx context.Context, tx pgx.Tx, store shop.StoreID, what string) error {
	return s.config.Inbox.Put(ctx, tx, store, shop.StoreChanged{What: what + ".changed"})
}

// lock makes changes to one store take turns. It returns shop.ErrNotFound for an
// unknown store.
func lock(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	return db.Found(tx.Exec(ctx, `SELECT FROM stores WHERE id = $1 FOR NO KEY UPDATE`, store))
}
