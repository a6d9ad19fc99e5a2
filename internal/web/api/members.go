package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/mailer"
)

// Member is a person or an API key with a role in a store.
type Member struct {
	ID           textID      `json:"id"`
	Actor        string      `json:"actor" doc:"What histories and logs call it."`
	Kind         access.Kind `json:"kind" doc:"staff, from Salla's dashboard; guest, by invitation; or key."`
	Role         access.Role `json:"role"`
	Name         string      `json:"name"`
	SallaUser    string      `json:"salla_user,omitempty"`
	InvitedUntil time.Time   `json:"invited_until,omitzero" doc:"While an invitation is unused."`
	CreatedAt    time.Time   `json:"created_at"`
	RevokedAt    time.Time   `json:"revoked_at,omitzero"`
	LastOwner    bool        `json:"last_owner,omitempty" doc:"The only owner among the staff. To revoke or demote them gets 409."`
}

type memberPage struct {
	Members    []Member `json:"members" nullable:"false"`
	NextCursor *string  `json:"next_cursor"`
}

// RoleChoice is a role to give.
type RoleChoice struct {
	Role access.Role `json:"role" enum:"owner,marketer,operator,viewer"`
}

type newMember struct {
	RoleChoice
	Name string `json:"name"`
}

type newGuest struct {
	RoleChoice
	Name  string `json:"name"`
	Email string `json:"email,omitempty" doc:"Where to send the invitation, if the host has a mail server."`
}

type newKey struct {
	Member
	Key string `json:"key" doc:"Shown this once."`
}

type invitation struct {
	Member
	URL     string `json:"url" doc:"Signs one browser in, within a week. Shown this once."`
	Emailed bool   `json:"emailed"`
}

// MemberPath names a member.
type MemberPath struct {
	ID access.MemberID `path:"id"`
}

func (s *server) addMembers(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/members", OperationID: "list-members", Summary: "List the people and API keys, oldest first",
	}, s.listMembers)
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/api-keys", OperationID: "create-api-key", Summary: "Make an API key", DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, in *struct{ Body newMember }) (*reply[newKey], error) {
		member, key, err := s.Access.CreateKey(ctx, storeOf(ctx).ID, in.Body.Name, in.Body.Role)
		return replyWith(newKey{Member: showMember(member), Key: key}, err)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/invitations", OperationID: "invite",
		Summary: "Invite a person to the console", DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, in *struct{ Body newGuest }) (*reply[invitation], error) {
		return showInvitation(s.Mailer.Invite(ctx, s.Access, storeOf(ctx), in.Body.Name, in.Body.Role, in.Body.Email))
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/members/{id}/invitation", OperationID: "invite-again", Summary: "Give a guest a new invitation",
	}, func(ctx context.Context, in *MemberPath) (*reply[invitation], error) {
		return showInvitation(s.Mailer.InviteAgain(ctx, s.Access, storeOf(ctx), in.ID))
	})
	handle(store, huma.Operation{
		Method: http.MethodPatch, Path: "/members/{id}", OperationID: "change-role", Summary: "Change a member's role",
	}, s.changeRole)
	handle(store, huma.Operation{
		Method: http.MethodDelete, Path: "/members/{id}", OperationID: "revoke-member", Summary: "Revoke a person or an API key",
	}, func(ctx context.Context, in *MemberPath) (*none, error) {
		return nil, s.Access.Revoke(ctx, storeOf(ctx).ID, in.ID)
	})
}

func (s *server) listMembers(ctx context.Context, in *Paging) (*reply[memberPage], error) {
	members, next, err := fetchPage(*in,
		func(after access.MemberID, limit int) ([]access.Member, error) {
			return s.Access.Members(ctx, storeOf(ctx).ID, after, limit)
		},
		func(last access.Member) access.MemberID { return last.ID })
	return replyWith(memberPage{Members: sliceutil.Map(members, showMember), NextCursor: next}, err)
}

type roleRequest struct {
	MemberPath
	Body RoleChoice
}

func (s *server) changeRole(ctx context.Context, in *roleRequest) (*reply[Member], error) {
	member, err := s.Access.ChangeRole(ctx, callerOf(ctx), storeOf(ctx).ID, in.ID, in.Body.Role)
	return replyWith(showMember(member), err)
}

func showInvitation(i mailer.Invitation, err error) (*reply[invitation], error) {
	return replyWith(invitation{Member: showMember(i.Member), URL: i.URL, Emailed: i.Emailed}, err)
}

func showMember(m access.Member) Member {
	return Member{
		ID: textIDOf(m.ID), Actor: m.ID.Actor(), Kind: m.Kind, Role: m.Role, Name: m.Name, SallaUser: m.PlatformUser,
		InvitedUntil: m.InvitedUntil, CreatedAt: m.CreatedAt, RevokedAt: m.RevokedAt, LastOwner: m.LastOwner,
	}
}
