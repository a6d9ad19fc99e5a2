package seal

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const (
	valuesPerBatch = 500
	clientPrefix   = "awda key "
)

// errOldKeyInUse reports a process that would go on sealing under another key.
var errOldKeyInUse = errors.New("an Awda that seals with another key is still connected; " +
	"restart every process with the new key first in AWDA_SECRET_KEY")

// ClientName is the application_name with which a process connects to the database. It names the
// process's newest key, so that Reseal can see whether any process still seals with an older one.
func (keys Keys) ClientName() string { return clientPrefix + hex.EncodeToString(keys[0].fingerprint) }

// column is a column of sealed values. Table and Name are quoted for SQL, and Store is the
// SQL for the store that a row is sealed for.
type column struct{ Table, Name, Store string }

// columnsSQL finds the sealed columns by their names in the catalog, so that a new one cannot be forgotten.
const columnsSQL = `
	SELECT attrelid::regclass::text, quote_ident(attname), CASE
		WHEN EXISTS (SELECT FROM pg_attribute s WHERE s.attrelid = a.attrelid AND s.attname = 'store_id') THEN 'store_id'
		WHEN attrelid = 'stores'::regclass THEN 'id'
		ELSE ''''''
	END
	FROM pg_attribute a JOIN pg_class c ON c.oid = attrelid
	WHERE attname LIKE 'sealed\_%' AND relkind = 'r' AND pg_table_is_visible(attrelid) ORDER BY 1, 2`

// Reseal puts every stored value under the newest key, and then lets the database
// forget the others. It commits as it goes, so it may be interrupted and run again.
func Reseal(ctx context.Context, pool *pgxpool.Pool, keys Keys, report func(column string, values int)) error {
	columns, err := db.Collect(ctx, pool, pgx.RowToStructByPos[column], columnsSQL)
	if err := errors.Join(err, keys.checkClients(ctx, pool)); err != nil {
		return err
	}
	k, err := Unlock(ctx, pool, keys) // only now, so that a refusal changes nothing
	if err != nil {
		return err
	}
	for _, c := range columns {
		resealed, err := k.resealColumn(ctx, pool, c)
		if err != nil {
			return fmt.Errorf("reseal %s.%s: %w", c.Table, c.Name, err)
		}
		report(c.Table+"."+c.Name, resealed)
	}
	if err := keys.checkClients(ctx, pool); err != nil {
		return err
	}
	_, err = pool.Exec(ctx, `DELETE FROM sealing_keys WHERE fingerprint <> $1`, keys[0].fingerprint)
	return err
}

func (keys Keys) checkClients(ctx context.Context, pool *pgxpool.Pool) error {
	others, err := db.One(ctx, pool, pgx.RowTo[bool], `
		SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name ^@ $1 AND application_name <> $2)`,
		clientPrefix, keys.ClientName())
	if others {
		return errOldKeyInUse
	}
	return err
}

func (k key) fingerprints() [][]byte { return [][]byte{k.fingerprint, k.packedFingerprint} }

func (c column) stale() string {
	return fmt.Sprintf(`substr(%s, 1, %d) <> ALL($1::bytea[])`, c.Name, fingerprintSize)
}

// resealColumn passes over the table until no value is left under an old key. One pass may
// miss some, since a running Awda may lock or move a row meanwhile.
func (k *Keyring) resealColumn(ctx context.Context, pool *pgxpool.Pool, c column) (resealed int, err error) {
	for {
		left, err := db.One(ctx, pool, pgx.RowTo[bool], `SELECT EXISTS (SELECT FROM `+c.Table+` WHERE `+c.stale()+`)`, k.keys[0].fingerprints())
		if err != nil || !left {
			return resealed, err
		}
		for after := (pgtype.TID{Valid: true}); after.Valid; {
			var ctids []pgtype.TID
			err := db.Tx(ctx, pool, func(tx pgx.Tx) (err error) {
				ctids, err = k.resealBatch(ctx, tx, c, after)
				return err
			})
			if err != nil {
				return resealed, err
			}
			if resealed, after = resealed+len(ctids), (pgtype.TID{}); len(ctids) == valuesPerBatch {
				after = ctids[len(ctids)-1]
			}
		}
	}
}

func (k *Keyring) resealBatch(ctx context.Context, tx pgx.Tx, c column, after pgtype.TID) ([]pgtype.TID, error) {
	type row struct {
		CTID   pgtype.TID
		Store  shop.StoreID
		Sealed []byte
	}
	rows, err := db.Collect(ctx, tx, pgx.RowToStructByPos[row],
		`SELECT ctid, `+c.Store+`, `+c.Name+` FROM `+c.Table+` WHERE ctid > $2 AND `+c.stale()+` LIMIT $3 FOR UPDATE SKIP LOCKED`,
		k.keys[0].fingerprints(), after, valuesPerBatch)
	if err != nil {
		return nil, err
	}
	var writes pgx.Batch
	writes.Queue(`SET LOCAL awda.resealing = on`) // the logs refuse any other update
	for _, r := range rows {
		held, err := k.decrypt(r.Store, r.Sealed)
		if err != nil {
			return nil, fmt.Errorf("a value of the store %q: %w", r.Store, err)
		}
		writes.Queue(`UPDATE `+c.Table+` SET `+c.Name+` = $2 WHERE ctid = $1`, r.CTID, k.encrypt(r.Store, held))
	}
	return sliceutil.Map(rows, func(r row) pgtype.TID { return r.CTID }), tx.SendBatch(ctx, &writes).Close()
}
