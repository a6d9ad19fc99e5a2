package mailer

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// An alert that nobody could be told of waits until somebody can.
const storesToTellSQL = `
	SELECT DISTINCT store_id FROM (` + alert.UnmailedSQL + `) a
	WHERE store_id = '' AND $2 OR EXISTS (
		SELECT FROM contacts c JOIN stores s ON s.id = c.store_id
		WHERE c.store_id = a.store_id AND coalesce(sealed_chosen, sealed_own) IS NOT NULL AND s.connection <> 'uninstalled')`

func (o Office) writeAlerts(ctx context.Context) {
	queue.Turns[shop.StoreID]{
		Logger: o.Logger.With("queue", "alerts"), Poll: o.Poll,
		Due: func(ctx context.Context) ([]shop.StoreID, error) {
			return db.Collect(ctx, o.Pool, pgx.RowTo[shop.StoreID], storesToTellSQL, o.Now(), len(o.Hosts) > 0)
		},
		Turn: func(ctx context.Context, store shop.StoreID) (bool, error) { return false, o.tell(ctx, store) },
	}.Run(ctx)
}

// tell marks a store's alerts in the transaction that queues their letters, so
// that each is written once.
func (o Office) tell(ctx context.Context, id shop.StoreID) error {
	store, recipients, err := o.audience(ctx, id)
	if err != nil {
		return err
	}
	return db.Tx(ctx, o.Pool, func(tx pgx.Tx) error {
		alerts, err := alert.MarkMailed(ctx, tx, id, o.Now())
		if err != nil {
			return err
		}
		for _, a := range alerts {
			if err := o.post(ctx, tx, id, o.aboutAlert(store, a), recipients...); err != nil {
				return err
			}
		}
		return nil
	})
}

// audience makes up a store for the host, who reads the settings and the logs in English.
func (o Office) audience(ctx context.Context, id shop.StoreID) (shop.Store, []shop.Address, error) {
	if id == "" {
		return shop.Store{Language: shop.English}, o.Hosts, nil
	}
	store, err := o.Stores.Get(ctx, id)
	if err != nil {
		return store, nil, err
	}
	contacts, err := o.Stores.Contacts(ctx, id)
	return store, contacts.Recipients(), err
}

func (o Office) aboutAlert(store shop.Store, a alert.Alert) providers.Message {
	language := store.Language
	title := o.Words.Term(language, "alert", string(a.Kind))
	if a.Subject != "" {
		title += ": " + o.Words.Term(language, "channel", a.Subject)
	}
	closing, link := "letter.alert_store", o.PublicURL+"/s/"+string(store.ID)
	if store.ID == "" {
		closing, link = "letter.alert_host", o.PublicURL+"/fleet"
	}
	return o.write(language, page{
		Title:      cmp.Or(store.Name, string(store.ID), o.Words.Say(language, "app.name")) + " · " + title,
		Paragraphs: []string{o.Words.Term(language, "remedy", string(a.Kind)), o.Words.Say(language, closing)},
		Detail:     a.Detail, Link: link, Action: o.Words.Say(language, "letter.open"),
	})
}
