package tenant

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

type accountKey struct {
	Store shop.StoreID
	ID    shop.AccountID
}

// Account returns one of a store's accounts, current or replaced.
func (s *Stores) Account(ctx context.Context, store shop.StoreID, id shop.AccountID) (outbox.Account, error) {
	cached, _ := s.accounts.Load(accountKey{store, id})
	if account, ok := cached.(outbox.Account); ok {
		return account, nil
	}
	var (
		account outbox.Account
		sealed  []byte
		token   string
	)
	err := s.config.Pool.QueryRow(ctx, `SELECT provider, sealed_settings, callback_token FROM accounts WHERE store_id = $1 AND id = $2`,
		store, id).Scan(&account.Provider, &sealed, &token)
	if err != nil {
		return account, fmt.Errorf("load account %d: %w", id, err)
	}
	settings, err := s.config.Sealer.Open(store, sealed)
	if err != nil {
		return account, fmt.Errorf("open account %d: %w", id, err)
	}
	provider, ok := s.config.Providers[account.Provider]
	if !ok {
		return account, fmt.Errorf("account %d: unknown provider %q", id, account.Provider)
	}
	account.Timeout = provider.Timeout
	if account.Sender, err = provider.Open(settings, s.config.CallbackURL+token); err != nil {
		account.Sender = misconfigured{}
	}
	s.accounts.Store(accountKey{store, id}, account)
	return account, nil
}

// misconfigured is the sender of an account whose settings were valid when they were saved, but no longer
// are. It fails every message as bad configuration, which pauses the channel and so tells the merchant.
type misconfigured struct{}

func (misconfigured) Send(context.Context, providers.Message) providers.Result {
	return providers.Result{Outcome: providers.BadConfig, Code: "invalid settings"}
}

func (m misconfigured) Check(ctx context.Context) providers.Result {
	return m.Send(ctx, providers.Message{})
}

// CallbackAccount is an account whose provider calls back.
type CallbackAccount struct {
	Store    shop.StoreID
	Channel  shop.Channel
	Account  shop.AccountID
	Listener providers.Listener
}

// CallbackGrace is how long a replaced account's callbacks are taken, since receipts and stops may yet come.
const CallbackGrace = 30 * 24 * time.Hour

// CallbackAccounts returns the accounts that share a callback token, newest first, or
// shop.ErrNotFound.
func (s *Stores) CallbackAccounts(ctx context.Context, token string) ([]CallbackAccount, error) {
	const most = 20
	found, err := db.Collect(ctx, s.config.Pool, pgx.RowToStructByNameLax[CallbackAccount], `
		SELECT store_id AS store, channel, id AS account FROM accounts
		WHERE callback_token = $1 AND coalesce(replaced_at > $2, true) ORDER BY id DESC LIMIT $3`,
		token, s.config.Now().Add(-CallbackGrace), most)
	if err != nil {
		return nil, err
	}
	callers, err := s.WithListeners(ctx, found)
	if callers == nil {
		return nil, cmp.Or(err, shop.ErrNotFound)
	}
	return callers, nil
}

// WithListeners gives each account its Listener, and leaves out those that have none.
func (s *Stores) WithListeners(ctx context.Context, accounts []CallbackAccount) (callers []CallbackAccount, _ error) {
	for _, caller := range accounts {
		account, err := s.Account(ctx, caller.Store, caller.Account)
		if err != nil {
			return nil, err
		}
		if caller.Listener, _ = account.Sender.(providers.Listener); caller.Listener != nil {
			callers = append(callers, caller)
		}
	}
	return callers, nil
}
