package consent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/shop"
)

const (
	importBatch = 2000

	defaultSource = "import"
)

// importRun is an import within its transaction.
type importRun struct {
	in      Import
	result  ImportResult
	ledger  *Ledger
	tx      pgx.Tx
	store   shop.StoreID
	now     time.Time
	recheck bool // the store's waiting carts need another look
}

func (r *importRun) record(ctx context.Context, rows []importfile.Entry) error {
	if !r.in.DryRun {
		if err := r.begin(ctx); err != nil {
			return err
		}
	}
	done := 0
	for batch := range slices.Chunk(rows, importBatch) {
		entries, err := r.classify(ctx, batch)
		if err == nil && !r.in.DryRun && len(entries) > 0 {
			err = r.write(ctx, entries)
		}
		if err != nil {
			return err
		}
		done += len(batch)
		r.in.reportProgress(Recording, done, len(rows))
	}
	importfile.SortRemarks(r.result.Remarks)
	r.result.SkippedRows = len(r.result.Remarks) - r.result.UndatedRows
	if r.in.DryRun {
		return nil
	}
	return r.finish(ctx)
}

func (r *importRun) begin(ctx context.Context) error {
	// A store's imports and undos take turns. Two lists with addresses in common would deadlock, and an undo must see every listing.
	if err := longwork.Lock(ctx, r.tx, r.store); err != nil {
		return err
	}
	source := r.ledger.config.Sealer.Seal(r.store, []byte(cmp.Or(r.in.Source, defaultSource)))
	return r.tx.QueryRow(ctx, `INSERT INTO imports (store_id, channel, sealed_source, actor, at) VALUES ($1, $2, $3, $4, $5) RETURNING id`,
		r.store, r.in.Options.Channel, source, r.in.Actor, r.now).Scan(&r.result.ID)
}

func (r *importRun) finish(ctx context.Context) error {
	_, err := r.tx.Exec(ctx, `UPDATE imports SET counts = $3, remarks = coalesce($4, remarks) WHERE store_id = $1 AND id = $2`,
		r.store, r.result.ID, r.result.Counts, r.result.Remarks)
	if err != nil || !r.recheck {
		return err
	}
	// One event has the workflow look at all waiting carts. That costs less than an event for each subscriber.
	return r.ledger.config.Inbox.Put(ctx, r.tx, r.store, shop.StoreChanged{What: "consents.imported"})
}

// existingRecord is a record that the ledger had before the import.
type existingRecord struct {
	Address, Digest          shop.Identifier
	Channel                  shop.Channel
	Status                   Status
	Imported, Dated, InForce bool
	At, LastAt               time.Time
}

// classify counts rows by what becomes of them, and returns those that belong in the ledger. It cannot
// see an opt-out that is committed later. That is safe, since an opt-out overrules any imported grant.
func (r *importRun) classify(ctx context.Context, rows []importfile.Entry) (entries []entry, err error) {
	hasher := r.ledger.config.Hasher
	addresses := sliceutil.Map(rows, func(row importfile.Entry) shop.Identifier { return row.Address.Identifier(hasher, r.store) })
	records, err := db.Collect(ctx, r.tx, pgx.RowToStructByPos[existingRecord], db.ForEach("$2", `
		SELECT identifier, digest, channel, status, imported, dated, in_force, at, last_at FROM consents_judged
		WHERE store_id = $1 AND identifier = wanted`), r.store, sliceutil.Strings(addresses))
	if err != nil {
		return nil, err
	}
	existing := map[shop.Identifier][]existingRecord{}
	for _, record := range records {
		existing[record.Address] = append(existing[record.Address], record)
	}
	for i, row := range rows {
		e, own := r.entry(row), existing[addresses[i]]
		cause := overruledBecause(e, own)
		// An opt-out that a later grant overrules is kept, since it still ends the grants from before it.
		if cause == "" || e.Status != Granted {
			entries = append(entries, e)
		}
		if cause != "" {
			r.result.Remarks = append(r.result.Remarks, importfile.Remark{Row: row.Row, Cause: cause})
			continue
		}
		r.result.count(e.Status)
		if slices.ContainsFunc(own, func(h existingRecord) bool { return h.InForce && h.Digest == hasher.Hash(r.store, e.fingerprint()) }) {
			r.result.Unchanged++
		}
		if row.DateFault != "" {
			r.result.UndatedRows++
			r.result.Remarks = append(r.result.Remarks, importfile.Remark{Row: row.Row, Cause: row.DateFault})
		}
	}
	return entries, nil
}

