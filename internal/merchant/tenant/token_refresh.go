package tenant

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

const refreshDue = `refresh_due_at <= $1 AND (refresh_lease_until IS NULL OR refresh_lease_until <= now())`

// Refresher trades a refresh token for a new grant. It sends the token at most
// once, and says what a failure proves with shop.ErrGrantRevoked or
// shop.ErrRefreshUnspent.
type Refresher interface {
	Refresh(ctx context.Context, refreshToken string) (shop.Grant, error)
}

// refreshIntent is the permission to send a refresh token once. It is committed before
// the token is sent, because a second use of the token would revoke the store's grant.
type refreshIntent struct {
	id           int64
	refreshToken string
}

// RefreshQueue refreshes each store's tokens when they are due. It starts no refresh while the platform is down, since a lost reply would
// cost the store its grant.
func (s *Stores) RefreshQueue(refresher Refresher, down func(context.Context) (bool, error)) queue.Queue {
	return queue.Jobs[shop.StoreID, refreshIntent]{
		Name: "tokens", Backlog: `SELECT refresh_due_at, ` + queue.WhilePlatformDown + ` FROM stores`,
		Logger: s.config.Logger, Poll: s.config.Poll, PerLane: 1,
		Due: db.DueStores(s.config.Pool, s.config.Now, `SELECT id FROM stores WHERE `+refreshDue),
		Claim: func(ctx context.Context, store shop.StoreID, _ int) ([]refreshIntent, error) {
			if isDown, err := down(ctx); isDown || err != nil {
				return nil, err
			}
			return s.claimRefresh(ctx, store)
		},
		Do: func(ctx context.Context, store shop.StoreID, claimed refreshIntent) error {
			return s.refresh(ctx, refresher, store, claimed)
		},
	}
}

// claimRefresh commits the intent to refresh, if one is due and possible.
func (s *Stores) claimRefresh(ctx context.Context, store shop.StoreID) ([]refreshIntent, error) {
	var claimed []refreshIntent
	err := s.changeTokens(ctx, store, func(tx pgx.Tx, t *tokens, now time.Time) error {
		claimed = nil
		leaseUntil, err := db.One(ctx, tx, pgx.RowTo[time.Time],
			`SELECT clock_timestamp() + $3::interval FROM stores WHERE `+refreshDue+` AND id = $2`, now, store, s.config.Lease)
		switch {
		case errors.Is(err, shop.ErrNotFound): // another process was quicker
			return nil
		case err != nil:
			return err
		case !t.refreshable():
			t.stopRefreshing(now)
			return nil
		}
		id, err := s.markSpent(ctx, tx, store, t.grant.RefreshToken)
		if errors.Is(err, shop.ErrNotFound) { // a process that has since lost its lease spent the token
			t.refreshUnknown = true
			t.stopRefreshing(now)
			return nil
		}
		t.leaseUntil, claimed = leaseUntil, []refreshIntent{{id, t.grant.RefreshToken}}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("claim a refresh: %w", err)
	}
	return claimed, nil
}

// markSpent records that a refresh token is about to be used. It returns shop.ErrNotFound if the token has been used already.
func (s *Stores) markSpent(ctx context.Context, tx pgx.Tx, store shop.StoreID, refreshToken string) (int64, error) {
	// Whatever the server's default, a crash must not forget this commit.
	if _, err := tx.Exec(ctx, `SET LOCAL synchronous_commit = on`); err != nil {
		return 0, err
	}
	return db.One(ctx, tx, pgx.RowTo[int64], `
		INSERT INTO spent_refresh_tokens (store_id, token_hash, spent_at) VALUES ($1, $2, $3)
		ON CONFLICT DO NOTHING RETURNING intent`, store, s.config.Hasher.Hash(store, refreshToken), s.config.Now())
}

func (s *Stores) isSpent(ctx context.Context, tx pgx.Tx, store shop.StoreID, refreshToken string) (bool, error) {
	return db.One(ctx, tx, pgx.RowTo[bool], `SELECT EXISTS (SELECT FROM spent_refresh_tokens WHERE store_id = $1 AND token_hash = $2)`,
		store, s.config.Hasher.Hash(store, refreshToken))
}

func (s *Stores) refresh(ctx context.Context, refresher Refresher, store shop.StoreID, claimed refreshIntent) error {
	calling, cancel := context.WithTimeout(ctx, s.config.Lease/2)
	grant, failure := refresher.Refresh(calling, claimed.refreshToken)
	cancel()
	if failure != nil {
		s.config.Logger.Warn("cannot refresh the store's token", "store", store, "error", failure)
	}

	// The new tokens exist only in this reply, and the old refresh token
	// is spent. So keep trying to save them while the database is down.
	saving, cancel := context.WithTimeout(ctx, s.config.Lease)
	defer cancel()
	for {
		err := s.saveRefresh(saving, store, claimed, grant, failure)
		if err == nil {
			return nil
		}
		if queue.Sleep(saving, s.config.Poll); saving.Err() != nil {
			return fmt.Errorf("save a refresh: %w", err)
		}
	}
}

// saveRefresh records the result of a refresh. It is safe to repeat, and it applies even after the lease has run out.
func (s *Stores) saveRefresh(ctx context.Context, store shop.StoreID, claimed refreshIntent, grant shop.Grant, failure error) error {
	unspent := errors.Is(failure, shop.ErrRefreshUnspent)
	return s.changeTokens(ctx, store, func(tx pgx.Tx, t *tokens, now time.Time) error {
		if unspent {
			// The intent is deleted by its id, so that a repeat of this call cannot delete a later intent for the same token.
			tag, err := tx.Exec(ctx, `DELETE FROM spent_refresh_tokens WHERE store_id = $1 AND intent = $2`, store, claimed.id)
			if err != nil || tag.RowsAffected() == 0 {
				return err
			}
		}
		if t.grant.RefreshToken != claimed.refreshToken {
			return nil // a newer authorization or an uninstall came meanwhile
		}
		t.leaseUntil = time.Time{}
		switch {
		case failure == nil:
			t.renew(grant, now)
		case unspent:
			t.retryRefresh(now, s.config.RetryBase)
		case errors.Is(failure, shop.ErrGrantRevoked):
			t.refreshUnknown = false
			t.refuse(shop.GrantRevoked)
		default:
			t.refreshUnknown = true
			t.stopRefreshing(now)
		}
		return nil
	})
}
