package access

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// ErrUnverified reports that the platform could not be asked about a token.
var ErrUnverified = errors.New("the store's platform did not answer")

// ErrRevoked refuses one of a store's staff whose access was taken away.
var ErrRevoked = errors.New("your access was revoked")

// Platform identifies the people who open Awda inside a store's dashboard.
type Platform interface {
	// Visitor fails with shop.ErrNotFound if the platform refuses the token.
	Visitor(ctx context.Context, token string) (shop.StoreID, shop.User, error)
	// Installer returns the user who authorised Awda.
	Installer(ctx context.Context, store shop.StoreID) (shop.User, error)
}

// NotInstalledError reports a real visitor from a store that Awda has not been told of.
type NotInstalledError struct{ Store shop.StoreID }

func (e *NotInstalledError) Error() string { return string(e.Store) + " has not installed Awda" }

const callerColumns = `role, store_id, id`

func queryCaller(ctx context.Context, q db.Querier, sql string, args ...any) (Caller, error) {
	caller, err := db.One(ctx, q, pgx.RowToStructByPos[Caller], sql, args...)
	if errors.Is(err, shop.ErrNotFound) {
		return Caller{}, ErrUnknown
	}
	return caller, err
}

// ByKey accepts the admin token or an API key.
func (s *Service) ByKey(ctx context.Context, key string) (Caller, error) {
	switch {
	case s.isAdminToken(key):
		return Caller{Role: Host}, nil
	case !strings.HasPrefix(key, keyPrefix):
		return Caller{}, ErrUnknown
	default:
		return queryCaller(ctx, s.Pool, `SELECT `+callerColumns+` FROM members WHERE secret_hash = $1`, s.hash("key", key))
	}
}

// Invitation is what a token invites its holder to.
type Invitation struct {
	State InvitationState
	Store shop.StoreID // these two are given only while it is open
	Role  Role
}

// InvitationState says whether an invitation can be accepted, or why not.
type InvitationState string

// The states of an invitation.
const (
	InvitationOpen    InvitationState = "open"
	InvitationUsed    InvitationState = "used"
	InvitationExpired InvitationState = "expired"
	InvitationUnknown InvitationState = "unknown" // replaced by a newer one, revoked, or never made
)

// Invitation looks an invitation up without using it.
func (s *Service) Invitation(ctx context.Context, token string) (Invitation, error) {
	var until time.Time
	open := Invitation{State: InvitationOpen}
	err := s.Pool.QueryRow(ctx, `SELECT store_id, role, invited_until FROM members WHERE secret_hash = $1`, s.hash("invitation", token)).
		Scan(&open.Store, &open.Role, db.ScanTime(&until))
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return Invitation{State: InvitationUnknown}, nil
	case err != nil:
		return Invitation{}, err
	case until.IsZero():
		return Invitation{State: InvitationUsed}, nil
	case !until.After(s.Now()):
		return Invitation{State: InvitationExpired}, nil
	default:
		return open, nil
	}
}

// ByInvitation accepts an invitation, and uses it up. Its hash stays, so that the link can say that it was used.
func (s *Service) ByInvitation(ctx context.Context, token string) (guest Caller, err error) {
	err = db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		guest, err = queryCaller(ctx, tx, `
			UPDATE members SET invited_until = NULL WHERE secret_hash = $1 AND invited_until > $2
			RETURNING `+callerColumns, s.hash("invitation", token), s.Now())
		if err != nil {
			return err
		}
		facts := audit.Facts{audit.Member: fmt.Sprint(guest.Member), audit.Role: string(guest.Role)}
		return s.Record(ctx, tx, guest.Store, guest.Actor(), AcceptInvitation, facts)
	})
	return guest, err
}

// ByPlatform accepts the token that a store's dashboard gives its frame. The
// platform names no role: whoever installed Awda begins as an owner, and others
// begin as viewers.
func (s *Service) ByPlatform(ctx context.Context, token string) (Caller, error) {
	store, user, err := s.Platform.Visitor(ctx, token)
	if errors.Is(err, shop.ErrNotFound) {
		return Caller{}, ErrUnknown
	}
	if err != nil {
		return Caller{}, fmt.Errorf("%w: %w", ErrUnverified, err)
	}
	caller, err := queryCaller(ctx, s.Pool, `
		INSERT INTO members AS m (store_id, kind, role, sealed_name, platform_user, created_at)
		SELECT id, 'staff', 'viewer', $3, $2, $4 FROM stores WHERE id = $1
		ON CONFLICT (store_id, platform_user) DO UPDATE SET kind = m.kind
		RETURNING CASE WHEN revoked_at IS NULL THEN role ELSE '' END, store_id, id`, store, user.ID, s.Sealer.Seal(store, nil), s.Now())
	if errors.Is(err, ErrUnknown) {
		return Caller{}, &NotInstalledError{Store: store}
	}
	if err != nil || caller.Role == Owner {
		return caller, err
	}
	// An error from the platform is ignored here, since the next visit asks again.
	if installer, err := s.Platform.Installer(ctx, store); err == nil && installer.ID == user.ID {
		if owner, err := s.promoteInstaller(ctx, store, caller.Member, installer.Name); !errors.Is(err, ErrUnknown) {
			return owner, err
		}
	}
	if caller.Role == "" {
		return Caller{}, ErrRevoked
	}
	return caller, nil
}
