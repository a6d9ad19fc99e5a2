package access

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

var (
	errMemberName = shop.NewProblem1[int]("member_name", "must be one line of 1 to $max characters")
	errOwnRole    = shop.NewProblem("own_role", "must be changed by another owner")
)

// InvitationRoute is where an invitation's token is taken.
const InvitationRoute = "/join/"

const (
	keyPrefix      = "awda_"
	invitationLife = 7 * 24 * time.Hour
	maxNameRunes   = 100
)

// Kind says how a member signs in.
type Kind string

// The kinds.
const (
	Staff Kind = "staff" // from the store's own dashboard
	Guest Kind = "guest" // by invitation
	Key   Kind = "key"
)

// Member is a person or an API key with a role in a store.
type Member struct {
	ID           MemberID
	Kind         Kind
	Role         Role
	Name         string // empty for staff whom the platform has not named
	PlatformUser string
	InvitedUntil time.Time // zero unless an invitation is unused
	CreatedAt    time.Time
	RevokedAt    time.Time
	LastOwner    bool // the only owner among the staff, who can be neither revoked nor given another role
}

const memberColumns = `id, kind, role, sealed_name, coalesce(platform_user, ''), invited_until, created_at, revoked_at, ` + isLastOwner

func (s *Service) scanMember(store shop.StoreID) pgx.RowToFunc[Member] {
	return func(row pgx.CollectableRow) (m Member, err error) {
		var name []byte
		err = row.Scan(&m.ID, &m.Kind, &m.Role, &name, &m.PlatformUser,
			db.ScanTime(&m.InvitedUntil), db.ScanTime(&m.CreatedAt), db.ScanTime(&m.RevokedAt), &m.LastOwner)
		if err == nil {
			name, err = s.Sealer.Open(store, name)
		}
		m.Name = string(name)
		return m, err
	}
}

// Members returns up to limit of a store's members that follow an id, revoked ones too.
func (s *Service) Members(ctx context.Context, store shop.StoreID, after MemberID, limit int) ([]Member, error) {
	return db.Collect(ctx, s.Pool, s.scanMember(store),
		`SELECT `+memberColumns+` FROM members WHERE store_id = $1 AND id > $2 ORDER BY id LIMIT $3`, store, after, limit)
}

// Member returns one member, or shop.ErrNotFound.
func (s *Service) Member(ctx context.Context, store shop.StoreID, id MemberID) (Member, error) {
	return db.One(ctx, s.Pool, s.scanMember(store), `SELECT `+memberColumns+` FROM members WHERE store_id = $1 AND id = $2`, store, id)
}

// CreateKey returns a new API key, which nothing can show again.
func (s *Service) CreateKey(ctx context.Context, store shop.StoreID, name string, role Role) (member Member, key string, err error) {
	key = keyPrefix + rand.Text()
	member, err = s.add(ctx, store, Member{Kind: Key, Name: name, Role: role}, s.hash("key", key))
	return member, key, err
}

// Invite returns a token that signs a new person in, once.
func (s *Service) Invite(ctx context.Context, store shop.StoreID, name string, role Role) (member Member, token string, err error) {
	token = rand.Text()
	guest := Member{Kind: Guest, Name: name, Role: role, InvitedUntil: s.Now().Add(invitationLife)}
	member, err = s.add(ctx, store, guest, s.hash("invitation", token))
	return member, token, err
}

// InviteAgain gives a guest a new invitation in place of the old one. A guest needs that once their session has ended.
func (s *Service) InviteAgain(ctx context.Context, store shop.StoreID, id MemberID) (member Member, token string, err error) {
	token = rand.Text()
	member, err = db.One(ctx, s.Pool, s.scanMember(store), `
		UPDATE members SET secret_hash = $3, invited_until = $4
		WHERE store_id = $1 AND id = $2 AND kind = 'guest' AND revoked_at IS NULL RETURNING `+memberColumns,
		store, id, s.hash("invitation", token), s.Now().Add(invitationLife))
	return member, token, err
}

func (s *Service) add(ctx context.Context, store shop.StoreID, m Member, secretHash string) (Member, error) {
	problems := checkRole(m.Role)
	m.Name = strings.TrimSpace(m.Name)
	if m.Name == "" || utf8.RuneCountInString(m.Name) > maxNameRunes || strings.ContainsFunc(m.Name, unicode.IsControl) {
		problems.Add("name", errMemberName(maxNameRunes))
	}
	if problems != nil {
		return Member{}, problems
	}
	added, err := db.One(ctx, s.Pool, s.scanMember(store), `
		INSERT INTO members (store_id, kind, role, sealed_name, secret_hash, invited_until, created_at)
		VALUES (@store, @kind, @role, @name, @secret_hash, @invited_until, @now) RETURNING `+memberColumns, pgx.NamedArgs{
		"store": store, "kind": m.Kind, "role": m.Role, "name": s.Sealer.Seal(store, []byte(m.Name)),
		"secret_hash": secretHash, "invited_until": db.Time(m.InvitedUntil), "now": s.Now(),
	})
	audit.Note(ctx, audit.Member, added.ID)
	audit.Note(ctx, audit.Role, added.Role)
	return added, err
}

func checkRole(role Role) shop.FieldErrors {
	if !slices.Contains(Roles(), role) {
		return shop.FieldErrors{{Field: "role", Problem: shop.ErrNotAChoice("owner, marketer, operator or viewer")}}
	}
	return nil
}

// ChangeRole takes effect with the member's next request, and lets revoked staff back in.
// It fails with ErrLastOwner rather than leave the store without an owner.
func (s *Service) ChangeRole(ctx context.Context, by Caller, store shop.StoreID, id MemberID, role Role) (member Member, err error) {
	if problems := checkRole(role); problems != nil {
		return Member{}, problems
	}
	if by.Member == id {
		return Member{}, shop.Refuse("role", errOwnRole)
	}
	err = s.changeTeam(ctx, store, func(tx pgx.Tx) error {
		if role != Owner {
			if err := refuseLastOwner(ctx, tx, store, id); err != nil {
				return err
			}
		}
		previous, err := db.One(ctx, tx, pgx.RowTo[Role], `SELECT role FROM members WHERE store_id = $1 AND id = $2`, store, id)
		if err != nil {
			return err
		}
		audit.Note(ctx, audit.PreviousRole, previous)
		audit.Note(ctx, audit.Role, role)
		member, err = db.One(ctx, tx, s.scanMember(store), `
			UPDATE members SET role = $3, revoked_at = NULL, decided_at = $4
			WHERE store_id = $1 AND id = $2 AND (revoked_at IS NULL OR kind = 'staff') RETURNING `+memberColumns, store, id, role, s.Now())
		return err
	})
	return member, err
}

// Revoke ends a member's key, invitation and sessions. It fails with ErrLastOwner rather
// than leave the store without an owner.
func (s *Service) Revoke(ctx context.Context, store shop.StoreID, id MemberID) error {
	return s.changeTeam(ctx, store, func(tx pgx.Tx) error {
		if err := refuseLastOwner(ctx, tx, store, id); err != nil {
			return err
		}
		return db.Found(tx.Exec(ctx, `
			WITH ended AS (DELETE FROM sessions WHERE store_id = $1 AND member_id = $2)
			UPDATE members SET revoked_at = coalesce(revoked_at, $3), decided_at = $3, secret_hash = NULL, invited_until = NULL
			WHERE store_id = $1 AND id = $2`, store, id, s.Now()))
	})
}
