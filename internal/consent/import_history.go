package consent

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/shop"
)

// ImportID names an import within its store.
type ImportID int64

// ParseImportID reads an id, or returns shop.ErrNotFound.
func ParseImportID(text string) (ImportID, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("import: %w", shop.ErrNotFound)
	}
	return ImportID(id), nil
}

// PastImport is an import that was recorded.
type PastImport struct {
	ID      ImportID
	Channel shop.Channel
	Source  string
	Actor   string
	At      time.Time
	Counts
	GrantsOnly bool      // it ran before imports noted their rows, so an undo takes back only its grants
	UndoneAt   time.Time // zero while it stands
	UndoneBy   string
}

// Imports lists a store's imports, newest first, from the one below an id or else from the top.
func (l *Ledger) Imports(ctx context.Context, store shop.StoreID, below ImportID, limit int) ([]PastImport, error) {
	return db.Collect(ctx, l.config.Pool, func(row pgx.CollectableRow) (i PastImport, err error) {
		err = row.Scan(&i.ID, &i.Channel, l.unsealed(store, &i.Source), &i.Actor, db.ScanTime(&i.At), &i.Counts, &i.GrantsOnly,
			db.ScanTime(&i.UndoneAt), &i.UndoneBy)
		return i, err
	}, `
		SELECT id, channel, sealed_source, actor, at, counts, grants_only, undone_at, coalesce(undone_by, '') FROM imports
		WHERE store_id = $1 AND ($2::bigint IS NULL OR id < $2) ORDER BY id DESC LIMIT $3`, store, db.Int(below), limit)
}

// Remarks returns the rows that an import skipped or recorded undated, or shop.ErrNotFound.
func (l *Ledger) Remarks(ctx context.Context, store shop.StoreID, id ImportID) (remarks []importfile.Remark, err error) {
	err = l.config.LongWork.Run(ctx, store, longwork.Read, func(pool *pgxpool.Pool) (err error) {
		remarks, err = db.One(ctx, pool, pgx.RowTo[[]importfile.Remark],
			`SELECT remarks FROM imports WHERE store_id = $1 AND id = $2`, store, id)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("import: %w", err)
	}
	return remarks, nil
}

// WriteRemarks writes remarks as CSV, each with its reason in the caller's words.
func WriteRemarks(w io.Writer, remarks []importfile.Remark, reason func(importfile.Remark) string) error {
	out := csv.NewWriter(w)
	out.UseCRLF = true
	// The writer keeps its first error for the end. The byte-order mark tells Excel that this is UTF-8.
	_ = out.Write([]string{"\ufeffrow", "skipped", "cause", "reason"})
	for _, remark := range remarks {
		_ = out.Write([]string{strconv.Itoa(remark.Row), strconv.FormatBool(remark.Skipped()), string(remark.Cause), reason(remark)})
	}
	out.Flush()
	return out.Error()
}
