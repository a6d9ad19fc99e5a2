package feed

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
)

// ErrBadCursor reports a cursor that this database did not give out. After a dump
// is restored into another cluster, that may be true of an old one.
var ErrBadCursor = errors.New("the cursor is not of this feed")

// Cursor is a place in a store's feed. Its zero value is the start.
//
// A serial number would not work as a cursor, because a transaction may take a low number and commit after a reader has
// passed it. So the feed is read in windows. A window is the events that one database snapshot sees and the snapshot
// before it did not. That set never changes, and a transaction that is still running falls into a later window without
// delaying this one.
type Cursor struct {
	Seen  snapshot  `json:"seen,omitempty"`  // every event that this snapshot sees has been read
	Until snapshot  `json:"until,omitempty"` // ends a window that is partly read
	After position  `json:"after,omitzero"`  // within that window
	Since time.Time `json:"since,omitzero"`  // older events are left out
}

// snapshot is the text of a pg_snapshot.
type snapshot string

const nothingSeen snapshot = "1:1:"

// position orders the events of a window.
type position struct {
	Tx     uint64 `json:"tx"`
	Cart   string `json:"cart,omitempty"` // empty for an event that is no cart's
	Number int64  `json:"n"`
}

// End returns the cursor that follows every event committed so far.
func End(ctx context.Context, q db.Querier) (Cursor, error) {
	now, err := db.One(ctx, q, pgx.RowTo[snapshot], `SELECT pg_current_snapshot()::text`)
	return Cursor{Seen: now}, err
}

// window returns the cursor with both ends of its window set.
func (c Cursor) window(ctx context.Context, q db.Querier) (Cursor, error) {
	if _, err := c.Since.MarshalJSON(); err != nil { // JSON can decode some times that it cannot encode again
		return c, ErrBadCursor
	}
	if c.Seen == "" {
		c.Seen = nothingSeen
	}
	var ours bool
	err := q.QueryRow(ctx, `
		SELECT until::text, greatest(pg_snapshot_xmax(seen), pg_snapshot_xmax(until)) <= pg_snapshot_xmax(pg_current_snapshot())
		FROM CAST($1::text AS pg_snapshot) seen, coalesce($2::text::pg_snapshot, pg_current_snapshot()) until`,
		c.Seen, db.Text(c.Until)).Scan(&c.Until, &ours)
	const dataException = "22"
	if strings.HasPrefix(db.ErrorCode(err), dataException) || err == nil && !ours {
		return c, ErrBadCursor
	}
	return c, err
}
