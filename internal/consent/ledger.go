// Package consent keeps each store's ledger of grants and revocations. Having an
// address is not consent; only a grant in force is.
package consent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/workflow/shop"
)

// Config is what a Ledger needs.
type Config struct {
	Pool   *pgxpool.Pool
	Inbox  *inbox.Inbox
	Hasher shop.Hasher
	Sealer shop.Sealer
	Now    func() time.Time

	Metrics prometheus.Registerer // may be nil
}

// Ledger is the record of consent.
type Ledger struct {
	config  Config
	metrics metrics
}

// New returns the ledger.
func New(config Config) *Ledger { return &Ledger{config: config, metrics: newMetrics(config.Metrics)} }

// A repeat adds no row, but a repeated revocation counts from its latest time,
// unless it is imported again. That can matter only beside a dated grant, so
// other repeats are not announced.
const addSQL = `
	WITH added AS (
		INSERT INTO consents (store_id, actor, recorded_at, identifier, digest, sealed_address, channel, purpose, status,
			sealed_source, sealed_evidence, dated, imported, at, last_at)
		SELECT DISTINCT ON (identifier, digest) $1, $2, $3, *, at
		FROM unnest($4::text[], $5::text[], $6::bytea[], $7::text[], $8::text[], $9::text[], $10::bytea[], $11::bytea[],
			$12::bool[], $13::bool[], $14::timestamptz[])
			AS t (identifier, digest, sealed_address, channel, purpose, status, sealed_source, sealed_evidence, dated, imported, at)
		ORDER BY identifier, digest
		ON CONFLICT (store_id, identifier, digest) DO UPDATE SET last_at = greatest(consents.last_at, excluded.last_at)
			WHERE NOT consents.imported
		RETURNING identifier, xmax = 0 AS fresh
	)
	SELECT DISTINCT identifier FROM added
	WHERE fresh OR EXISTS (SELECT FROM consents WHERE store_id = $1 AND identifier = added.identifier AND status = 'granted' AND dated OFFSET 0)`

// Add records all of the records or, with shop.FieldErrors, none. Once it has
// returned, no permit begins for an address that it revoked.
func (l *Ledger) Add(ctx context.Context, store shop.StoreID, records []Record, actor string) error {
	return db.Tx(ctx, l.config.Pool, func(tx pgx.Tx) error { return l.AddIn(ctx, tx, store, records, actor) })
}

// AddIn is Add inside the caller's transaction.
func (l *Ledger) AddIn(ctx context.Context, tx pgx.Tx, store shop.StoreID, records []Record, actor string) error {
	now := l.config.Now()
	entries, err := check(records, now)
	if err != nil || len(entries) == 0 {
		return err
	}
	changed, err := l.write(ctx, tx, store, entries, actor, now)
	if err != nil {
		return err
	}
	l.countOptOuts(tx, store, entries, changed)
	return l.announce(ctx, tx, store, changed)
}

// write returns the addresses whose consent may have changed.
func (l *Ledger) write(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, entries []entry, actor string, now time.Time,
) ([]shop.Identifier, error) {
	hasher, sealer := l.config.Hasher, l.config.Sealer
	changed, err := db.Collect(ctx, tx, pgx.RowTo[shop.Identifier], addSQL, store, actor, now,
		db.Column(entries, func(e entry) string { return string(e.address.Identifier(hasher, store)) }),
		db.Column(entries, func(e entry) string { return string(hasher.Hash(store, e.fingerprint())) }),
		db.Column(entries, func(e entry) []byte { return sealer.Seal(store, []byte(e.address)) }),
		db.Column(entries, func(e entry) string { return string(e.Channel) }),
		db.Column(entries, func(e entry) string { return e.Purpose }),
		db.Column(entries, func(e entry) string { return string(e.Status) }),
		db.Column(entries, func(e entry) []byte { return sealer.Seal(store, []byte(e.Source)) }),
		db.Column(entries, func(e entry) []byte { return sealer.Seal(store, []byte(e.Evidence)) }),
		db.Column(entries, func(e entry) bool { return e.dated }),
		db.Column(entries, func(e entry) bool { return e.imported }),
		db.Times(entries, func(e entry) time.Time { return e.At }))
	if err != nil {
		return nil, fmt.Errorf("record consent: %w", err)
	}
	return changed, nil
}

func (l *Ledger) announce(ctx context.Context, tx pgx.Tx, store shop.StoreID, changed []shop.Identifier) error {
	return l.config.Inbox.Put(ctx, tx, store, db.Column(changed, func(address shop.Identifier) shop.Event {
		return shop.ConsentChanged{Address: address}
	})...)
}

// InForce returns what the ledger amounts to for each address that it knows.
func (*Ledger) InForce(ctx context.Context, tx pgx.Tx, store shop.StoreID, addresses []shop.Identifier) (map[shop.Identifier]shop.Consent, error) {
	type row struct {
		Address shop.Identifier
		Channel shop.Channel
		Status  Status
	}
	rows, err := db.Collect(ctx, tx, pgx.RowToStructByPos[row],
		db.ForEach("$2", `SELECT identifier, channel, status FROM consents_in_force WHERE store_id = $1 AND identifier = wanted`),
		store, db.Texts(addresses))
	consents := make(map[shop.Identifier]shop.Consent, len(rows))
	for _, r := range rows {
		consents[r.Address] = with(consents[r.Address], r.Channel, r.Status)
	}
	return consents, err
}

// with adds a record that is in force to what an address's ledger amounts to.
func with(consent shop.Consent, channel shop.Channel, status Status) shop.Consent {
	switch {
	case status == Revoked:
		consent.OptedOut = true
	case status == Bounced:
		consent.Bounced = true
	case !slices.Contains(consent.Granted, channel):
		consent.Granted = append(consent.Granted, channel)
	}
	return consent
}
