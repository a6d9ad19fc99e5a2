package incoming

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Entry is what became of a received event. It holds no name or address.
type Entry struct {
	ID         int64
	Type       string
	Action     Action // empty if it is unmapped
	Outcome    Outcome
	ReceivedAt time.Time
}

// Query selects a page of a source's events, newest first.
type Query struct {
	Outcome Outcome // empty for all
	Before  int64   // the last id of the page before
	Limit   int
}

var eventColumns = db.Columns[batchedEvent]{
	db.ColumnOf("source_id", "bigint", func(e batchedEvent) int64 { return int64(e.Source) }),
	db.ColumnOf("key", "bytea", func(e batchedEvent) []byte { return e.key }),
	db.TextColumn("type", func(e batchedEvent) string { return e.Type }),
	db.TextColumn("action", func(e batchedEvent) Action { return e.Finding.Action }),
	db.TextColumn("outcome", func(e batchedEvent) Outcome { return e.Finding.Outcome }),
	db.TimeColumn("received_at", func(e batchedEvent) time.Time { return e.ReceivedAt }),
}

func logEvents(ctx context.Context, tx pgx.Tx, store shop.StoreID, batched []batchedEvent) error {
	_, err := tx.Exec(ctx, eventColumns.Insert("source_events"), eventColumns.StoreArgs(batched, store)...)
	return err
}

// Events lists what a source has sent. Those that could not be read are dead letters instead.
func (s Sources) Events(ctx context.Context, store shop.StoreID, id ID, query Query) ([]Entry, error) {
	if _, err := s.Get(ctx, store, id); err != nil {
		return nil, err
	}
	return db.Collect(ctx, s.Pool, pgx.RowToStructByPos[Entry], `
		SELECT id, type, action, outcome, received_at FROM source_events
		WHERE store_id = $1 AND source_id = $2 AND id < coalesce($3, 9223372036854775807) AND $4 IN ('', outcome)
		ORDER BY id DESC LIMIT $5`, store, id, db.Int(query.Before), query.Outcome, query.Limit)
}

// DryRun is a received event, and what a mapping would make of it.
type DryRun struct {
	EventID string // the sender's
	Type    string
	Body    string
	Finding
}

// DryRun reads a received event by a mapping, or by the source's own if that is nil. It changes nothing.
func (s Sources) DryRun(ctx context.Context, store shop.StoreID, id ID, entry int64, mapping Mapping) (DryRun, error) {
	from, err := s.Get(ctx, store, id)
	if err != nil {
		return DryRun{}, err
	}
	if err := (Patch{Mapping: mapping}).apply(&from); err != nil {
		return DryRun{}, err
	}
	key, err := db.One(ctx, s.Pool, pgx.RowTo[[]byte],
		`SELECT key FROM source_events WHERE store_id = $1 AND source_id = $2 AND id = $3`, store, id, entry)
	if err != nil {
		return DryRun{}, err
	}
	body, err := s.Inbox.Body(ctx, store, key)
	if errors.Is(err, shop.ErrNotFound) {
		return DryRun{}, ErrEventErased
	}
	if err != nil {
		return DryRun{}, err
	}
	var e event
	err = json.Unmarshal(body, &e)
	return DryRun{
		EventID: e.ID, Type: e.Type, Body: strings.ToValidUTF8(string(e.Raw), "\uFFFD"),
		Finding: from.Mapping.read(e.Type, gjson.ParseBytes(e.Raw), e.ReceivedAt),
	}, err
}
