package mailer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// storesToMailSQL lists the stores that have unmailed alerts and someone
// to email. The other stores' alerts wait until they have a contact. Its verb is whether the host has an address.
const storesToMailSQL = `
	SELECT DISTINCT store_id FROM (` + alert.UnmailedSQL + `) a
	WHERE store_id = '' AND %t OR EXISTS (
		SELECT FROM contacts c JOIN stores s ON s.id = c.store_id
		WHERE c.store_id = a.store_id AND coalesce(sealed_chosen, sealed_own) IS NOT NULL AND s.connection <> 'uninstalled')`

func (s Service) alertQueue() queue.Queue {
	storesToMail := fmt.Sprintf(storesToMailSQL, len(s.Hosts) > 0)
	return queue.Turns[shop.StoreID]{
		Name: "alerts", Backlog: queue.Backlog(`SELECT $1, NULL FROM (` + storesToMail + `) stores`),
		Logger: s.Logger, Poll: s.Poll,
		Due:  db.DueStores(s.Pool, s.Now, storesToMail),
		Turn: func(ctx context.Context, store shop.StoreID) (bool, error) { return false, s.mailAlerts(ctx, store) },
	}
}

// mailAlerts queues an email for each of a store's unmailed alerts. It marks
// them as mailed in the same transaction, so that each is emailed once.
func (s Service) mailAlerts(ctx context.Context, id shop.StoreID) error {
	store, recipients, err := s.RecipientsOf(ctx, id)
	if err != nil {
		return err
	}
	return db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		alerts, err := alert.MarkMailed(ctx, tx, id, s.Now())
		if err != nil {
			return err
		}
		for _, a := range alerts {
			if err := s.enqueue(ctx, tx, id, s.alertEmail(store, a), recipients...); err != nil {
				return err
			}
		}
		return nil
	})
}

// RecipientsOf returns a store and those who get its alerts. For the installation's own alerts
// it returns the hosts and a blank store in English, the language of the settings and the logs.
func (s Service) RecipientsOf(ctx context.Context, id shop.StoreID) (shop.Store, []shop.Address, error) {
	if id == "" {
		return shop.Store{Language: shop.English}, s.Hosts, nil
	}
	store, err := s.Stores.Get(ctx, id)
	if err != nil {
		return store, nil, err
	}
	contacts, err := s.Stores.Contacts(ctx, id)
	return store, contacts.Recipients(), err
}

func (s Service) alertEmail(store shop.Store, a alert.Alert) providers.Message {
	language := store.Language
	title := s.Words.Term(language, "alert", string(a.Kind))
	if a.Subject != "" {
		title += ": " + s.Words.Term(language, "channel", a.Subject)
	}
	closing, link := "letter.alert_store", s.PublicURL+"/s/"+string(store.ID)
	if store.ID == "" {
		closing, link = "letter.alert_host", s.PublicURL+"/fleet"
	}
	return s.render(language, content{
		Title:      cmp.Or(store.Name, string(store.ID), s.Words.Say(language, "app.name")) + " · " + title,
		Paragraphs: []string{s.Words.Term(language, "remedy", string(a.Kind)), s.Words.Say(language, closing)},
		Detail:     s.Words.Explain(store, s.Now(), a.Detail), Link: link, Action: s.Words.Say(language, "letter.open"),
	})
}
