package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// errNamelessOptOut keeps an opt-out in the inbox, and so in force, since the receipt
// that tells whose message it answers may still be on its way.
var errNamelessOptOut = errors.New("an opt-out names no address, and answers a message that Awda does not know")

// resolvedNotice is a provider's notice, with the message and the addresses that it is about.
type resolvedNotice struct {
	outbox.Notice
	cause     cause
	ids       []shop.RecipientID
	subject   outbox.Subject
	addressee shop.Address   // of the subject, if it matters
	addresses []shop.Address // all that it concerns
}

// noticesIn picks the providers' notices out of some events. When a provider's answer to a send gave its ids for the
// recipient, that counts as a notice too, which says nothing else.
func (e *Engine) noticesIn(store shop.StoreID, events []inbox.Event) (notices []*resolvedNotice) {
	for _, event := range events {
		switch data := event.Data.(type) {
		case outbox.Notice:
			notices = append(notices, &resolvedNotice{Notice: data, cause: causeOf(event), ids: data.RecipientIDs(e.config.Hasher, store)})
		case shop.RecipientNamed:
			notices = append(notices, &resolvedNotice{addressee: data.Address, ids: data.IDs.Hashed(e.config.Hasher, store)})
		}
	}
	return notices
}

// findSubjects finds each notice's message and, where that matters, whom it was for.
func (e *Engine) findSubjects(ctx context.Context, tx pgx.Tx, store shop.StoreID, notices []*resolvedNotice) error {
	asReceived := sliceutil.Map(notices, func(n *resolvedNotice) outbox.Notice { return n.Notice })
	subjects, err := e.config.Outbox.Subjects(ctx, tx, store, asReceived)
	if err != nil {
		return err
	}
	var personal []*resolvedNotice
	for i, n := range notices {
		if n.subject = subjects[i]; n.subject.Cart == "" {
			continue
		}
		if n.Kind == providers.OptOut || n.Kind == providers.Reply || concernsAddress(n.Channel, n.Result) || len(n.ids) > 0 {
			personal = append(personal, n)
		}
		if err := e.blameTemplate(ctx, tx, store, n); err != nil {
			return err
		}
	}
	return e.findAddressees(ctx, tx, store, personal)
}

func (e *Engine) findAddressees(ctx context.Context, tx pgx.Tx, store shop.StoreID, notices []*resolvedNotice) error {
	if len(notices) == 0 {
		return nil
	}
	subjects := sliceutil.Map(notices, func(n *resolvedNotice) outbox.Subject { return n.subject })
	addressees, err := e.config.Outbox.Addressees(ctx, tx, store, subjects)
	if err != nil {
		return fmt.Errorf("find whom the notices' messages were for: %w", err)
	}
	for i, n := range notices {
		if n.addressee = addressees[i]; n.addressee == "" { // its content is past keeping
			if n.addressee, err = e.config.Composer.Addressee(ctx, tx, store, n.subject.Cart, n.subject.Attempt); err != nil {
				return err
			}
		}
	}
	return nil
}

// resolveAddresses works out which addresses a notice is about, and returns the handlers that link those to the
// provider's ids for the person. It prefers Awda's own record of where a message went to the provider's spelling of
// the address.
func (n *resolvedNotice) resolveAddresses(recipients *recipientTable) (handlers []eventHandler, err error) {
	known := recipients.addressesOf(n.ids)
	if n.addressee != "" {
		known = []shop.Address{n.addressee}
	}
	n.addresses = known
	if n.addressee == "" && n.Address != "" {
		n.addresses = sliceutil.SortedSet(known, []shop.Address{n.Address})
	}
	for _, address := range n.addresses {
		handlers = append(handlers, recipients.link(address, n.ids))
	}
	// A stop that shows only a number may still be from the owner of another, which a later receipt will name.
	tied := n.addressee != "" || slices.ContainsFunc(known, func(address shop.Address) bool { return address != n.Address })
	if n.Kind != providers.OptOut || tied {
		return handlers, nil
	}
	if n.Address == "" && (n.Result.ProviderID != "" || len(n.ids) == 0) {
		return nil, errNamelessOptOut
	}
	return append(handlers, recipients.keepEarlyStop(n.ids, objectionIn(n.Notice, n.Address))), nil
}
