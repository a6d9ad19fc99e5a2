package tenant

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// lifecycle is the time of a store's latest install, authorize and uninstall event, and the tokens that
// they left. The times are the events' own, so the order in which the events arrive does not matter.
type lifecycle struct {
	store shop.StoreID // empty until it has a row

	firstInstalledAt, installedAt, authorizedAt, uninstalledAt time.Time

	tokens           tokens
	uninstallHeardAt time.Time
	profileDueAt     time.Time
}

func (l *lifecycle) authorized() bool { return l.authorizedAt.After(l.uninstalledAt) }

func (l *lifecycle) connection() shop.Connection {
	switch {
	case l.authorized() && l.tokens.refusal == "":
		return shop.Connected
	case l.authorized():
		return shop.Reauthorize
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
	before, err := s.lockLifecycle(ctx, tx, store)
	isNew := errors.Is(err, shop.ErrNotFound)
	if err != nil && !isNew {
		return err
	}
	after, now := before, s.config.Now()
	for _, event := range relevant {
		if err := s.applyEvent(ctx, tx, &after, store, event); err != nil {
			return err
		}
	}
	if after.connection() == shop.Connected {
		after.profileDueAt = now
	}
	if !after.authorized() {
		after.tokens, after.profileDueAt = tokens{}, time.Time{}
	}
	// Note when an uninstall was heard of, even if a new authorization is in the same batch. An uninstall
	// that is older than an authorization which was already applied is out of date, and is not noted.
	if after.uninstalledAt.After(before.uninstalledAt) && !before.authorizedAt.After(after.uninstalledAt) {
		after.uninstallHeardAt = now
	}
	if err := s.saveLifecycle(ctx, tx, store, before, after); err != nil {
		return err
	}
	if !isNew && after.connection() == shop.Disconnected && before.connection() != shop.Disconnected {
		if err := s.wipeSecrets(ctx, tx, store); err != nil {
			return err
		}
	}
	if isNew {
		first := policy.Version{Document: policy.Default(), Author: actorEngine, PublishedAt: now}
		if _, err := s.config.Policies.Publish(ctx, tx, store, first); err != nil {
			return err
		}
	}
	if isNew || after.connection() != before.connection() {
		return s.logConnection(ctx, tx, store, actorStore, after)
	}
	return nil
}

func (s *Stores) applyEvent(ctx context.Context, tx pgx.Tx, l *lifecycle, store shop.StoreID, event shop.Event) error {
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
		spent, err := s.isSpent(ctx, tx, store, event.Grant.RefreshToken)
		if err != nil {
			return err
		}
		if spent {
			event.Grant.RefreshToken = ""
		}
		if l.hasNewerTokens(event, spent) {
			l.tokens = newTokens(event.Grant, s.config.Now())
		}
		if event.At.After(l.authorizedAt) {
			l.authorizedAt = event.At
		}
	}
	return nil
}

// hasNewerTokens reports whether an event's tokens are newer than the stored ones.
// If the events' times cannot tell, the newer token is the one that expires later.
func (l *lifecycle) hasNewerTokens(event shop.Authorized, spent bool) bool {
	stored := l.tokens
	switch {
	case event.At.Before(l.authorizedAt):
		return false
	case stored.grant.AccessToken == "":
		return true
	case spent:
		return false
	case event.At.Equal(l.authorizedAt):
		return event.Grant.AccessToken != stored.grant.AccessToken && !event.Grant.ExpiresAt.Before(stored.grant.ExpiresAt)
	case event.At.Before(stored.refreshedAt) && !stored.dead():
		return event.Grant.ExpiresAt.After(stored.grant.ExpiresAt)
	default:
		return true
	}
}
