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
	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/eventlog"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Config is what a Ledger needs.
type Config struct {
	Pool     *pgxpool.Pool
	LongWork *longwork.Queue
	Inbox    *inbox.Inbox
	Hasher   shop.Hasher
	Sealer   shop.Sealer
	Now      func() time.Time

	Metrics prometheus.Registerer // may be nil
}

// Ledger is the record of consent.
type Ledger struct {
	config  Config
	metrics metrics
}

// New returns the ledger.
func New(config Config) *Ledger { return &Ledger{config: config, metrics: newMetrics(config.Metrics)} }

// addSQL adds records to the ledger. A repeat of a record adds no row, but the record then
// counts from the repeat's time. The last query still sees the ledger as it was before the
// insert. It returns the new records, and those repeats that may change what is in force.
// It is a format, for the entries' columns and their table.
const addSQL = `
	WITH added AS (
		INSERT INTO consents (store_id, actor, recorded_at, %s, kept_at)
		SELECT DISTINCT ON (identifier, digest) $1, $2, $3, *, CASE WHEN NOT imported THEN last_at END FROM %s
		ORDER BY identifier, digest
		ON CONFLICT (store_id, identifier, digest) DO UPDATE SET last_at = greatest(consents.last_at, excluded.last_at),
			kept_at = greatest(consents.kept_at, excluded.kept_at), imported = consents.imported AND excluded.imported
		RETURNING identifier, digest, imported, xmax = 0 AS fresh
	)
	SELECT identifier, digest, NOT fresh AS repeat FROM added
	WHERE fresh OR NOT EXISTS (
		SELECT FROM consents_judged old WHERE (old.store_id, old.identifier, old.digest) = ($1, added.identifier, added.digest)
			AND old.in_force AND old.imported = added.imported OFFSET 0)
	ORDER BY repeat, identifier, digest`

// change is a record that is new to the ledger, or a repeat that may have brought an old one back into force.
type change struct {
	Address, Digest shop.Identifier
	Repeat          bool
}

// logChangesSQL logs only the records that are in force, since one that another overrules
// changes nothing. A new record's event bears the record's own time, and a repeat's the present.
const logChangesSQL = eventlog.AppendSQL + `
	SELECT $1, 'consent.' || c.status, $2, c.identifier, c.channel, CASE WHEN NOT t.repeat THEN c.at END
	FROM unnest($3::text[], $4::text[], $5::bool[]) t (identifier, digest, repeat), LATERAL (
		SELECT * FROM consents_judged WHERE (store_id, identifier, digest) = ($1, t.identifier, t.digest) AND in_force OFFSET 0) c`

// logChanges must follow every statement that adds records, or the feed would miss them.
func logChanges(ctx context.Context, tx pgx.Tx, store shop.StoreID, changes []change, now time.Time) error {
	if len(changes) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, logChangesSQL, store, now,
		sliceutil.Map(changes, func(c change) string { return string(c.Address) }),
		sliceutil.Map(changes, func(c change) string { return string(c.Digest) }),
		sliceutil.Map(changes, func(c change) bool { return c.Repeat }))
	if err != nil {
		return fmt.Errorf("log changes of consent: %w", err)
	}
	return nil
}

// Add records all of the records, or refuses them all with shop.FieldErrors. Once it has returned,
// the gate permits no message to an address that it opted out, or on a channel that it barred.
func (l *Ledger) Add(ctx context.Context, store shop.StoreID, records []Record, actor string) error {
	l.noteForAudit(ctx, store, records)
	return l.config.LongWork.WriteShort(ctx, l.config.Pool, store, func(tx pgx.Tx) error {
		return l.AddIn(ctx, tx, store, records, actor)
	})
}

func (l *Ledger) noteForAudit(ctx context.Context, store shop.StoreID, records []Record) {
	counts, addresses := map[Status]int{}, map[shop.Address]bool{}
	for _, r := range records {
		counts[r.Status]++
		if address, err := shop.ParseAddress(r.Channel, r.Address); err == nil { // otherwise the whole batch is refused
			addresses[address] = true
			audit.Name(ctx, audit.Mention{Person: address.Identifier(l.config.Hasher, store), Masked: address.Masked()})
		}
	}
	audit.Note(ctx, audit.Addresses, len(addresses))
	for status, count := range counts {
		audit.Note(ctx, audit.Records+string(status), count)
	}
}

// AddIn is Add inside the caller's transaction.
func (l *Ledger) AddIn(ctx context.Context, tx pgx.Tx, store shop.StoreID, records []Record, actor string) error {
	now := l.config.Now()
	entries, err := validateRecords(records, now)
	if err != nil || len(entries) == 0 {
		return err
	}
	changed, err := l.write(ctx, tx, store, entries, actor, now)
	if err != nil {
		return err
	}
	if err := l.liftErasures(ctx, tx, store, entries); err != nil {
		return err
	}
	l.countOptOuts(tx, store, entries, changed)
	return l.announce(ctx, tx, store, changed)
}

