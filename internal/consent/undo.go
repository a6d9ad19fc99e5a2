package consent

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/eventlog"
	"github.com/awda/awda/shop"
)

// Undone is the status in the event for a record that an undo took back. No stored record has this status.
const Undone Status = "undone"

// unlistSQL deletes an import's listings and locks their records, so that nothing records one of them meanwhile.
const unlistSQL = `
	WITH unlisted AS (DELETE FROM import_listings WHERE store_id = $1 AND import_id = $2 RETURNING identifier, digest)
	SELECT record.ctid FROM unlisted, LATERAL (
		SELECT ctid FROM consents WHERE (store_id, identifier, digest) = ($1, unlisted.identifier, unlisted.digest) FOR UPDATE) record`

// takeBackSQL leaves each record as it would be if the import had never run. It deletes a
// record that no other source has given. A record that only other imports list takes the actor
// and time of the earliest of them. It returns the new ctids of the records that it changed.
const takeBackSQL = `
	WITH remaining AS (
		SELECT c.ctid AS place, greatest(c.kept_at, listed.last_at) AS last_at, first.actor, first.at AS recorded_at
		FROM consents c CROSS JOIN LATERAL (
			SELECT max(at) AS last_at, min(import_id) AS first_import FROM import_listings
			WHERE (store_id, identifier, digest) = ($1, c.identifier, c.digest)) listed
		LEFT JOIN LATERAL (
			SELECT actor, at FROM imports WHERE store_id = $1 AND id = listed.first_import AND c.kept_at IS NULL OFFSET 0) first ON true
		WHERE c.ctid = ANY($2::tid[])
	), removed AS (
		DELETE FROM consents WHERE ctid = ANY(ARRAY(SELECT place FROM remaining WHERE last_at IS NULL)) RETURNING identifier, channel
	), logged AS (
		` + eventlog.AppendSQL + `SELECT $1, 'consent.undone', $3, identifier, channel, NULL FROM removed
	)
	UPDATE consents c SET last_at = r.last_at, actor = coalesce(r.actor, c.actor), recorded_at = coalesce(r.recorded_at, c.recorded_at),
		at = CASE WHEN c.dated THEN c.at ELSE coalesce(r.recorded_at, c.at) END
	FROM remaining r WHERE c.ctid = r.place AND r.last_at IS NOT NULL AND (r.last_at <> c.last_at OR r.recorded_at <> c.recorded_at)
	RETURNING c.ctid`

// logLapsedSQL logs the records that stay, but whose time the undo has set so far back that another record now overrules them.
const logLapsedSQL = eventlog.AppendSQL + `
	SELECT $1, 'consent.undone', $3, identifier, channel, NULL FROM consents c
	WHERE ctid = ANY($2::tid[])
		AND NOT (SELECT in_force FROM consents_judged WHERE (store_id, identifier, digest) = ($1, c.identifier, c.digest))`

// Undo takes back all that an import recorded, or returns shop.ErrNotFound. A record stays while
// another import lists it or anything else has recorded it. Undoing an import again changes nothing.
func (l *Ledger) Undo(ctx context.Context, store shop.StoreID, id ImportID, actor string) error {
	err := l.config.LongWork.Write(ctx, store, func(tx pgx.Tx) error {
		now := l.config.Now()
		if err := db.Found(tx.Exec(ctx, `
			UPDATE imports SET undone_at = coalesce(undone_at, $3), undone_by = coalesce(undone_by, $4) WHERE store_id = $1 AND id = $2`,
			store, id, now, actor)); err != nil {
			return err
		}
		places, err := db.Collect(ctx, tx, pgx.RowTo[pgtype.TID], unlistSQL, store, id)
		if err != nil || len(places) == 0 {
			return err
		}
		if err := takeBack(ctx, tx, store, places, now); err != nil {
			return err
		}
		return l.config.Inbox.Put(ctx, tx, store, shop.StoreChanged{What: "import.undone"})
	})
	if err != nil {
		return fmt.Errorf("undo an import: %w", err)
	}
	return nil
}

func takeBack(ctx context.Context, tx pgx.Tx, store shop.StoreID, places []pgtype.TID, now time.Time) error {
	moved, err := db.Collect(ctx, tx, pgx.RowTo[pgtype.TID], takeBackSQL, store, places, now)
	if err == nil && len(moved) > 0 {
		_, err = tx.Exec(ctx, logLapsedSQL, store, moved, now)
	}
	return err
}
