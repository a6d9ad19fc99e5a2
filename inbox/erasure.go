package inbox

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// StoredEvent is an event as its sender sent it.
type StoredEvent struct {
	Kind       string
	ReceivedAt time.Time
	Body       []byte
	Shared     bool // it also holds an address that was not asked about

	key []byte
}

// Suspend keeps a store's events from being applied or indexed until the transaction ends. They are still received. To
// avoid a deadlock, call it before locking any person.
func (*Inbox) Suspend(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1), pg_advisory_xact_lock($2)`, consumerLock(store), indexingLock(store))
	return err
}

// Mentioning returns the applied events and dead letters that are about any of some
// people, carts or messages, oldest first. FinishIndexing must have run.
func (in *Inbox) Mentioning(ctx context.Context, tx pgx.Tx, store shop.StoreID, names []shop.Identifier) ([]StoredEvent, error) {
	type candidate struct {
		queued
		ReceivedAt time.Time
	}
	names = append(slices.Clip(names), shop.Everyone)
	candidates, err := db.Collect(ctx, tx, pgx.RowToStructByNameLax[candidate], `
		SELECT key, source, kind, sealed_body AS sealed, received_at FROM (
			`+db.ForEach("$2", `SELECT key AS found FROM inbox_mentions WHERE store_id = $1 AND mentioned = wanted`)+`
			UNION SELECT key FROM inbox_queue WHERE store_id = $1 AND `+isDeadLetterSQL+`
		) keys, LATERAL (SELECT * FROM inbox_events WHERE store_id = $1 AND key = found AND sealed_body IS NOT NULL OFFSET 0) e
		ORDER BY received_at`, store, sliceutil.Strings(names))
	var events []StoredEvent
	for _, c := range candidates {
		body, data, _ := in.decode(store, c.queued) // what cannot be read is searched as text
		m := in.mentionIn(store, c.queued, body, data)
		asked := func(name shop.Identifier) bool { return slices.Contains(names, name) }
		if slices.ContainsFunc(m.names(), asked) {
			shared := slices.ContainsFunc(m.searched, func(name shop.Identifier) bool { return name == shop.Everyone || !asked(name) })
			original := in.original(c.Decoder, body)
			events = append(events, StoredEvent{Kind: c.Kind, ReceivedAt: c.ReceivedAt, Body: original, Shared: shared, key: c.Key})
		}
	}
	return events, err
}

// Erase clears the bodies of the events that are about a shopper, as Mentioning finds them.
//
// A dead letter that blocks the shopper's reminders loses its body too, and leaves the queue. If it also blocks
// somebody else's, it stays for an operator to decide on. An event that has not been applied yet is left alone here,
// and loses its body when it is applied.
func (in *Inbox) Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper shop.ErasedShopper) error {
	names := shopper.EventNames
	events, err := in.Mentioning(ctx, tx, store, names)
	if err != nil {
		return err
	}
	var writes pgx.Batch
	for _, event := range events {
		clearBody(&writes, store, event.key)
	}
	const theirs = `store_id = $1 AND ` + isDeadLetterSQL + ` AND stops && $2`
	for _, statement := range []string{
		`UPDATE inbox_events SET sealed_body = NULL WHERE store_id = $1 AND key = ANY(ARRAY(SELECT key FROM inbox_queue WHERE ` + theirs + `))`,
		`DELETE FROM inbox_queue WHERE ` + theirs + ` AND stops <@ $2`,
		`UPDATE inbox_queue SET stops = ARRAY(SELECT unnest(stops) EXCEPT SELECT unnest($2::text[])) WHERE ` + theirs,
	} {
		writes.Queue(statement, store, sliceutil.Strings(names))
	}
	if err := tx.SendBatch(ctx, &writes).Close(); err != nil {
		return err
	}
	return in.updateBlockingAlert(ctx, tx, store)
}
