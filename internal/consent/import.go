package consent

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/consent/subscribers"
	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/workflow/shop"
)

const importBatch = 2000

// Import is one list of subscribers to record.
type Import struct {
	File     io.Reader
	Options  subscribers.Options
	Source   string // "import" if empty
	Evidence string // how the list's consent was collected
	Actor    string
	DryRun   bool
	Progress func(Progress) // optional; first called once the whole file has arrived
}

// Progress says how many rows a stage of an import has dealt with.
type Progress struct {
	Stage       Stage
	Done, Total int
}

// Stage is a part of an import.
type Stage string

// The stages, in order.
const (
	Reading   Stage = "reading"   // its Total is not known, and is zero
	Checking  Stage = "checking"  // addresses and dates
	Recording Stage = "recording" // in a dry run, only comparing with the ledger
)

// Report is what an import did, or in a dry run would do.
type Report struct {
	Layout                    subscribers.Layout
	Granted, Revoked, Bounced int
	Unchanged                 int // those among them that the ledger already held
	Skipped                   []subscribers.Skip
}

// Import records a whole list or none of it. It refuses a file with
// shop.FieldErrors or subscribers.ErrTooLarge.
func (l *Ledger) Import(ctx context.Context, store shop.Store, in Import) (Report, error) {
	var problems shop.FieldErrors
	checkProvenance(in.Source, in.Evidence, func(field, problem string) {
		problems = append(problems, shop.FieldError{Field: field, Problem: problem})
	})
	if problems != nil {
		return Report{}, problems
	}
	now := l.config.Now()
	list, err := subscribers.Reader{
		Options: in.Options, Now: now.In(store.Zone),
		OnRead:    func(rows int) { in.report(Reading, rows, 0) },
		OnChecked: func(rows, total int) { in.report(Checking, rows, total) },
	}.Read(ctx, in.File)
	if err != nil {
		return Report{}, err
	}
	var run importRun
	if err := db.Tx(ctx, l.config.Pool, func(tx pgx.Tx) error {
		run = importRun{Import: in, ledger: l, tx: tx, store: store.ID, now: now}
		run.Report = Report{Layout: list.Layout, Skipped: slices.Clip(list.Skipped)}
		return run.record(ctx, list.Entries)
	}); err != nil {
		return Report{}, fmt.Errorf("import consents: %w", err)
	}
	subscribers.SortSkips(run.Skipped)
	return run.Report, nil
}

func (in Import) report(stage Stage, done, total int) {
	if in.Progress != nil {
		in.Progress(Progress{stage, done, total})
	}
}

// importRun is an import within its transaction.
type importRun struct {
	Import
	Report
	ledger    *Ledger
	tx        pgx.Tx
	store     shop.StoreID
	now       time.Time
	newGrants bool
}

func (r *importRun) record(ctx context.Context, rows []subscribers.Entry) error {
	if !r.DryRun { // two lists that overlap would deadlock
		if err := takeTurn(ctx, r.tx, r.store, "import"); err != nil {
			return err
		}
	}
	done := 0
	for batch := range slices.Chunk(rows, importBatch) {
		fresh, err := r.sift(ctx, batch)
		if err == nil && !r.DryRun && len(fresh) > 0 {
			err = r.write(ctx, fresh)
		}
		if err != nil {
			return err
		}
		done += len(batch)
		r.report(Recording, done, len(rows))
	}
	if !r.newGrants {
		return nil
	}
	// A store has far fewer waiting carts than subscribers.
	return r.ledger.config.Inbox.Put(ctx, r.tx, r.store, shop.StoreChanged{What: "consents.imported"})
}

// sift counts rows, and returns those that would add to the ledger. An opt-out
// that it is too early to see wins all the same, as over any imported grant.
func (r *importRun) sift(ctx context.Context, rows []subscribers.Entry) (fresh []entry, err error) {
	type held struct {
		Address, Digest shop.Identifier
		Status          Status
	}
	hasher := r.ledger.config.Hasher
	addresses := db.Column(rows, func(row subscribers.Entry) shop.Identifier { return row.Address.Identifier(hasher, r.store) })
	records, err := db.Collect(ctx, r.tx, pgx.RowToStructByPos[held],
		db.ForEach("$2", `SELECT identifier, digest, status FROM consents WHERE store_id = $1 AND identifier = wanted`),
		r.store, db.Texts(addresses))
	if err != nil {
		return nil, err
	}
	known, optedOut := map[shop.Identifier]bool{}, map[shop.Identifier]bool{}
	for _, record := range records {
		known[record.Digest] = true
		optedOut[record.Address] = optedOut[record.Address] || record.Status == Revoked
	}
	for i, row := range rows {
		e := r.entry(row)
		switch {
		case e.Status == Revoked:
			r.Revoked++
		case e.Status == Bounced:
			r.Bounced++
		case optedOut[addresses[i]]:
			r.Skipped = append(r.Skipped, subscribers.Skip{Row: row.Row, Cause: subscribers.OptedOut})
			continue
		default:
			r.Granted++
		}
		if known[hasher.Hash(r.store, e.fingerprint())] {
			r.Unchanged++
		} else {
			fresh = append(fresh, e)
		}
	}
	return fresh, nil
}

// entry holds nothing of the file's form, such as the row's number, so that a list
// that was sorted or saved another way is still a repeat.
func (r *importRun) entry(row subscribers.Entry) entry {
	e := entry{address: row.Address, dated: !row.At.IsZero(), imported: true, Record: Record{
		Channel: r.Options.Channel, Status: Status(row.Status), Purpose: Marketing, At: row.At,
		Source: cmp.Or(r.Source, "import"), Evidence: cmp.Or(r.Evidence, "Listed in an imported file."),
	}}
	if !e.dated {
		e.At = r.now
	}
	e.lastAt = e.At
	return e
}

func (r *importRun) write(ctx context.Context, entries []entry) error {
	if _, err := r.ledger.write(ctx, r.tx, r.store, entries, r.Actor, r.now); err != nil {
		return err
	}
	var stopped []shop.Identifier
	for _, e := range entries {
		if e.Status == Granted {
			r.newGrants = true
		} else {
			stopped = append(stopped, e.address.Identifier(r.ledger.config.Hasher, r.store))
		}
	}
	return r.ledger.announce(ctx, r.tx, r.store, stopped)
}
