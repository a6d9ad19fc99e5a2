package tenant

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

var sayDisconnected = shop.NewSentence1[string]("account_disconnected",
	"The number is disconnected from Awda ($cause). After a change of phone it comes back by itself. Otherwise connect it again, "+
		"and open the WhatsApp Business app on its phone at least once a week.")

// LinkEvent is the inbox event for a provider's word that an account was disconnected, or connected again.
type LinkEvent struct {
	shop.Extension
	Account shop.AccountID
	Cause   string // the provider's code for a disconnection; empty for a reconnection
}

// ApplyLinks pauses the accounts that were disconnected and resumes those that came back, in the inbox's transaction.
func (s *Stores) ApplyLinks(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	for _, event := range events {
		if link, ok := event.Data.(LinkEvent); ok {
			if err := s.applyLink(ctx, tx, accountKey{store, link.Account}, link.Cause); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Stores) applyLink(ctx context.Context, tx pgx.Tx, key accountKey, cause string) error {
	if cause != "" {
		return s.PauseAccount(ctx, tx, key.Store, key.ID, shop.AccountFault{Cause: cause, Late: true})
	}
	return changePause(ctx, tx, key, func(p *pause) error {
		if !isDisconnection(p.cause) {
			return nil
		}
		return s.resume(ctx, tx, p)
	})
}

func isDisconnection(cause string) bool { return providers.CauseIn(cause) == providers.Disconnected }
