package consent

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Object records the opt-outs, bounces and reports of spam that providers have passed on, in the caller's transaction.
func (l *Ledger) Object(ctx context.Context, tx pgx.Tx, store shop.StoreID, objections []shop.Objection) error {
	records := sliceutil.Map(objections, func(o shop.Objection) Record {
		record := Record{Address: string(o.Address), Channel: o.Channel, Status: Revoked, Source: o.Source, At: o.At}.Citing(o.Evidence)
		if o.Bounce {
			record.Status = Bounced
		}
		return record
	})
	for chunk := range slices.Chunk(records, MaxRecords) {
		if err := l.AddIn(ctx, tx, store, chunk, "provider"); err != nil {
			return err
		}
	}
	return l.saveComplaints(ctx, tx, store, objections)
}

func (l *Ledger) saveComplaints(ctx context.Context, tx pgx.Tx, store shop.StoreID, objections []shop.Objection) error {
	complaints := sliceutil.WithoutFunc(objections, func(o shop.Objection) bool { return !o.Complaint })
	if len(complaints) == 0 {
		return nil
	}
	addresses := sliceutil.Map(complaints, func(o shop.Objection) string { return string(o.Address.Identifier(l.config.Hasher, store)) })
	added, err := tx.Exec(ctx, `INSERT INTO complaints (store_id, at, identifier) SELECT $1, $2, unnest($3::text[]) ON CONFLICT DO NOTHING`,
		store, l.config.Now(), addresses)
	db.AfterCommit(tx, func() { l.metrics.complaints.Add(float64(added.RowsAffected())) })
	return err
}

// Complaints returns when some addresses reported a reminder as spam, oldest first.
func Complaints(ctx context.Context, tx pgx.Tx, store shop.StoreID, addresses []shop.Identifier) ([]time.Time, error) {
	each := db.ForEach("$2", `SELECT at FROM complaints WHERE store_id = $1 AND identifier = wanted`)
	return db.Collect(ctx, tx, pgx.RowTo[time.Time], `SELECT DISTINCT at FROM (`+each+`) t ORDER BY at`, store, sliceutil.Strings(addresses))
}
