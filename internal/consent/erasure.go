package consent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// erasureDigest marks the opt-outs that an erasure leaves in the ledger.
const erasureDigest = "erasure"

// Erasure is whom to erase from the ledger.
type Erasure struct {
	People   []shop.Identifier // the shopper's addresses and customer id
	Customer shop.Identifier   // the one among them that is no address, if that is known
	Carts    []shop.CartID     // these stay stopped, whatever the shopper agrees to later
	Actor    string

	OfCustomer bool
}

// Erase replaces a shopper's records by opt-outs that hold no address, and notes that they were erased.
func (l *Ledger) Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, erasure Erasure) error {
	now, blank := l.config.Now(), l.config.Sealer.Seal(store, nil)
	var writes pgx.Batch
	for _, person := range erasure.People {
		writes.Queue(`DELETE FROM consents WHERE store_id = $1 AND identifier = $2`, store, person)
	}
	writes.Queue(`
		INSERT INTO consents (store_id, identifier, digest, sealed_address, channel, purpose, status, sealed_source, sealed_evidence,
			dated, imported, at, last_at, kept_at, actor, recorded_at)
		SELECT $1, unnest(array_remove($2::text[], $3)), $4, $5, $6, $7, $8, $9, $5, false, false, $10, $10, $10, $11, $10`,
		store, sliceutil.Strings(erasure.People), erasure.Customer, erasureDigest, blank, shop.SMS, Marketing, Revoked,
		l.config.Sealer.Seal(store, []byte("erasure")), now, erasure.Actor)
	// A second erasure finds only the address that it was given. It joins the first, so that one consent still ends both.
	writes.Queue(`
		WITH earlier AS (
			SELECT * FROM erasures WHERE store_id = $1 AND at IN (`+db.ForEach("$2", `SELECT at FROM erasures WHERE store_id = $1 AND erased = wanted`)+`))
		INSERT INTO erasures (store_id, erased, at, of_customer)
		SELECT $1, erased, $4, $5 OR EXISTS (SELECT FROM earlier WHERE of_customer)
		FROM (SELECT unnest($2::text[] || $3::text[]) UNION SELECT erased FROM earlier) t (erased)
		ON CONFLICT (store_id, erased) DO UPDATE SET at = excluded.at, of_customer = excluded.of_customer`,
		store, sliceutil.Strings(erasure.People), sliceutil.Strings(sliceutil.Map(erasure.Carts, shop.CartID.Identifier)), now, erasure.OfCustomer)
	return tx.SendBatch(ctx, &writes).Close()
}

// QueueErasures adds to a batch the query for which of some identifiers were erased.
// The map is filled once the batch is closed.
func (*Ledger) QueueErasures(reads *pgx.Batch, store shop.StoreID, ids []shop.Identifier) shop.Erasures {
	erasures := shop.Erasures{}
	reads.Queue(db.ForEach("$2", `SELECT erased, of_customer FROM erasures WHERE store_id = $1 AND erased = wanted`),
		store, sliceutil.Strings(ids)).Query(func(rows pgx.Rows) error {
		var (
			id      shop.Identifier
			erasure shop.Erasure
		)
		_, err := pgx.ForEachRow(rows, []any{&id, &erasure.OfCustomer}, func() error {
			erasures[id] = erasure
			return nil
		})
		return err
	})
	return erasures
}

// The grant of an address that another customer has taken since speaks for that address alone.
const readmitSQL = `
	WITH agreed AS (
		SELECT e.erased, e.at, EXISTS (SELECT FROM customer_addresses WHERE store_id = $1 AND address = e.erased) AS taken
		FROM unnest($2::text[], $3::timestamptz[]) AS grants (address, at),
			LATERAL (SELECT * FROM erasures WHERE store_id = $1 AND erased = grants.address AND at < grants.at OFFSET 0) e
	), lifted AS (
		DELETE FROM erasures e USING agreed
		WHERE e.store_id = $1 AND e.at = agreed.at AND (e.erased = agreed.erased OR NOT taken AND e.erased NOT LIKE 'cart:%')
		RETURNING e.erased
	)
	DELETE FROM consents WHERE ctid = ANY(ARRAY(
		SELECT place FROM lifted, LATERAL (
			SELECT ctid AS place FROM consents WHERE store_id = $1 AND identifier = lifted.erased AND digest = $4 OFFSET 0) marks))`

// readmit ends the erasure of each shopper who has agreed again since: for the
// address that agreed, and for their other addresses and customer id with it.
func (l *Ledger) readmit(ctx context.Context, tx pgx.Tx, store shop.StoreID, entries []entry) error {
	grants := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.Status != Granted || !e.dated })
	if len(grants) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, readmitSQL, store,
		sliceutil.Map(grants, func(e entry) string { return string(e.address.Identifier(l.config.Hasher, store)) }),
		db.Times(grants, func(e entry) time.Time { return e.At }), erasureDigest)
	if err != nil {
		return fmt.Errorf("end an erasure: %w", err)
	}
	return nil
}

// Strip takes a batch of a store's ledger down to its refusals and bounces, without their addresses
// or evidence, and out of the reach of any undo. It returns how many records it changed.
func (l *Ledger) Strip(ctx context.Context, tx pgx.Tx, store shop.StoreID, limit int) (int64, error) {
	return db.One(ctx, tx, pgx.RowTo[int64], `
		WITH batch AS (
			SELECT ctid place, status FROM consents WHERE store_id = $1 AND length(sealed_address) > length($2::bytea) LIMIT $3
		), dropped AS (
			DELETE FROM consents WHERE ctid = ANY(ARRAY(SELECT place FROM batch WHERE status = 'granted'))
		), stripped AS (
			UPDATE consents SET sealed_address = $2, sealed_evidence = $2, kept_at = last_at
			WHERE ctid = ANY(ARRAY(SELECT place FROM batch WHERE status <> 'granted'))
		)
		SELECT count(*) FROM batch`, store, l.config.Sealer.Seal(store, nil), limit)
}
