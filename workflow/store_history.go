package workflow

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// historyRow is a row of cart_history: a read of a cart, or a run of changes with one cause, or both. The views
// cart_reads and cart_log take it apart again.
type historyRow struct {
	cause
	latest   readKey
	at       time.Time
	read     readRow // zero unless this row holds the latest read
	sequence int     // of the first change
	changes  []logRow
	plan     []byte
	planned  int // which of the changes has the plan, from 1
}

type readKey struct {
	cart   shop.CartID
	number int
}

// historyRows puts a unit's changes and reads into as few rows as can hold them.
func historyRows(at time.Time, log []logRow, reads []readRow) []*historyRow {
	var rows []*historyRow
	last := make(map[readKey]*historyRow, len(log))
	for _, change := range log {
		key := readKey{change.cart, change.read}
		row := last[key]
		if row == nil || !row.takes(change) {
			row = &historyRow{cause: change.cause, latest: key, at: at, sequence: change.sequence}
			rows, last[key] = append(rows, row), row
		}
		row.changes = append(row.changes, change)
		if change.plan != nil {
			row.plan, row.planned = change.plan, len(row.changes)
		}
	}
	for _, read := range reads {
		key := readKey{read.cart, read.number}
		row := last[key]
		if row == nil || row.trigger != read.trigger {
			row = &historyRow{cause: cause{trigger: read.trigger}, latest: key, at: at}
			rows = append(rows, row)
		}
		row.read = read
	}
	return rows
}

// takes reports whether a change can follow those that the row has.
func (r *historyRow) takes(change logRow) bool {
	return change.sequence == r.sequence+len(r.changes) && (change.plan == nil || r.plan == nil) &&
		change.actor == r.actor && change.trigger == r.trigger && bytes.Equal(change.event, r.event) && bytes.Equal(change.note, r.note)
}

// encodedChanges returns a JSON array for each change, without the fields at its end that it lacks.
func (r *historyRow) encodedChanges() []byte {
	if len(r.changes) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(sliceutil.Map(r.changes, func(c logRow) []any { // texts and numbers cannot fail
		fields := []any{c.from, c.to, c.reason, c.version, c.attempt, c.outcome}
		switch {
		case c.outcome != "":
			return fields
		case c.attempt != 0:
			return fields[:5]
		}
		return fields[:4]
	}))
	return encoded
}

var historyColumns = db.Columns[*historyRow]{
	db.TextColumn("cart_id", func(r *historyRow) shop.CartID { return r.latest.cart }),
	db.ColumnOf("read", "int", func(r *historyRow) int { return r.latest.number }),
	db.ColumnOf("sequence", "int", func(r *historyRow) int { return r.sequence }),
	db.TimeColumn("at", func(r *historyRow) time.Time { return r.at }),
	db.NullTextColumn("actor", func(r *historyRow) string { return r.actor }),
	db.TextColumn("trigger", func(r *historyRow) string { return r.trigger }),
	db.ColumnOf("event_key", "bytea", func(r *historyRow) []byte { return r.event }),
	db.ColumnOf("sealed_note", "bytea", func(r *historyRow) []byte { return r.note }),
	db.ColumnOf("changes", "json", (*historyRow).encodedChanges),
	db.ColumnOf("plan", "bytea", func(r *historyRow) []byte { return r.plan }),
	db.NullIntColumn("planned", func(r *historyRow) int { return r.planned }),
	db.TimeColumn("read_at", func(r *historyRow) time.Time { return r.read.at }),
	db.NullTextColumn("result", func(r *historyRow) string { return r.read.result }),
	db.ColumnOf("snapshot", "bytea", func(r *historyRow) []byte { return r.read.packedSnapshot() }),
}

var saveHistorySQL = historyColumns.Insert("cart_history")

func saveHistory(writes *pgx.Batch, store shop.StoreID, rows []*historyRow) {
	if len(rows) > 0 {
		writes.Queue(saveHistorySQL, historyColumns.StoreArgs(rows, store)...)
	}
}
