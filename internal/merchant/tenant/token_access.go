package tenant

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const (
	callsPerTokenRead = 256
	refreshWait       = time.Second
)

// ErrNoGrant reports that a store is uninstalled or must reauthorize.
var ErrNoGrant = shop.NewSentence("not_connected", "the store is not connected").AsError()

// Grant returns the grant for a call to the store, without its refresh token, or
// a *shop.ThrottledError while it waits for a refresh. An inactive user's grant is
// given out, since only a call can show that they are back.
func (s *Stores) Grant(ctx context.Context, store shop.StoreID) (shop.Grant, error) {
	t, err := s.tokensOf(ctx, store)
	switch {
	case err != nil:
		return shop.Grant{}, err
	case t.dead():
		return shop.Grant{}, ErrNoGrant
	case t.live(s.config.Now()):
		return shop.Grant{AccessToken: t.grant.AccessToken, ExpiresAt: t.grant.ExpiresAt, Scopes: slices.Clone(t.grant.Scopes)}, nil
	case t.refreshable():
		return shop.Grant{}, &shop.ThrottledError{Wait: refreshWait}
	default:
		return shop.Grant{}, ErrNoGrant
	}
}

// Usable reports whether a store is connected and has a live access token.
func (s *Stores) Usable(ctx context.Context, store shop.StoreID) (bool, error) {
	t, err := s.tokensOf(ctx, store)
	return err == nil && t.refusal == "" && t.live(s.config.Now()), err
}

// Authorization is the state of a store's grant, without its secrets.
type Authorization struct {
	Cause     shop.Refusal // why the store must reauthorize; empty if nothing was refused
	ExpiresAt time.Time    // of the access token; zero if there is none
	Scopes    []string     // empty if the store did not say
}

// Authorization returns the state of a store's grant, or shop.ErrNotFound.
func (s *Stores) Authorization(ctx context.Context, store shop.StoreID) (Authorization, error) {
	t, err := s.tokensOf(ctx, store)
	return Authorization{Cause: t.refusal, ExpiresAt: t.grant.ExpiresAt, Scopes: slices.Clone(t.grant.Scopes)}, err
}

// Refused acts on a store's refusal of an access token, unless that token has
// been replaced since.
func (s *Stores) Refused(ctx context.Context, store shop.StoreID, accessToken string, why shop.Refusal) error {
	if _, known := remedies[why]; !known {
		return fmt.Errorf("unknown refusal %q", why)
	}
	return s.changeTokens(ctx, store, func(_ pgx.Tx, t *tokens, now time.Time) error {
		switch {
		case accessToken == "" || accessToken != t.grant.AccessToken:
		case why == shop.TokenInvalid:
			t.reject(now)
		default:
			t.refuse(why)
		}
		return nil
	})
}

// readTokens reads some stores' tokens once for a batch of concurrent callers.
// The read begins after each of them has asked, so none gets a stale token.
func (s *Stores) readTokens(ctx context.Context, _ struct{}, stores []shop.StoreID) ([]tokensRead, error) {
	found := map[shop.StoreID]tokensRead{}
	_, err := db.Lookup(ctx, s.config.Pool, func(row pgx.CollectableRow) (struct{}, error) {
		l, err := s.scanLifecycle(row) // a grant that cannot be opened fails only its own store
		found[l.store] = tokensRead{l.tokens, err}
		return struct{}{}, nil
	}, db.ForEach("$1", selectLifecycle+`WHERE id = wanted`), sliceutil.Strings(sliceutil.SortedSet(stores)))
	return sliceutil.Map(stores, func(store shop.StoreID) tokensRead {
		if read, ok := found[store]; ok {
			return read
		}
		return tokensRead{err: shop.ErrNotFound}
	}), err
}

type tokensRead struct {
	tokens tokens
	err    error
}

func (s *Stores) tokensOf(ctx context.Context, store shop.StoreID) (tokens, error) {
	read, err := s.tokens.Do(ctx, struct{}{}, store)
	if err := cmp.Or(err, read.err); err != nil {
		return tokens{}, fmt.Errorf("load the store's tokens: %w", err)
	}
	return read.tokens, nil
}
