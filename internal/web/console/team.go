package console

import (
	"fmt"

	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/mailer"
	"github.com/awda/awda/shop"
)

func teamRoutes() []Route {
	return []Route{
		page("/team", showTeam, "list-members"),
		form("/team/invitations", invite, showTeam, "invite"),
		form("/team/keys", createKey, showTeam, "create-api-key"),
		form("/team/members/{id}/invitation", inviteAgain, nil, "invite-again"),
		form("/team/members/{id}/role", changeRole, showTeam, "change-role"),
		form("/team/members/{id}/revoke", revoke, showTeam, "revoke-member"),
		page("/team/audit", showAudit, "list-store-audit"),
	}
}

type team struct {
	paging.Page[access.Member]
	Self              access.MemberID
	Roles             []string
	Key, Invitation   string // just made, and shown this once
	CanEmail, Emailed bool
}

func showTeam(v *visit) error { return v.showTeam(team{}) }

func (v *visit) showTeam(t team) (err error) {
	t.Self, t.Roles = v.Member, sliceutil.Strings(access.Roles())
	t.CanEmail = v.Mailer.Enabled()
	t.Page, err = list(v,
		func(after access.MemberID, limit int) ([]access.Member, error) {
			return v.Access.Members(v.ctx, v.store.ID, after, limit)
		},
		func(last access.Member) access.MemberID { return last.ID })
	if err != nil {
		return err
	}
	v.prefill("guest.role", string(access.Viewer))
	v.prefill("api.role", string(access.Viewer))
	for _, member := range t.Rows {
		v.prefill(fmt.Sprintf("role[%d]", member.ID), string(member.Role))
	}
	return v.show("team", t)
}

func invite(v *visit) error {
	role := access.Role(v.text("guest.role"))
	invitation, err := v.Mailer.Invite(v.ctx, v.Access, v.store, v.text("guest.name"), role, v.text("guest.email"))
	if err != nil {
		return shop.PrefixFields(err, "guest.")
	}
	return v.showNewInvitation(invitation)
}

func inviteAgain(v *visit) error {
	invitation, err := v.Mailer.InviteAgain(v.ctx, v.Access, v.store, v.member())
	if err != nil {
		return err
	}
	return v.showNewInvitation(invitation)
}

func (v *visit) showNewInvitation(invitation mailer.Invitation) error {
	clear(v.form)
	return v.showTeam(team{Invitation: invitation.URL, Emailed: invitation.Emailed})
}

func createKey(v *visit) error {
	_, key, err := v.Access.CreateKey(v.ctx, v.store.ID, v.text("api.name"), access.Role(v.text("api.role")))
	if err != nil {
		return shop.PrefixFields(err, "api.")
	}
	clear(v.form)
	return v.showTeam(team{Key: key})
}

func (v *visit) member() access.MemberID { return access.MemberID(parseID(v.param("id"))) }

func changeRole(v *visit) error {
	name := fmt.Sprintf("role[%d]", v.member())
	if _, err := v.Access.ChangeRole(v.ctx, v.Caller, v.store.ID, v.member(), access.Role(v.text(name))); err != nil {
		return shop.RenameFields(err, func(string) string { return name })
	}
	return v.done("/team", "saved")
}

func revoke(v *visit) error {
	if err := v.Access.Revoke(v.ctx, v.store.ID, v.member()); err != nil {
		return err
	}
	return v.done("/team", "revoked")
}
