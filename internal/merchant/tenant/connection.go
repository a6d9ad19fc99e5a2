package tenant

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

const selectLifecycle = `
	SELECT id, first_installed_at, installed_at, authorized_at, uninstalled_at, uninstall_heard_at, profile_due_at,
		sealed_grant, token_rejected, coalesce(refusal, ''), refreshed_at, refresh_unknown, refresh_failures,
		refresh_due_at, refresh_lease_until
	FROM stores `

func (s *Stores) scanLifecycle(row pgx.CollectableRow) (l lifecycle, err error) {
	var (
		sealed []byte
		t      = &l.tokens
	)
	err = row.Scan(&l.store, db.ScanTime(&l.firstInstalledAt), db.ScanTime(&l.installedAt), db.ScanTime(&l.authorizedAt),
		db.ScanTime(&l.uninstalledAt), db.ScanTime(&l.uninstallHeardAt), db.ScanTime(&l.profileDueAt),
		&sealed, &t.rejected, &t.refusal, db.ScanTime(&t.refreshedAt), &t.refreshUnknown, &t.refreshFailures,
		db.ScanTime(&t.refreshDueAt), db.ScanTime(&t.leaseUntil))
	if err != nil || sealed == nil {
		return l, err
	}
	plain, err := s.config.Sealer.Open(l.store, sealed)
	if err != nil {
		return l, fmt.Errorf("open the store's tokens: %w", err)
	}
	err = json.Unmarshal(plain, &t.grant)
	return l, err
}

func (s *Stores) lockLifecycle(ctx context.Context, tx pgx.Tx, store shop.StoreID) (lifecycle, error) {
	return db.One(ctx, tx, s.scanLifecycle, selectLifecycle+`WHERE id = $1 FOR NO KEY UPDATE`, store)
}

const lifecycleColumns = `connection, profile_due_at, first_installed_at, installed_at, authorized_at, uninstalled_at, uninstall_heard_at,
	sealed_grant, grant_expires_at, token_rejected, refusal,
	refreshed_at, refresh_unknown, refresh_failures, refresh_due_at, refresh_lease_until`

var saveLifecycleSQL = `
	INSERT INTO stores (id, ` + lifecycleColumns + `)
	VALUES (@id, @connection, @profile_due_at, @first_installed_at, @installed_at, @authorized_at, @uninstalled_at, @uninstall_heard_at,
		@sealed_grant, @grant_expires_at, @token_rejected, @refusal,
		@refreshed_at, @refresh_unknown, @refresh_failures, @refresh_due_at, @refresh_lease_until)
	ON CONFLICT (id) DO UPDATE SET ` + db.Overwrite(lifecycleColumns)

// saveLifecycle creates or updates a store's row, and raises or resolves the alerts about its tokens.
func (s *Stores) saveLifecycle(ctx context.Context, tx pgx.Tx, store shop.StoreID, before, l lifecycle) error {
	var sealed []byte
	t := l.tokens
	if t.grant.AccessToken != "" {
		plain, err := json.Marshal(t.grant)
		if err != nil {
			return err
		}
		sealed = s.config.Sealer.Seal(store, plain)
	}
	_, err := tx.Exec(ctx, saveLifecycleSQL, pgx.NamedArgs{
		"id": store, "connection": l.connection(), "profile_due_at": db.Time(l.profileDueAt),
		"first_installed_at": db.Time(l.firstInstalledAt), "installed_at": db.Time(l.installedAt), "authorized_at": db.Time(l.authorizedAt),
		"uninstalled_at": db.Time(l.uninstalledAt), "uninstall_heard_at": db.Time(l.uninstallHeardAt),
		"sealed_grant": sealed, "grant_expires_at": db.Time(t.grant.ExpiresAt), "token_rejected": t.rejected, "refusal": db.Text(t.refusal),
		"refreshed_at": db.Time(t.refreshedAt), "refresh_unknown": t.refreshUnknown, "refresh_failures": t.refreshFailures,
		"refresh_due_at": db.Time(t.refreshDueAt), "refresh_lease_until": db.Time(t.leaseUntil),
	})
	if err != nil {
		return fmt.Errorf("save the connection: %w", err)
	}
	was, is := before.tokens.alerts(), t.alerts()
	for _, kind := range []alert.Kind{alert.RefreshFailing, alert.RefreshUnknown, alert.Reauthorize} {
		if is[kind].English == was[kind].English {
			continue
		}
		if err := alert.Set(ctx, tx, alert.Condition{Store: store, Kind: kind}, is[kind], s.config.Now()); err != nil {
			return err
		}
	}
	return nil
}

// changeTokens changes a store's tokens under the store's lock. If that changes the
// connection, it logs the change, and tells the workflow when the store is connected again.
func (s *Stores) changeTokens(ctx context.Context, store shop.StoreID, change func(tx pgx.Tx, t *tokens, now time.Time) error) error {
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		before, err := s.lockLifecycle(ctx, tx, store)
		if err != nil {
			return err
		}
		after, now := before, s.config.Now()
		if err := change(tx, &after.tokens, now); err != nil {
			return err
		}
		refusal := after.tokens.refusal
		if refusal == before.tokens.refusal {
			return s.saveLifecycle(ctx, tx, store, before, after)
		}
		switch refusal {
		case "":
			after.profileDueAt = now
		case shop.UserInactive:
			after.profileDueAt = now.Add(probeInterval)
		default:
			after.profileDueAt = time.Time{}
		}
		if err := s.saveLifecycle(ctx, tx, store, before, after); err != nil {
			return err
		}
		if err := s.logConnection(ctx, tx, store, actorEngine, after); err != nil {
			return err
		}
		if refusal == "" {
			return s.announce(ctx, tx, store, "connection")
		}
		db.AfterCommit(tx, func() { s.config.Logger.Warn("the store must reauthorize", "store", store, "cause", refusal) })
		return nil
	})
}

func (s *Stores) logConnection(ctx context.Context, tx pgx.Tx, store shop.StoreID, actor string, l lifecycle) error {
	if err := spell.Set(ctx, tx, tokenRefused(store), l.connection() == shop.Reauthorize, s.config.Now()); err != nil {
		return err
	}
	value := string(l.connection())
	if l.tokens.refusal != "" {
		value += ": " + string(l.tokens.refusal)
	}
	return s.logChange(ctx, tx, store, actor, "connection", value)
}
