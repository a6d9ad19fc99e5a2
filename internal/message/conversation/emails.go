package conversation

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/merchant/mailer"
	"github.com/awda/awda/shop"
)

// Emails tells those who get a store's alerts of a conversation that has waited 15 minutes for an answer. It does so once
// each time that the conversation is opened.
type Emails struct {
	Pool   *pgxpool.Pool
	Mailer mailer.Service

	Now    func() time.Time
	Poll   time.Duration
	Logger *slog.Logger
}

const (
	unmailed  = `waiting_since IS NOT NULL AND NOT mailed`
	mailDueAt = `waiting_since + interval '15 minutes'`
)

// Queues returns the queue that writes the emails. Without a mail server there is none.
func (e Emails) Queues() []queue.Queue {
	if !e.Mailer.Enabled() {
		return nil
	}
	return []queue.Queue{queue.Turns[shop.StoreID]{
		Name: "waiting conversations", Backlog: `SELECT ` + mailDueAt + `, NULL FROM conversations WHERE ` + unmailed,
		Logger: e.Logger, Poll: e.Poll,
		Due:  db.DueStores(e.Pool, e.Now, `SELECT DISTINCT store_id FROM conversations WHERE `+unmailed+` AND `+mailDueAt+` <= $1`),
		Turn: func(ctx context.Context, store shop.StoreID) (bool, error) { return false, e.mail(ctx, store) },
	}}
}

// mail writes one email for all of a store's conversations that are due one, in the transaction that marks them as mailed.
func (e Emails) mail(ctx context.Context, id shop.StoreID) error {
	store, recipients, err := e.Mailer.RecipientsOf(ctx, id)
	if err != nil {
		return err
	}
	return db.Tx(ctx, e.Pool, func(tx pgx.Tx) error {
		waiting, err := db.Collect(ctx, tx, pgx.RowTo[ID], `
			WITH marked AS (
				UPDATE conversations SET mailed = true WHERE store_id = $1 AND `+unmailed+` AND `+mailDueAt+` <= $2 RETURNING id, open_until)
			SELECT id FROM marked WHERE open_until > $2`, id, e.Now())
		if err != nil || len(waiting) == 0 || store.Connection == shop.Disconnected {
			return err
		}
		page := fmt.Sprintf("%s/s/%s/conversations", e.Mailer.PublicURL, id)
		if len(waiting) == 1 {
			page = fmt.Sprintf("%s/%d", page, waiting[0])
		}
		say := func(key string, pairs ...any) string { return e.Mailer.Words.Say(store.Language, key, pairs...) }
		return e.Mailer.QueueDigest(ctx, tx, store, mailer.Digest{
			Title: say("letter.waiting", "Store", cmp.Or(store.Name, string(id))), Lead: say("letter.waiting_lead", "Number", len(waiting)),
			Notes: []string{say("letter.waiting_note")}, Link: page, Action: say("letter.open"),
		}, recipients)
	})
}
