package consent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// MaxStatementRunes limits an attestation.
const MaxStatementRunes = 4000

// Attestation is a merchant's statement of how checkout collects consent.
type Attestation struct {
	Statement string
	Actor     string
	At        time.Time
}

// Attestation returns the statement in force, or shop.ErrNotFound.
func (l *Ledger) Attestation(ctx context.Context, store shop.StoreID) (Attestation, error) {
	return l.attestation(ctx, l.config.Pool, store)
}

// Attest puts a statement in force. Earlier ones stay on record.
func (l *Ledger) Attest(ctx context.Context, store shop.StoreID, statement, actor string) (Attestation, error) {
	statement = strings.TrimSpace(statement)
	if statement == "" || !shop.IsText(statement, MaxStatementRunes) {
		return Attestation{}, shop.Refuse("statement", errAttestationStatement(MaxStatementRunes))
	}
	return l.saveAttestation(ctx, store, statement, actor)
}

// WithdrawAttestation leaves the store with no statement in force.
func (l *Ledger) WithdrawAttestation(ctx context.Context, store shop.StoreID, actor string) error {
	_, err := l.saveAttestation(ctx, store, "", actor)
	return err
}

// saveAttestation records a statement, or with "" a withdrawal, unless it changes nothing.
func (l *Ledger) saveAttestation(ctx context.Context, store shop.StoreID, statement, actor string) (current Attestation, err error) {
	var sealed []byte
	if statement != "" {
		sealed = l.config.Sealer.Seal(store, []byte(statement))
	}
	err = db.Tx(ctx, l.config.Pool, func(tx pgx.Tx) error {
		if err := lockAttestations(ctx, tx, store); err != nil {
			return err
		}
		if current, err = l.attestation(ctx, tx, store); err != nil && !errors.Is(err, shop.ErrNotFound) {
			return err
		}
		if current.Statement == statement {
			return nil
		}
		current = Attestation{Statement: statement, Actor: actor}
		if err := tx.QueryRow(ctx, `INSERT INTO attestations (store_id, sealed_statement, actor, at) VALUES ($1, $2, $3, $4) RETURNING at`,
			store, sealed, actor, l.config.Now()).Scan(db.ScanTime(&current.At)); err != nil {
			return fmt.Errorf("record the attestation: %w", err)
		}
		return l.config.Inbox.Put(ctx, tx, store, shop.StoreChanged{What: "attestation.changed"})
	})
	return current, err
}

func (l *Ledger) attestation(ctx context.Context, q db.Querier, store shop.StoreID) (Attestation, error) {
	latest, err := db.One(ctx, q, func(row pgx.CollectableRow) (a Attestation, err error) {
		err = row.Scan(l.unsealed(store, &a.Statement), &a.Actor, db.ScanTime(&a.At))
		return a, err
	}, `SELECT sealed_statement, actor, at FROM attestations WHERE store_id = $1 ORDER BY id DESC LIMIT 1`, store)
	if err == nil && latest.Statement == "" {
		err = shop.ErrNotFound
	}
	if err != nil {
		return Attestation{}, fmt.Errorf("attestation: %w", err)
	}
	return latest, nil
}

// lockAttestations makes the transactions that change a store's attestation take turns.
func lockAttestations(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, db.LockKey("consent", string(store), "attestation"))
	return err
}
