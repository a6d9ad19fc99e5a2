package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const triesPerFinding = 3 // one in each sweep

// Finding is a difference between a store and Awda, and what was done about it.
type Finding struct {
	ID      int64
	Sweep   int64
	Kind    workflow.Mismatch
	Subject string           // the id of the cart or order; empty if a row's is unreadable
	Detail  shop.Explanation // why a row was skipped or a read failed
	FoundAt time.Time

	Repair     Repair // empty while it waits for its details call
	State      workflow.State
	Reason     policy.Reason
	RepairedAt time.Time

	about      subjectKind
	conclusive bool // the cart was absent from a pass that can be trusted
	tries      int
}

// AboutOrder reports whether the subject is an order rather than a cart.
func (f Finding) AboutOrder() bool { return f.about == aboutOrder }

// Repair is what was done about a finding.
type Repair string

// The repairs.
const (
	Observed Repair = "observed" // the row was taken as its webhook would have been
	Read     Repair = "read"     // the cart's details were read and applied
	Recorded Repair = "recorded" // the order was read and applied
	Relisted Repair = "relisted" // the list showed the cart again before its details were read
	Skipped  Repair = "skipped"  // the row could not be read
	GivenUp  Repair = "given_up" // its details could not be read; a later pass may find it again
)

type subjectKind string

const (
	aboutCart  subjectKind = "cart"
	aboutOrder subjectKind = "order"
)

func unreadable(about subjectKind, rows []shop.SkippedRow) []Finding {
	return sliceutil.Map(rows, func(row shop.SkippedRow) Finding {
		return Finding{Kind: workflow.UnreadableRow, about: about, Subject: row.ID, Detail: row.Problem, Repair: Skipped}
	})
}

var findingColumns = db.Columns[Finding]{
	db.TextColumn("kind", func(f Finding) workflow.Mismatch { return f.Kind }),
	db.TextColumn("about", func(f Finding) subjectKind { return f.about }),
	db.TextColumn("subject", func(f Finding) string { return f.Subject }),
	db.TextColumn("detail", func(f Finding) string { return f.Detail.English }),
	db.ColumnOf("sentences", "jsonb", func(f Finding) []byte {
		encoded, _ := json.Marshal(f.Detail.Sentences) // it holds only strings
		return encoded
	}),
	db.ColumnOf("conclusive", "bool", func(f Finding) bool { return f.conclusive }),
	db.NullTextColumn("repair", func(f Finding) Repair { return f.Repair }),
	db.TextColumn("state", func(f Finding) workflow.State { return f.State }),
	db.TextColumn("reason", func(f Finding) policy.Reason { return f.Reason }),
}

// recordFindings stores findings. It drops a finding about a cart or an order that already has an open one.
func (r *Reconciler) recordFindings(ctx context.Context, tx pgx.Tx, store shop.StoreID, sweep int64, found []Finding) error {
	if len(found) == 0 {
		return nil
	}
	kinds, err := db.Collect(ctx, tx, pgx.RowTo[string], `
		INSERT INTO findings (store_id, sweep_id, found_at, `+findingColumns.Names()+`, repaired_at)
		SELECT $1, $2, $3, *, CASE WHEN repair IS NOT NULL THEN $3::timestamptz END FROM `+findingColumns.Table(4)+`
		ON CONFLICT DO NOTHING
		RETURNING kind`, findingColumns.Args(found, store, sweep, r.config.Now())...)
	if err != nil {
		return fmt.Errorf("record findings: %w", err)
	}
	db.AfterCommit(tx, func() {
		for _, kind := range kinds {
			r.findings.WithLabelValues(kind).Inc()
		}
	})
	return nil
}

// resolve closes the subject's open finding.
func (r *Reconciler) resolve(ctx context.Context, tx pgx.Tx, store shop.StoreID, f Finding) error {
	_, err := tx.Exec(ctx, `
		UPDATE findings SET repair = $4, state = $5, reason = $6, detail = $7, sentences = $8, repaired_at = $9
		WHERE store_id = $1 AND about = $2 AND subject = $3 AND repair IS NULL`,
		store, f.about, f.Subject, f.Repair, f.State, f.Reason, f.Detail.English, f.Detail.Sentences, r.config.Now())
	return err
}

// resolveRelisted closes the open findings of absence for carts that the list shows after all, which saves a read of
// each.
func (r *Reconciler) resolveRelisted(ctx context.Context, tx pgx.Tx, store shop.StoreID, listed []shop.Cart) error {
	_, err := tx.Exec(ctx, `
		UPDATE findings SET repair = $5, repaired_at = $6
		WHERE store_id = $1 AND about = $2 AND subject = ANY($3) AND repair IS NULL AND kind = $4`,
		store, aboutCart, sliceutil.Map(listed, func(cart shop.Cart) string { return string(cart.ID) }),
		workflow.MissingRemotely, Relisted, r.config.Now())
	return err
}

// repairNext repairs the oldest open finding, or moves the sweep on.
func (s *step) repairNext(ctx context.Context, about subjectKind, repair func(context.Context, Finding) error, next stage) error {
	f, err := db.One(ctx, s.config.Pool, scanFinding,
		selectFindings+`WHERE store_id = $1 AND about = $2 AND repair IS NULL AND tried_in <> $3 ORDER BY id LIMIT 1`,
		s.store, about, s.Sweep.ID)
	switch {
	case errors.Is(err, shop.ErrNotFound) || s.Sweep.Repairs >= repairsPerSweep:
		s.Sweep.Stage, s.Sweep.Repairs = next, 0
		return s.commit(ctx, nil)
	case err != nil:
		return err
	default:
		return repair(ctx, f)
	}
}

// repairFailed leaves a finding to the next sweep, or gives it up after its last try. A failure uses up a large part of
// the sweep's repairs, so that the sweep soon stops calling a store that is down.
func (s *step) repairFailed(ctx context.Context, f Finding, cause error) error {
	const failuresPerSweep = 5
	s.noteFailure(cause)
	s.Sweep.Repairs += repairsPerSweep / failuresPerSweep
	return s.commit(ctx, func(tx pgx.Tx) error {
		if f.Detail = shop.Explain(cause); f.tries+1 >= triesPerFinding {
			f.Repair = GivenUp
			return s.resolve(ctx, tx, s.store, f)
		}
		_, err := tx.Exec(ctx, `
			UPDATE findings SET tries = tries + 1, tried_in = $3, detail = $4, sentences = $5 WHERE store_id = $1 AND id = $2`,
			s.store, f.ID, s.Sweep.ID, f.Detail.English, f.Detail.Sentences)
		return err
	})
}

const selectFindings = `
	SELECT id, sweep_id, kind, subject, detail, sentences, found_at, coalesce(repair, ''), state, reason, repaired_at,
		about, conclusive, tries
	FROM findings `

func scanFinding(row pgx.CollectableRow) (f Finding, err error) {
	err = row.Scan(&f.ID, &f.Sweep, &f.Kind, &f.Subject, &f.Detail.English, &f.Detail.Sentences, db.ScanTime(&f.FoundAt),
		&f.Repair, &f.State, &f.Reason, db.ScanTime(&f.RepairedAt), &f.about, &f.conclusive, &f.tries)
	return f, err
}