// write saves entries and logs their events. It returns the sorted addresses whose consent may have changed.
func (l *Ledger) write(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, entries []entry, actor string, now time.Time,
) ([]shop.Identifier, error) {
	sealed := func(text string) []byte { return l.config.Sealer.Seal(store, []byte(text)) }
	columns := db.Columns[entry]{
		l.identifierColumn(store),
		l.digestColumn(store),
		db.ColumnOf("sealed_address", "bytea", func(e entry) []byte { return sealed(string(e.address)) }),
		db.TextColumn("channel", func(e entry) shop.Channel { return e.Channel }),
		db.TextColumn("purpose", func(e entry) string { return e.Purpose }),
		db.TextColumn("status", func(e entry) Status { return e.Status }),
		db.ColumnOf("sealed_source", "bytea", func(e entry) []byte { return sealed(e.Source) }),
		db.ColumnOf("sealed_evidence", "bytea", func(e entry) []byte { return sealed(e.Explanation().Pack()) }),
		db.ColumnOf("dated", "bool", func(e entry) bool { return e.dated }),
		db.ColumnOf("imported", "bool", func(e entry) bool { return e.imported }),
		atColumn,
		db.TimeColumn("last_at", func(e entry) time.Time { return e.lastAt }),
	}
	changes, err := db.Collect(ctx, tx, pgx.RowToStructByPos[change],
		fmt.Sprintf(addSQL, columns.Names(), columns.Table(4)), columns.Args(entries, store, actor, now)...)
	if err != nil {
		return nil, fmt.Errorf("record consent: %w", err)
	}
	changed := sliceutil.Map(changes, func(c change) shop.Identifier { return c.Address })
	return sliceutil.SortedSet(changed), logChanges(ctx, tx, store, changes, now)
}

var atColumn = db.TimeColumn("at", func(e entry) time.Time { return e.At })

func (l *Ledger) identifierColumn(store shop.StoreID) db.Column[entry] {
	return db.TextColumn("identifier", func(e entry) shop.Identifier { return e.address.Identifier(l.config.Hasher, store) })
}

func (l *Ledger) digestColumn(store shop.StoreID) db.Column[entry] {
	return db.TextColumn("digest", func(e entry) shop.Identifier { return l.config.Hasher.Hash(store, e.fingerprint()) })
}

func (l *Ledger) announce(ctx context.Context, tx pgx.Tx, store shop.StoreID, changed []shop.Identifier) error {
	return l.config.Inbox.Put(ctx, tx, store, sliceutil.Map(changed, func(address shop.Identifier) shop.Event {
		return shop.ConsentChanged{Address: address}
	})...)
}

// InForce sums up the records in force for each of the addresses that the ledger knows.
func (*Ledger) InForce(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, addresses []shop.Identifier,
) (map[shop.Identifier]shop.Consent, error) {
	type row struct {
		Address shop.Identifier
		Channel shop.Channel
		Status  Status
		At      time.Time
	}
	rows, err := db.Collect(ctx, tx, pgx.RowToStructByPos[row],
		db.ForEach("$2", `SELECT identifier, channel, status, at FROM consents_judged WHERE store_id = $1 AND identifier = wanted AND in_force`),
		store, sliceutil.Strings(addresses))
	consents := make(map[shop.Identifier]shop.Consent, len(rows))
	for _, r := range rows {
		consents[r.Address] = addToConsent(consents[r.Address], r.Channel, r.Status, r.At)
	}
	return consents, err
}

// addToConsent adds one record that is in force to the summary of an address's consent.
func addToConsent(consent shop.Consent, channel shop.Channel, status Status, at time.Time) shop.Consent {
	switch status {
	case Revoked:
		consent.OptedOut = true
	case Bounced:
		consent.Bounced = true
	case Unsubscribed:
		consent.Unsubscribed = withChannel(consent.Unsubscribed, channel)
	case Declined:
		consent.Declined = withChannel(consent.Declined, channel)
	case Granted:
		consent.Granted = withChannel(consent.Granted, channel)
		if consent.GrantedSince.IsZero() || at.Before(consent.GrantedSince) {
			consent.GrantedSince = at
		}
	}
	return consent
}

// withChannel adds a channel to a sorted set.
func withChannel(channels []shop.Channel, channel shop.Channel) []shop.Channel {
	if place, found := slices.BinarySearch(channels, channel); !found {
		return slices.Insert(channels, place, channel)
	}
	return channels
}
