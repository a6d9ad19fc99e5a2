package workflow

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/workflow/shop"
)

// errNamelessOptOut keeps an opt-out in the inbox, and so in force, since the receipt
// that tells whose message it answers may still be on its way.
var errNamelessOptOut = errors.New("an opt-out names no address, and answers a message that Awda does not know")

// noticeHandlers answers providers' callbacks. One about a message that Awda did
// not send changes no message, since merchants use their accounts for other things.
func (e *Engine) noticeHandlers(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) ([]handler, error) {
	var (
		notices []outbox.Notice
		causes  []cause
	)
	for _, event := range events {
		if notice, ok := event.Data.(outbox.Notice); ok && notice.Kind != providers.Reply {
			notices, causes = append(notices, notice), append(causes, causeOf(event))
		}
	}
	if len(notices) == 0 {
		return nil, nil
	}
	subjects, err := e.config.Outbox.Subjects(ctx, tx, store, notices)
	if err != nil {
		return nil, err
	}
	var handlers []handler
	for i, notice := range notices {
		subject := subjects[i]
		// Our own record of the address is surer than the provider's spelling of it.
		if subject.Cart != "" && (notice.Kind == providers.OptOut || concernsAddress(notice.Channel, notice.Result)) {
			content, err := e.config.Outbox.Content(ctx, tx, store, subject.Cart, subject.Attempt)
			if errors.Is(err, shop.ErrNotFound) { // it is past keeping
				content.To, err = e.config.Composer.Addressee(ctx, tx, store, subject.Cart, subject.Attempt)
			}
			if err != nil {
				return nil, err
			}
			notice.Address = cmp.Or(content.To, notice.Address)
		}
		// A template that Awda submitted may be withdrawn after the message was taken. The account is sound.
		if subject.Cart != "" && notice.Result.Outcome == providers.BadConfig {
			content, err := e.config.Outbox.Content(ctx, tx, store, subject.Cart, subject.Attempt)
			if err != nil {
				return nil, err
			}
			if content.Template.Submitted {
				notice.Result.Outcome = providers.Rejected
			}
		}
		if notice.Kind == providers.OptOut && notice.Address == "" {
			return nil, errNamelessOptOut
		}
		if h := e.noticeHandler(store, notice, subject); h.apply != nil {
			h.cause = causes[i]
			handlers = append(handlers, h)
		}
	}
	return handlers, nil
}

func (e *Engine) noticeHandler(store shop.StoreID, notice outbox.Notice, subject outbox.Subject) (h handler) {
	person := []shop.Identifier{notice.Address.Identifier(e.config.Hasher, store)}
	switch {
	case notice.Kind == providers.OptOut:
		h.people = person
		h.apply = func(u *unit) {
			u.object(objectionIn(notice))
			u.advanceCartsOf(person)
		}
	case subject.Cart != "":
		h.carts = []shop.CartID{subject.Cart}
		h.apply = func(u *unit) { u.receipt(u.carts[subject.Cart], subject, notice) }
	case notice.Kind == providers.Receipt && notice.Address != "" && concernsAddress(notice.Channel, notice.Result):
		h.people = person
		h.apply = func(u *unit) {
			u.blameAddress(notice.Address, notice.Channel, notice.Result)
			u.advanceCartsOf(person)
		}
	}
	return h
}

func objectionIn(notice outbox.Notice) shop.Objection {
	objection := shop.Objection{
		Address: notice.Address, Channel: notice.Channel, Source: "provider", Evidence: "The provider reported: " + notice.Result.Code + ".",
		Complaint: notice.IsComplaint(),
	}
	if notice.Text != "" {
		objection.Source, objection.Evidence = "reply", "Replied: "+notice.Text
	}
	return objection
}

func (u *unit) receipt(c *cart, subject outbox.Subject, notice outbox.Notice) {
	m := c.message(subject.Attempt)
	if m.Reference != subject.Reference { // it was tried anew while we waited for the lock
		return
	}
	u.blameAccount(m.Account, notice.Result)
	u.blameAddress(notice.Address, m.Channel, notice.Result)
	u.changeMessage(c, m, nil, func() { m.Hear(notice, u.now) })
	u.advance(c)
}
