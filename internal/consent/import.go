package consent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/shop"
)

// ErrNotPreviewed refuses an import that differs from the dry run that it names.
var ErrNotPreviewed = shop.NewProblem("not_previewed", "the file or an option is not what was previewed; preview it again")

// Import is one list of subscribers to record.
type Import struct {
	File     io.Reader // kept on disk while it waits, unless it can seek
	Options  importfile.Options
	Source   string // "import" if empty
	Evidence string // how the list's consent was collected
	Actor    string
	DryRun   bool
	Preview  string         // optional: the Preview of a dry run, which the file and options must then match
	Progress func(Progress) // optional; first called once the whole file has arrived and its turn has come
	Job      *longwork.Job  // optional: a place in the queue that the caller took before it received the file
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

// ImportResult is what an import did, or in a dry run would do.
type ImportResult struct {
	ID      ImportID // zero for a dry run
	Preview string   // a hash of the file and every option
	Layout  importfile.Layout
	Counts
	Remarks []importfile.Remark // in the file's order
}

// Counts sorts a list's rows by what became of them.
type Counts struct {
	Granted      int `json:"granted"`
	Revoked      int `json:"revoked" doc:"Opt-outs, of every channel or of the list's own."`
	Unsubscribed int `json:"unsubscribed" doc:"How many of the revoked left the list's channel alone."`
	Declined     int `json:"declined" doc:"Rows with a plain no to the list's channel."`
	Bounced      int `json:"bounced"`
	Unchanged    int `json:"unchanged" doc:"How many of all those the ledger already held in force."`
	SkippedRows  int `json:"skipped_rows"`
	UndatedRows  int `json:"undated_rows" doc:"Rows that count, but whose date was dropped."`
}

// Import records a whole list or none of it. It refuses a file with shop.FieldErrors,
// importfile.ErrTooLarge, ErrNotPreviewed or longwork.ErrFull. Once it has returned, the
// gate permits no message to an address that it opted out, or on a channel that it barred.
func (l *Ledger) Import(ctx context.Context, store shop.Store, in Import) (result ImportResult, err error) {
	var problems shop.FieldErrors
	checkProvenance(in.Source, in.Evidence, problems.Add)
	if problems != nil {
		return ImportResult{}, problems
	}
	if err := in.Options.Check(); err != nil {
		return ImportResult{}, err
	}
	if in.Job == nil {
		if in.Job, err = l.config.LongWork.Join(store.ID, longwork.Write); err != nil {
			return ImportResult{}, err
		}
		defer in.Job.Leave()
	}
	file, seeks := in.File.(io.ReadSeeker)
	if !seeks {
		spooled, err := importfile.Spool(in.File)
		if err != nil {
			return ImportResult{}, err
		}
		defer spooled.Close()
		file = spooled
	}
	err = in.Job.Run(ctx, func(pool *pgxpool.Pool) (err error) {
		result, err = l.runImport(ctx, pool, store, in, file)
		return err
	})
	return result, err
}

// runImport reads and records the file. Both wait for the store's
// turn at long work, since reading is what takes the most memory.
func (l *Ledger) runImport(ctx context.Context, pool *pgxpool.Pool, store shop.Store, in Import, file io.ReadSeeker) (ImportResult, error) {
	if !in.DryRun {
		// Wait until no other process is writing to the store, so that the list does not sit in memory meanwhile.
		if err := longwork.Tx(ctx, pool, store.ID, func(pgx.Tx) error { return nil }); err != nil {
			return ImportResult{}, err
		}
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return ImportResult{}, fmt.Errorf("import consents: %w", err)
	}
	now, content := l.config.Now(), sha256.New()
	list, err := importfile.Reader{
		Options: in.Options, Now: now.In(store.Zone),
		OnRead:    func(rows int) { in.reportProgress(Reading, rows, 0) },
		OnChecked: func(rows, total int) { in.reportProgress(Checking, rows, total) },
	}.Read(ctx, io.TeeReader(file, content))
	if err != nil {
		return ImportResult{}, err
	}
	asked := fmt.Sprintf("preview:%x %#v %q %q", content.Sum(nil), in.Options, in.Source, in.Evidence)
	preview := string(l.config.Hasher.Hash(store.ID, asked))
	if in.Preview != "" && in.Preview != preview {
		return ImportResult{}, ErrNotPreviewed
	}
	var run importRun
	if err := db.Tx(ctx, pool, func(tx pgx.Tx) error {
		run = importRun{in: in, ledger: l, tx: tx, store: store.ID, now: now}
		run.result = ImportResult{Preview: preview, Layout: list.Layout, Remarks: slices.Clone(list.Skipped)}
		return run.record(ctx, list.Entries)
	}); err != nil {
		return ImportResult{}, fmt.Errorf("import consents: %w", err)
	}
	return run.result, nil
}

func (in Import) reportProgress(stage Stage, done, total int) {
	if in.Progress != nil {
		in.Progress(Progress{stage, done, total})
	}
}
