package access

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Look is how someone wants the console shown.
type Look struct {
	Language shop.Language
	Theme    string // "light", "dark", or empty for the device's
}

// Session is a browser that has signed in.
type Session struct {
	Caller
	Look
}

// OpenSession returns the token of a new session, and clears a few ended ones.
func (k *Keeper) OpenSession(ctx context.Context, s Session, lifetime time.Duration) (string, error) {
	token, admin := rand.Text(), ""
	if s.Role == Host {
		admin = k.adminHash()
	}
	_, err := k.Pool.Exec(ctx, `
		WITH cleared AS (
			DELETE FROM sessions WHERE ctid = ANY(ARRAY(SELECT ctid FROM sessions WHERE expires_at <= now() LIMIT 10 FOR UPDATE SKIP LOCKED))
		)
		INSERT INTO sessions (token_hash, store_id, member_id, admin_hash, language, theme, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, now() + $7::interval)`,
		k.hash("session", token), db.Text(s.Store), db.Int(s.Member), db.Text(admin), s.Language, s.Theme, lifetime)
	return token, err
}

// Session returns a session with its member's present role, or ErrUnknown.
func (k *Keeper) Session(ctx context.Context, token string) (Session, error) {
	if token == "" {
		return Session{}, ErrUnknown
	}
	session, err := db.One(ctx, k.Pool, pgx.RowToStructByPos[Session], `
		SELECT coalesce(m.role, $3), coalesce(m.store_id, ''), coalesce(m.id, 0), language, theme
		FROM sessions s LEFT JOIN members m ON (m.store_id, m.id) = (s.store_id, s.member_id) AND m.revoked_at IS NULL
		WHERE token_hash = $1 AND expires_at > now() AND (m.id IS NOT NULL OR admin_hash = $2)`, k.hash("session", token), k.adminHash(), Host)
	if errors.Is(err, shop.ErrNotFound) {
		return Session{}, ErrUnknown
	}
	return session, err
}

// ChangeLook is kept for the rest of a session.
func (k *Keeper) ChangeLook(ctx context.Context, token string, look Look) error {
	_, err := k.Pool.Exec(ctx, `UPDATE sessions SET language = $2, theme = $3 WHERE token_hash = $1`, k.hash("session", token), look.Language, look.Theme)
	return err
}

// CloseSession signs a browser out.
func (k *Keeper) CloseSession(ctx context.Context, token string) error {
	_, err := k.Pool.Exec(ctx, `DELETE FROM sessions WHERE token_hash = $1`, k.hash("session", token))
	return err
}
