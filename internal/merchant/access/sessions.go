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

// Preferences say how someone wants the console shown.
type Preferences struct {
	Language shop.Language
	Theme    string // "light", "dark", or empty for the device's
}

// Session is a browser that has signed in.
type Session struct {
	Caller
	Preferences
}

// OpenSession returns the token of a new session, and clears a few ended ones.
func (s *Service) OpenSession(ctx context.Context, session Session, lifetime time.Duration) (string, error) {
	token, admin := rand.Text(), ""
	if session.Role == Host {
		admin = s.adminHash()
	}
	_, err := s.Pool.Exec(ctx, `
		WITH cleared AS (
			DELETE FROM sessions WHERE ctid = ANY(ARRAY(SELECT ctid FROM sessions WHERE expires_at <= now() LIMIT 10 FOR UPDATE SKIP LOCKED))
		)
		INSERT INTO sessions (token_hash, store_id, member_id, admin_hash, language, theme, expires_at)
		VALUES (@token, @store, @member, @admin, @language, @theme, now() + @lifetime::interval)`, pgx.NamedArgs{
		"token": s.hash("session", token), "store": db.Text(session.Store), "member": db.Int(session.Member), "admin": db.Text(admin),
		"language": session.Language, "theme": session.Theme, "lifetime": lifetime,
	})
	return token, err
}

// Session returns a session with its member's present role, or ErrUnknown.
func (s *Service) Session(ctx context.Context, token string) (Session, error) {
	if token == "" {
		return Session{}, ErrUnknown
	}
	session, err := db.One(ctx, s.Pool, pgx.RowToStructByPos[Session], `
		SELECT coalesce(m.role, $3), coalesce(m.store_id, ''), coalesce(m.id, 0), language, theme
		FROM sessions s LEFT JOIN members m ON (m.store_id, m.id) = (s.store_id, s.member_id) AND m.revoked_at IS NULL
		WHERE token_hash = $1 AND expires_at > now() AND (m.id IS NOT NULL OR admin_hash = $2)`, s.hash("session", token), s.adminHash(), Host)
	if errors.Is(err, shop.ErrNotFound) {
		return Session{}, ErrUnknown
	}
	return session, err
}

// SetPreferences changes a session's language and theme.
func (s *Service) SetPreferences(ctx context.Context, token string, preferences Preferences) error {
	_, err := s.Pool.Exec(ctx, `UPDATE sessions SET language = $2, theme = $3 WHERE token_hash = $1`,
		s.hash("session", token), preferences.Language, preferences.Theme)
	return err
}

// MoveSession gives a session a new token, and so ends the old one. It returns ErrUnknown if the session has ended.
func (s *Service) MoveSession(ctx context.Context, token string) (string, error) {
	moved := rand.Text()
	tag, err := s.Pool.Exec(ctx, `UPDATE sessions SET token_hash = $2 WHERE token_hash = $1 AND expires_at > now()`,
		s.hash("session", token), s.hash("session", moved))
	if err == nil && tag.RowsAffected() == 0 {
		err = ErrUnknown
	}
	return moved, err
}

// CloseSession signs a browser out.
func (s *Service) CloseSession(ctx context.Context, token string) error {
	_, err := s.Pool.Exec(ctx, `DELETE FROM sessions WHERE token_hash = $1`, s.hash("session", token))
	return err
}
