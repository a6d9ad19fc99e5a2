package seal

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
)

// ErrWrongKey reports that the database holds data that the keys cannot open.
var ErrWrongKey = errors.New("AWDA_SECRET_KEY is wrong: this database was sealed with a key that it does not list " +
	"(to rotate, put the new key first and keep the old ones after it)")

var errNewKey = errors.New("AWDA_SECRET_KEY begins with a key that this database has not taken up; " +
	"give the command the list that `awda serve` runs with")

// Unlock checks the keys against a database and returns its keyring. From then
// on the database cannot be opened without the first key.
//
// The hash key is made once and kept, sealed, in the database. Derived from the
// rotating key instead, it would change, and every opt-out would be forgotten.
func Unlock(ctx context.Context, pool *pgxpool.Pool, keys Keys) (*Keyring, error) {
	return unlock(ctx, pool, keys, true)
}

// UnlockExisting is Unlock for a command. It refuses a first key that the database has not
// used yet, since the server would then be unable to restart without that key.
func UnlockExisting(ctx context.Context, pool *pgxpool.Pool, keys Keys) (*Keyring, error) {
	return unlock(ctx, pool, keys, false)
}

func unlock(ctx context.Context, pool *pgxpool.Pool, keys Keys, mayAddKey bool) (*Keyring, error) {
	ring := &Keyring{keys: keys}
	err := db.Tx(ctx, pool, func(tx pgx.Tx) error {
		var sealed []byte
		err := tx.QueryRow(ctx, `
			INSERT INTO hash_key (sealed_key) VALUES ($1)
			ON CONFLICT (singleton) DO UPDATE SET sealed_key = hash_key.sealed_key
			RETURNING sealed_key`, ring.Seal("", randomKey())).Scan(&sealed)
		if err != nil {
			return err
		}
		used, err := db.Collect(ctx, tx, pgx.RowTo[[]byte], `SELECT fingerprint FROM sealing_keys`)
		if err != nil {
			return err
		}
		for _, fingerprint := range used {
			if _, ok := keys.keyOf(fingerprint); !ok {
				return ErrWrongKey
			}
		}
		if ring.hashKey, err = ring.Open("", sealed); err != nil {
			return ErrWrongKey
		}
		added, err := tx.Exec(ctx, `INSERT INTO sealing_keys VALUES ($1) ON CONFLICT DO NOTHING`, keys[0].fingerprint)
		if added.RowsAffected() > 0 && len(used) > 0 && !mayAddKey {
			return errNewKey
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("unlock the database: %w", err)
	}
	return ring, nil
}
