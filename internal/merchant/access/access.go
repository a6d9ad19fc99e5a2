// Package access knows who is calling and what they may do, and keeps the record
// of what they changed. The API and the console obey the same rules.
package access

import (
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// The refusals.
var (
	ErrUnknown   = errors.New("the credentials are not valid")
	ErrForbidden = errors.New("your role does not allow this")
)

// Service keeps members, sessions and the audit log.
type Service struct {
	Pool       *pgxpool.Pool
	Hasher     shop.Hasher
	Sealer     shop.Sealer
	Platform   Platform
	AdminToken string
	Now        func() time.Time
	Logger     *slog.Logger
}

// Role is what someone is to a store.
type Role string

// The roles. Host is whoever holds the admin token, and cannot be given.
const (
	Owner    Role = "owner"
	Marketer Role = "marketer"
	Operator Role = "operator"
	Viewer   Role = "viewer"
	Host     Role = "host"
)

// Roles lists those that can be given.
func Roles() []Role { return []Role{Owner, Marketer, Operator, Viewer} }

// Caller is someone whose credentials were accepted.
type Caller struct {
	Role   Role
	Store  shop.StoreID // empty for the host
	Member MemberID     // zero for the host
}

const hostActor, memberActor = "admin", "member:"

// Actor is what records call the caller. It holds no name.
func (c Caller) Actor() string {
	if c.Role == Host {
		return hostActor
	}
	return c.Member.Actor()
}

// CanSee reports whether the caller may know that a store exists.
func (c Caller) CanSee(store shop.StoreID) bool { return c.Role == Host || c.Store == store }

// SeesAddresses reports whether shoppers' addresses are shown to the caller unmasked.
func (c Caller) SeesAddresses() bool { return c.Role != Viewer }

// MemberID names a member within the installation.
type MemberID int64

// Actor is what records call the member.
func (id MemberID) Actor() string { return memberActor + strconv.FormatInt(int64(id), 10) }

// MemberOf returns the member that an actor stands for, or zero.
func MemberOf(actor string) MemberID {
	number, isMember := strings.CutPrefix(actor, memberActor)
	id, err := strconv.ParseInt(number, 10, 64)
	if !isMember || err != nil {
		return 0
	}
	return MemberID(id)
}

// hash returns a secret as the database stores it. The use is part of
// the hash, so that one kind of secret cannot be presented as another.
func (s *Service) hash(use, secret string) string { return string(s.Hasher.Hash("", use+":"+secret)) }

func (s *Service) isAdminToken(token string) bool {
	return token != "" && subtle.ConstantTimeCompare([]byte(s.hash("admin", token)), []byte(s.adminHash())) == 1
}

func (s *Service) adminHash() string { return s.hash("admin", s.AdminToken) }

// Purge deletes a store's members, sessions and audit log.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "audit_mentions", "audit_facts", "audit_log", "members", "sessions")
}