// overruledBecause says why an imported entry would not be in force beside its address's records, or returns "" if it
// would be. It repeats the rules of the view consents_judged, because a dry run writes no row that the view could judge.
func overruledBecause(e entry, records []existingRecord) (cause importfile.Cause) {
	for _, old := range records {
		sameChannel := old.Channel == e.Channel
		switch {
		case e.Status == Granted && (old.Status == Revoked || old.Status == Unsubscribed && sameChannel):
			return importfile.OptedOut
		case e.Status == Granted && old.Status == Declined && sameChannel && !e.lastAt.After(old.LastAt):
			cause = importfile.DeclinedLater
		case e.Status == Granted || old.Status != Granted:
		case e.Status == Declined && sameChannel && old.LastAt.After(e.lastAt),
			(sameChannel || e.Status == Revoked) && old.Dated && !old.Imported && old.At.After(e.lastAt):
			return importfile.GrantedLater
		}
	}
	return cause
}

func (c *Counts) count(status Status) {
	switch status {
	case Granted:
		c.Granted++
	case Revoked:
		c.Revoked++
	case Unsubscribed:
		c.Revoked++
		c.Unsubscribed++
	case Declined:
		c.Declined++
	case Bounced:
		c.Bounced++
	}
}

// entry makes a record of a row. It leaves out the row's number and all else about the
// file's form, so that the same list, sorted or saved another way, adds no new records.
func (r *importRun) entry(row importfile.Entry) entry {
	e := entry{address: row.Address, imported: true, lastAt: r.now, Record: Record{
		Channel: r.in.Options.Channel, Status: Status(row.Status), Purpose: Marketing, At: r.now,
		Source: cmp.Or(r.in.Source, defaultSource),
	}}
	evidence := shop.Explanation{English: r.in.Evidence}
	if evidence.IsZero() {
		evidence = sayListed
	}
	if e.Status == Granted && r.in.Options.AllConsented {
		evidence = shop.JoinExplanations(" ", evidence, sayAllConsented)
	}
	e.Record = e.Citing(evidence)
	// A date without a time counts from the end of its day, but never from later than the import itself.
	if !row.At.IsZero() && row.Latest().Before(r.now) {
		e.dated, e.At, e.lastAt = true, row.Latest(), row.Latest()
	}
	if !row.At.IsZero() && e.Status == Granted {
		e.dated, e.At = true, row.At
	}
	return e
}

func (r *importRun) write(ctx context.Context, entries []entry) error {
	changed, err := r.ledger.write(ctx, r.tx, r.store, entries, r.in.Actor, r.now)
	if err != nil {
		return err
	}
	listing := db.Columns[entry]{
		db.ColumnOf("import_id", "bigint", func(entry) int64 { return int64(r.result.ID) }),
		r.ledger.identifierColumn(r.store),
		r.ledger.digestColumn(r.store),
		db.TimeColumn("at", func(e entry) time.Time { return e.lastAt }),
	}
	if _, err := r.tx.Exec(ctx, listing.Insert("import_listings"), listing.StoreArgs(entries, r.store)...); err != nil {
		return err
	}
	var stopped []shop.Identifier
	for _, e := range entries {
		address := e.address.Identifier(r.ledger.config.Hasher, r.store)
		switch _, found := slices.BinarySearch(changed, address); {
		case !found:
		case e.Status == Revoked || e.Status == Bounced:
			stopped = append(stopped, address)
		default:
			r.recheck = true
		}
	}
	return r.ledger.announce(ctx, r.tx, r.store, stopped)
}
