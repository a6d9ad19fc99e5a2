package mailer

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
)

var errNoMailServer = shop.NewProblem("no_mail_server", "cannot be used, since the host has set no mail server")

// The limit is low enough that nobody can use invitations to send spam through the host's mail server.
var invitationLimit = throttle.Limit{What: "emailed invitations", Max: 20, Per: 24 * time.Hour}

// Invitation is a way into the console for one guest.
type Invitation struct {
	Member  access.Member
	URL     string
	Emailed bool
}

// Invite makes a guest, and emails the invitation if it is given an address.
func (s Service) Invite(
	ctx context.Context, members *access.Service, store shop.Store, name string, role access.Role, email string,
) (Invitation, error) {
	to, err := s.parseRecipient(email)
	if err != nil {
		return Invitation{}, err
	}
	return s.invite(ctx, store, to, func() (access.Member, string, error) { return members.Invite(ctx, store.ID, name, role) })
}

// InviteAgain replaces a guest's invitation, and emails it where the first one went.
func (s Service) InviteAgain(ctx context.Context, members *access.Service, store shop.Store, id access.MemberID) (Invitation, error) {
	to, err := db.One(ctx, s.Pool, pgx.RowTo[[]byte],
		`SELECT sealed_address FROM invitees WHERE store_id = $1 AND member_id = $2 AND $3`, store.ID, id, s.Enabled())
	if err == nil {
		to, err = s.Sealer.Open(store.ID, to)
	}
	if err != nil && !errors.Is(err, shop.ErrNotFound) {
		return Invitation{}, err
	}
	return s.invite(ctx, store, shop.Address(to), func() (access.Member, string, error) { return members.InviteAgain(ctx, store.ID, id) })
}

func (s Service) parseRecipient(email string) (shop.Address, error) {
	if email == "" {
		return "", nil
	}
	if !s.Enabled() {
		return "", shop.Refuse("email", errNoMailServer)
	}
	to, err := shop.ParseEmail(email)
	if err != nil {
		return "", shop.Refuse("email", shop.AsProblem(err))
	}
	return to, nil
}

func (s Service) invite(
	ctx context.Context, store shop.Store, to shop.Address, issue func() (access.Member, string, error),
) (Invitation, error) {
	if to != "" {
		if err := invitationLimit.Take(ctx, s.Pool, store.ID, "", s.Now()); err != nil {
			return Invitation{}, err
		}
	}
	member, token, err := issue()
	invitation := Invitation{Member: member, URL: s.PublicURL + access.InvitationRoute + token, Emailed: to != ""}
	if err != nil || to == "" {
		return invitation, err
	}
	language, name := store.Language, cmp.Or(store.Name, string(store.ID))
	email := s.render(language, content{
		Title: s.Words.Say(language, "letter.invitation", "Store", name),
		Paragraphs: []string{
			s.Words.Say(language, "letter.invited", "Store", name, "Role", s.Words.Term(language, "role", string(member.Role))),
			s.Words.Say(language, "letter.invitation_terms"),
		},
		Link: invitation.URL, Action: s.Words.Say(language, "join.submit"),
	})
	return invitation, db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO invitees (store_id, member_id, sealed_address) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			store.ID, member.ID, s.Sealer.Seal(store.ID, []byte(to)))
		if err != nil {
			return err
		}
		return s.enqueue(ctx, tx, store.ID, email, to)
	})
}
