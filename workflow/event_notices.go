package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// maxQuotedRunes keeps a long reply within what the ledger takes as evidence.
const maxQuotedRunes = 2000

// noticeHandlers returns the handlers for providers' callbacks, and passes on the chat messages among them. A
// callback about a message that Awda did not send is no error, since merchants use their accounts for other things
// too.
func (e *Engine) noticeHandlers(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) ([]eventHandler, error) {
	notices := e.noticesIn(store, events)
	if len(notices) == 0 {
		return nil, nil
	}
	if err := e.findSubjects(ctx, tx, store, notices); err != nil {
		return nil, err
	}
	ids := slices.Concat(sliceutil.Map(notices, func(n *resolvedNotice) []shop.RecipientID { return n.ids })...)
	recipients, err := e.loadRecipients(ctx, tx, store, ids)
	if err != nil {
		return nil, err
	}
	var handlers []eventHandler
	for _, n := range notices {
		placing, err := n.resolveAddresses(recipients)
		if err != nil {
			return nil, err
		}
		for _, h := range append(placing, e.noticeHandler(store, n)) {
			if h.apply != nil {
				h.cause = n.cause
				handlers = append(handlers, h)
			}
		}
	}
	held, err := e.receiveChats(ctx, tx, store, notices)
	return append(handlers, held...), err
}

func (e *Engine) noticeHandler(store shop.StoreID, n *resolvedNotice) (h eventHandler) {
	people := e.identifiers(store, n.addresses)
	switch {
	case n.Kind == providers.Reply, n.Kind == providers.Echo:
	case n.Kind == providers.OptOut:
		h.people = people
		h.apply = func(u *unit) {
			for _, address := range n.addresses {
				u.addObjection(objectionIn(n.Notice, address))
			}
			u.advanceCartsOf(people)
		}
	case n.subject.Cart != "":
		notice := n.Notice
		notice.Address = cmp.Or(n.addressee, n.Address)
		h.carts = []shop.CartID{n.subject.Cart}
		h.apply = func(u *unit) { u.receipt(u.carts[n.subject.Cart], n.subject, notice) }
	case n.Kind == providers.Receipt && concernsAddress(n.Channel, n.Result):
		h.people = people
		h.apply = func(u *unit) {
			for _, address := range n.addresses {
				u.objectIfAddressFailed(address, n.Channel, n.Result)
			}
			u.advanceCartsOf(people)
		}
	}
	return h
}

func (e *Engine) identifiers(store shop.StoreID, addresses []shop.Address) []shop.Identifier {
	return sliceutil.Map(addresses, func(address shop.Address) shop.Identifier { return address.Identifier(e.config.Hasher, store) })
}

func objectionIn(notice outbox.Notice, address shop.Address) shop.Objection {
	objection := shop.Objection{
		Address: address, Channel: notice.Channel, Source: "provider", Evidence: sayProviderReported(notice.Result.Code),
		Complaint: notice.IsComplaint(),
	}
	if notice.Text != "" {
		objection.Source, objection.Evidence = "reply", sayReplied(shop.Quote(fmt.Sprintf("%.*s", maxQuotedRunes, notice.Text)))
	}
	return objection
}

func (u *unit) receipt(c *cart, subject outbox.Subject, notice outbox.Notice) {
	m := c.message(subject.Attempt)
	if m.Reference != subject.Reference { // it was tried anew while we waited for the lock
		return
	}
	u.objectIfAddressFailed(notice.Address, m.Channel, notice.Result)
	u.applyResult(c, m, notice.Result, true, func() { m.ApplyNotice(notice, u.now) })
	u.advance(c)
}
