package consent

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/sheet"
	"github.com/awda/awda/shop"
)

const (
	exportPage       = 1000
	selectExportPage = selectRecorded + `AND (identifier, digest) > ($2, $3) ORDER BY identifier, digest LIMIT $4`
)

// Export writes a store's ledger as CSV, with each address's records together. It
// holds no connection while it writes, so a slow reader costs the database nothing.
// If the ledger cannot be read at all, nothing is written.
func (l *Ledger) Export(ctx context.Context, store shop.StoreID, w io.Writer, separator rune) error {
	job, err := l.config.LongWork.Join(store, longwork.Read)
	if err != nil {
		return err
	}
	defer job.Leave()
	out := csv.NewWriter(w)
	out.Comma, out.UseCRLF = separator, true
	lines := [][]string{{
		"\ufeffaddress", // the byte-order mark tells Excel that this is UTF-8
		"channel", "status", "in_force", "at", "repeated_at", "dated", "imported",
		"purpose", "source", "evidence", "actor", "recorded_at",
	}}
	for last := (Recorded{}); ; lines = lines[:0] {
		var page []Recorded
		err := job.Run(ctx, func(pool *pgxpool.Pool) (err error) {
			page, err = l.queryRecords(ctx, pool, store, selectExportPage, last.identifier, last.digest, exportPage)
			return err
		})
		if err != nil {
			return fmt.Errorf("export consents: %w", err)
		}
		for _, last = range page {
			lines = append(lines, last.cells())
		}
		if err := out.WriteAll(lines); err != nil || len(page) < exportPage {
			return err
		}
	}
}

func (r Recorded) cells() []string {
	var repeated string
	if !r.RepeatedAt.IsZero() {
		repeated = r.RepeatedAt.Format(time.RFC3339)
	}
	return []string{
		sheet.AsText(r.Address), string(r.Channel), string(r.Status), strconv.FormatBool(r.InForce),
		r.At.Format(time.RFC3339), repeated, strconv.FormatBool(r.Dated), strconv.FormatBool(r.Imported),
		r.Purpose, sheet.AsText(r.Source), sheet.AsText(r.Evidence), sheet.AsText(r.Actor), r.RecordedAt.Format(time.RFC3339),
	}
}
