package consent

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Recorded is a record as the ledger stores it. Its address is normalised. If it is not Dated, its time is when it arrived.
type Recorded struct {
	Record
	Dated      bool
	Imported   bool
	InForce    bool
	RepeatedAt time.Time // when an undated record last came again; zero if never
	Actor      string
	RecordedAt time.Time

	identifier, digest string
}

// History is all that the ledger holds for one address.
type History struct {
	Address shop.Address
	InForce shop.Consent
	Records []Recorded // oldest first
}

const selectRecorded = `
	SELECT identifier, digest, sealed_address, channel, purpose, status, sealed_source, sealed_evidence,
		dated, imported, in_force, at, CASE WHEN NOT dated THEN nullif(last_at, at) END, actor, recorded_at
	FROM consents_judged WHERE store_id = $1 `

// ParseTyped reads a phone number or an email address, however it was typed. It refuses with shop.FieldErrors.
func ParseTyped(typed string) (shop.Address, error) {
	address, err := shop.ParseAnyAddress(typed)
	if err != nil {
		return "", shop.Refuse("address", shop.AsProblem(err))
	}
	return address, nil
}

// History looks up an address, however it was typed.
func (l *Ledger) History(ctx context.Context, store shop.StoreID, typed string) (History, error) {
	address, err := ParseTyped(typed)
	if err != nil {
		return History{}, err
	}
	history := History{Address: address}
	history.Records, err = l.RecordsOf(ctx, store, []shop.Identifier{address.Identifier(l.config.Hasher, store)})
	for _, record := range history.Records {
		if record.InForce {
			history.InForce = addToConsent(history.InForce, record.Channel, record.Status, record.At)
		}
	}
	return history, err
}

// RecordsOf returns the records of some addresses, oldest first.
func (l *Ledger) RecordsOf(ctx context.Context, store shop.StoreID, addresses []shop.Identifier) ([]Recorded, error) {
	query := db.ForEach("$2", selectRecorded+`AND identifier = wanted`) + ` ORDER BY at, recorded_at, status, channel, digest`
	return l.queryRecords(ctx, l.config.Pool, store, query, sliceutil.Strings(addresses))
}

// queryRecords returns the store's records that a query picks, which builds on selectRecorded.
func (l *Ledger) queryRecords(
	ctx context.Context, pool *pgxpool.Pool, store shop.StoreID, query string, args ...any,
) (records []Recorded, err error) {
	scan := func(row pgx.CollectableRow) (r Recorded, err error) {
		var evidence string
		err = row.Scan(&r.identifier, &r.digest, l.unsealed(store, &r.Address), &r.Channel, &r.Purpose, &r.Status,
			l.unsealed(store, &r.Source), l.unsealed(store, &evidence), &r.Dated, &r.Imported, &r.InForce,
			db.ScanTime(&r.At), db.ScanTime(&r.RepeatedAt), &r.Actor, db.ScanTime(&r.RecordedAt))
		r.Record = r.Citing(shop.UnpackExplanation(evidence))
		return r, err
	}
	// db.Tx makes the planner use the index, even if a large import has left the table's statistics out of date.
	err = db.Tx(ctx, pool, func(tx pgx.Tx) error {
		records, err = db.Collect(ctx, tx, scan, query, append([]any{store}, args...)...)
		return err
	})
	return records, err
}

// unsealed scans a sealed column into target, which NULL leaves as it is.
func (l *Ledger) unsealed(store shop.StoreID, target *string) pgtype.BytesScanner {
	return unsealer{l.config.Sealer, store, target}
}

type unsealer struct {
	sealer shop.Sealer
	store  shop.StoreID
	target *string
}

func (u unsealer) ScanBytes(sealed []byte) error {
	if sealed == nil {
		return nil
	}
	plain, err := u.sealer.Open(u.store, sealed)
	*u.target = string(plain)
	return err
}

// Masked returns the history without its address, or the free text that may repeat it.
func (h History) Masked() History {
	h.Address, h.Records = shop.Address(h.Address.Masked()), slices.Clone(h.Records)
	for i := range h.Records {
		h.Records[i].Address, h.Records[i].Evidence, h.Records[i].Sentences = string(h.Address), "", nil
	}
	return h
}
