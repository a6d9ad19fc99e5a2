package tenant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/workflow/shop"
)

// lifecycle is the latest of each kind of event, by the events' own times. The
// connection follows from these alone, so their order of arrival is moot.
type lifecycle struct {
	firstInstalledAt, installedAt, authorizedAt, uninstalledAt time.Time

	sealedGrant    []byte
	grantExpiresAt time.Time
}

func (l lifecycle) connection() shop.Connection {
	switch {
	case l.authorizedAt.After(l.uninstalledAt):
		return shop.Connected
	case l.installedAt.After(l.uninstalledAt):
		return shop.Reauthorize // installed again, and its tokens have yet to come
	default:
		return shop.Disconnected
	}
}

// Apply applies a store's install, authorize and uninstall events, in the inbox's
// transaction. The first authorize event makes the store.
func (s *Stores) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	var relevant []shop.Event
	for _, event := range events {
		switch event.Data.(type) {
		case shop.Installed, shop.Authorized, shop.Uninstalled:
			relevant = append(relevant, event.Data)
		}
	}
	if len(relevant) == 0 {
		return nil
	}
	before, err := loadLifecycle(ctx, tx, store)
	isNew := errors.Is(err, shop.ErrNotFound)
	if err != nil && !isNew {
		return err
	}
	after := before
	for _, event := range relevant {
		if err := s.take(&after, store, event); err != nil {
			return err
		}
	}
	if err := s.saveLifecycle(ctx, tx, store, before, after); err != nil {
		return fmt.Errorf("save the connection: %w", err)
	}
	if isNew {
		if _, err := s.config.Policies.Publish(ctx, tx, store, policy.Default(), actorEngine, s.config.Now()); err != nil {
			return err
		}
	}
	if isNew || after.connection() != before.connection() {
		return s.note(ctx, tx, store, actorStore, "connection", string(after.connection()))
	}
	return nil
}

func (s *Stores) take(l *lifecycle, store shop.StoreID, event shop.Event) error {
	installed := func(at time.Time) {
		if l.firstInstalledAt.IsZero() || at.Before(l.firstInstalledAt) {
			l.firstInstalledAt = at
		}
	}
	switch event := event.(type) {
	case shop.Installed:
		installed(event.At)
		if event.At.After(l.installedAt) {
			l.installedAt = event.At
		}
	case shop.Uninstalled:
		if event.At.After(l.uninstalledAt) {
			l.uninstalledAt = event.At
		}
	case shop.Authorized:
		installed(event.At)
		if event.At.Before(l.authorizedAt) || event.At.Equal(l.authorizedAt) && event.Grant.ExpiresAt.Before(l.grantExpiresAt) {
			return nil // late: we hold newer tokens
		}
		grant, err := json.Marshal(event.Grant)
		if err != nil {
			return err
		}
		l.authorizedAt, l.sealedGrant, l.grantExpiresAt = event.At, s.config.Sealer.Seal(store, grant), event.Grant.ExpiresAt
	}
	return nil
}

func loadLifecycle(ctx context.Context, tx pgx.Tx, store shop.StoreID) (lifecycle, error) {
	return db.One(ctx, tx, func(row pgx.CollectableRow) (l lifecycle, err error) {
		err = row.Scan(db.ScanTime(&l.firstInstalledAt), db.ScanTime(&l.installedAt), db.ScanTime(&l.authorizedAt),
			db.ScanTime(&l.uninstalledAt), &l.sealedGrant, db.ScanTime(&l.grantExpiresAt))
		return l, err
	}, `
		SELECT first_installed_at, installed_at, authorized_at, uninstalled_at, sealed_grant, grant_expires_at
		FROM stores WHERE id = $1 FOR NO KEY UPDATE`, store)
}

func (s *Stores) saveLifecycle(ctx context.Context, tx pgx.Tx, store shop.StoreID, before, after lifecycle) error {
	var uninstallHeardAt, profileDueAt time.Time
	if after.connection() == shop.Connected {
		profileDueAt = s.config.Now()
	} else {
		after.sealedGrant, after.grantExpiresAt = nil, time.Time{}
	}
	// An uninstall counts even if a new authorization comes in the same batch,
	// but not if one was applied before it.
	if after.uninstalledAt.After(before.uninstalledAt) && !before.authorizedAt.After(after.uninstalledAt) {
		uninstallHeardAt = s.config.Now()
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO stores (id, connection, first_installed_at, installed_at, authorized_at, uninstalled_at,
			uninstall_heard_at, sealed_grant, grant_expires_at, profile_due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (id) DO UPDATE SET
			connection = $2, first_installed_at = $3, installed_at = $4, authorized_at = $5, uninstalled_at = $6,
			uninstall_heard_at = coalesce($7, stores.uninstall_heard_at),
			sealed_grant = $8, grant_expires_at = $9, profile_due_at = $10`,
		store, after.connection(), db.Time(after.firstInstalledAt), db.Time(after.installedAt), db.Time(after.authorizedAt),
		db.Time(after.uninstalledAt), db.Time(uninstallHeardAt), after.sealedGrant, db.Time(after.grantExpiresAt), db.Time(profileDueAt))
	return err
}
