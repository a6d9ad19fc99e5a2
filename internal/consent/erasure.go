package consent

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// erasureDigest marks the opt-outs that an erasure leaves in the ledger.
const erasureDigest = "erasure"

// addErasureOptOutsSQL records an opt-out of each address that holds neither the address nor any evidence.
const addErasureOptOutsSQL = `
	INSERT INTO consents (store_id, identifier, digest, sealed_address, channel, purpose, status, sealed_source, sealed_evidence,
		dated, imported, at, last_at, kept_at, actor, recorded_at)
	SELECT @store, unnest(@addresses::text[]), @digest, @blank, @channel, @purpose, @status, @source, @blank,
		false, false, @now, @now, @now, @actor, @now`

// addErasuresSQL notes that the people $2 and the carts $3 were erased. A second erasure of a shopper finds only
// the address that it was given, so it joins the first, and one new consent still ends both.
var addErasuresSQL = `
	WITH earlier AS (
		SELECT * FROM erasures
		WHERE store_id = $1 AND at IN (` + db.ForEach("$2", `SELECT at FROM erasures WHERE store_id = $1 AND erased = wanted`) + `))
	INSERT INTO erasures (store_id, erased, at, of_customer)
	SELECT $1, erased, $4, $5 OR EXISTS (SELECT FROM earlier WHERE of_customer)
	FROM (SELECT unnest($2::text[] || $3::text[]) UNION SELECT erased FROM earlier) t (erased)
	ON CONFLICT (store_id, erased) DO UPDATE SET at = excluded.at, of_customer = excluded.of_customer`

// Erase replaces a shopper's records by opt-outs that hold no address, and notes that the shopper was erased.
func (l *Ledger) Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper shop.ErasedShopper) error {
	now, sealer, customer := l.config.Now(), l.config.Sealer, shopper.Customer.Identifier(l.config.Hasher, store)
	addresses := sliceutil.WithoutFunc(shopper.People, func(id shop.Identifier) bool { return id == customer })
	reminded := sliceutil.Map(shopper.Reminded, shop.CartID.Identifier)

	var writes pgx.Batch
	db.QueueDeletes(&writes, store, "identifier", shopper.People, "complaints", "import_listings", "consents")
	writes.Queue(addErasureOptOutsSQL, pgx.NamedArgs{
		"store": store, "addresses": sliceutil.Strings(addresses), "digest": erasureDigest, "channel": shop.SMS, "purpose": Marketing,
		"status": Revoked, "blank": sealer.Seal(store, nil), "source": sealer.Seal(store, []byte("erasure")), "now": now, "actor": shopper.Actor,
	})
	writes.Queue(addErasuresSQL, store, sliceutil.Strings(shopper.People), sliceutil.Strings(reminded), now, shopper.IsCustomer)
	if err := tx.SendBatch(ctx, &writes).Close(); err != nil {
		return err
	}
	optOuts := sliceutil.Map(addresses, func(id shop.Identifier) change { return change{Address: id, Digest: erasureDigest} })
	return logChanges(ctx, tx, store, optOuts, now)
}

// QueueErasures adds to a batch the query for which of some identifiers were erased.
// The map is filled once the batch is closed.
func (*Ledger) QueueErasures(reads *pgx.Batch, store shop.StoreID, ids []shop.Identifier) shop.Erasures {
	erasures := shop.Erasures{}
	var (
		id      shop.Identifier
		erasure shop.Erasure
	)
	query := reads.Queue(db.ForEach("$2", `SELECT erased, of_customer FROM erasures WHERE store_id = $1 AND erased = wanted`),
		store, sliceutil.Strings(ids))
	db.EachRow(query, []any{&id, &erasure.OfCustomer}, func() error {
		erasures[id] = erasure
		return nil
	})
	return erasures
}

// liftErasuresSQL ends the erasures from before some grants, and deletes the opt-outs that those
// erasures left. If another customer has been seen with the granting address since the erasure, the
// grant may be theirs. It then ends the erasure of that address alone. The erasures of carts never end.
// liftErasuresSQL is a format, for the table of the grants.
const liftErasuresSQL = `
	WITH agreed AS (
		SELECT e.erased, e.at, EXISTS (SELECT FROM addresses_of_customers WHERE store_id = $1 AND address = e.erased) AS taken
		FROM %s, LATERAL (SELECT * FROM erasures WHERE store_id = $1 AND erased = t.identifier AND at < t.at OFFSET 0) e
	), lifted AS (
		DELETE FROM erasures e USING agreed
		WHERE e.store_id = $1 AND e.at = agreed.at AND (e.erased = agreed.erased OR NOT taken AND e.erased NOT LIKE 'cart:%%')
		RETURNING e.erased
	)
	DELETE FROM consents WHERE ctid = ANY(ARRAY(
		SELECT place FROM lifted, LATERAL (
			SELECT ctid AS place FROM consents WHERE store_id = $1 AND identifier = lifted.erased AND digest = $2 OFFSET 0) marks))`

// liftErasures ends the erasure of each shopper who has since given a dated grant. That
// covers the address that agreed, and also the shopper's other addresses and customer id.
func (l *Ledger) liftErasures(ctx context.Context, tx pgx.Tx, store shop.StoreID, entries []entry) error {
	grants := sliceutil.WithoutFunc(entries, func(e entry) bool { return e.Status != Granted || !e.dated })
	if len(grants) == 0 {
		return nil
	}
	columns := db.Columns[entry]{l.identifierColumn(store), atColumn}
	if _, err := tx.Exec(ctx, fmt.Sprintf(liftErasuresSQL, columns.Table(3)), columns.Args(grants, store, erasureDigest)...); err != nil {
		return fmt.Errorf("end an erasure: %w", err)
	}
	return nil
}
