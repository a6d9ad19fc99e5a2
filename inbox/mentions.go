package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const eventsPerIndexing = 500

// mention says whom a stored event is about.
type mention struct {
	key      []byte
	customer shop.Identifier   // empty unless the event is one customer's
	others   []shop.Identifier // addresses, carts and messages
	searched []shop.Identifier // those of the others that a search of its text found
	spent    bool              // it is worth nothing once it has been applied
}

// names returns the identifiers under which the event is indexed. A customer's event is indexed under the customer id
// alone, so that it is not mistaken for that of another customer with the same address.
func (m mention) names() []shop.Identifier {
	if m.customer != "" {
		return []shop.Identifier{m.customer}
	}
	return m.others
}

// mentionIn works out whom an event is about. Carts, orders and customers say so in their data. For any other event,
// and for one that could not be decoded, it searches the sender's own text for addresses.
func (in *Inbox) mentionIn(store shop.StoreID, row queued, body []byte, data shop.Event) mention {
	hasher := in.config.Hasher
	of := func(person shop.Person, carts ...shop.CartID) mention {
		others := append(person.Identifiers(hasher, store), sliceutil.Map(carts, shop.CartID.Identifier)...)
		return mention{key: row.Key, customer: person.Customer.Identifier(hasher, store), others: others}
	}
	switch event := data.(type) {
	case shop.CartSeen:
		return of(event.Cart.Person, event.Cart.ID)
	case shop.CartStatusChanged:
		return of(shop.Person{}, event.Cart)
	case shop.ConversationChanged:
		return of(shop.Person{}, event.Cart)
	case shop.OrderSeen:
		return of(event.Order.Person, event.Order.Carts...)
	case shop.CustomerSeen:
		return of(event.Person)
	case shop.ConsentChanged: // it only points to the ledger's record, and it is never repeated
		return mention{key: row.Key, spent: true}
	case shop.StoreChanged, shop.ProductChanged, shop.WatchedProductChanged:
		return mention{}
	}
	found := shop.Mentions(hasher, store, string(in.original(row.Decoder, body)))
	m := mention{key: row.Key, others: slices.Clip(found), searched: found}
	if named, ok := data.(identified); ok {
		m.others = append(m.others, named.Names(hasher, store)...)
	}
	return m
}

func (in *Inbox) original(decoderName string, body []byte) []byte {
	if decoder, ok := in.config.Decoders[decoderName]; ok {
		return decoder.Original(body)
	}
	return body
}

// index notes whom some events are about. It deletes those that are spent, and clears the bodies of those that are about
// an erased shopper.
func (in *Inbox) index(ctx context.Context, tx pgx.Tx, store shop.StoreID, erased Erasures, mentions []mention) error {
	if err := deleteSpent(ctx, tx, store, mentions); err != nil {
		return err
	}
	everyone := slices.Concat(sliceutil.Map(mentions, func(m mention) []shop.Identifier { return m.others })...)
	if len(everyone) == 0 {
		return nil
	}
	var reads, writes pgx.Batch
	erasures := erased.QueueErasures(&reads, store, everyone)
	if err := tx.SendBatch(ctx, &reads).Close(); err != nil {
		return fmt.Errorf("look for erased shoppers: %w", err)
	}
	var (
		names []shop.Identifier
		keys  [][]byte
	)
	for _, m := range mentions {
		if erasures.Covers(m.customer, m.others) {
			clearBody(&writes, store, m.key)
			continue
		}
		for _, name := range m.names() {
			names, keys = append(names, name), append(keys, m.key)
		}
	}
	writes.Queue(`
		INSERT INTO inbox_mentions (store_id, mentioned, key) SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[])
		ON CONFLICT DO NOTHING`, db.ColumnOfStore(store, names), sliceutil.Strings(names), keys)
	return tx.SendBatch(ctx, &writes).Close()
}

const deleteEventsSQL = `DELETE FROM inbox_events WHERE ctid = ANY(ARRAY(
	SELECT place FROM unnest($2::bytea[]) wanted, LATERAL (
		SELECT ctid AS place FROM inbox_events WHERE store_id = $1 AND key = wanted OFFSET 0) e))`

func deleteSpent(ctx context.Context, tx pgx.Tx, store shop.StoreID, mentions []mention) error {
	var keys [][]byte
	for _, m := range mentions {
		if m.spent {
			keys = append(keys, m.key)
		}
	}
	if keys == nil {
		return nil
	}
	_, err := tx.Exec(ctx, deleteEventsSQL, store, keys)
	return err
}

func clearBody(writes *pgx.Batch, store shop.StoreID, key []byte) {
	writes.Queue(`UPDATE inbox_events SET sealed_body = NULL WHERE store_id = $1 AND key = $2`, store, key)
	writes.Queue(`DELETE FROM inbox_mentions WHERE store_id = $1 AND key = $2`, store, key)
}

// RunIndexing notes whom the events are about that left the queue without that,
// such as discarded dead letters. It works until the context ends.
func (in *Inbox) RunIndexing(ctx context.Context, erased Erasures) {
	queue.Chore{
		Name: "inbox indexing", Logger: in.config.Logger, Now: in.config.Now, Poll: in.config.Poll, Every: time.Hour,
		Do: func(ctx context.Context) (bool, error) {
			store, err := db.One(ctx, in.config.Pool, pgx.RowTo[shop.StoreID], `SELECT store_id FROM inbox_unindexed LIMIT 1`)
			if errors.Is(err, shop.ErrNotFound) {
				return false, nil
			}
			if err == nil {
				_, err = in.indexSome(ctx, in.config.Pool, store, erased)
			}
			return true, err
		},
	}.Run(ctx)
}

// FinishIndexing returns once Mentioning and Erase can find all of a store's events.
// It works in short transactions on the given pool, and usually has nothing to do.
func (in *Inbox) FinishIndexing(ctx context.Context, pool *pgxpool.Pool, store shop.StoreID, erased Erasures) error {
	for {
		if indexed, err := in.indexSome(ctx, pool, store, erased); err != nil || indexed < eventsPerIndexing {
			return err
		}
	}
}

func (in *Inbox) indexSome(ctx context.Context, pool *pgxpool.Pool, store shop.StoreID, erased Erasures) (indexed int, err error) {
	err = db.Tx(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, indexingLock(store)); err != nil {
			return err
		}
		rows, err := db.Collect(ctx, tx, pgx.RowToStructByNameLax[queued], `
			WITH taken AS (
				DELETE FROM inbox_unindexed WHERE ctid = ANY(ARRAY(SELECT ctid FROM inbox_unindexed WHERE store_id = $1 LIMIT $2))
				RETURNING key)
			SELECT taken.key, coalesce(source, '') AS source, coalesce(kind, '') AS kind, sealed_body AS sealed
			FROM taken LEFT JOIN LATERAL (SELECT * FROM inbox_events WHERE store_id = $1 AND key = taken.key LIMIT 1) e ON true`,
			store, eventsPerIndexing)
		if err != nil {
			return err
		}
		indexed = len(rows)
		return in.index(ctx, tx, store, erased, sliceutil.Map(rows, func(row queued) mention {
			body, data, _ := in.decode(store, row) // what cannot be read is searched as text
			return in.mentionIn(store, row, body, data)
		}))
	})
	return indexed, err
}

func indexingLock(store shop.StoreID) int64 { return db.LockKey("inbox indexing", string(store)) }

func consumerLock(store shop.StoreID) int64 { return db.LockKey("inbox", string(store)) }
