package inbox

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// record is an envelope that is ready to be stored.
type record struct {
	store, decoder, kind string
	key, digest, sealed  []byte
	stops                string
}

func (in *Inbox) seal(decoder string, envelopes []Envelope) []record {
	return sliceutil.Map(envelopes, func(e Envelope) record {
		digest := sha256.Sum256(e.Body)
		return record{
			store: string(e.Store), decoder: decoder, kind: e.Kind, stops: db.Words(e.Stops),
			key: e.Key[:], digest: digest[:], sealed: in.config.Sealer.Seal(e.Store, e.Body),
		}
	})
}

// insertSQL stores a batch of events and queues those that are new.
//
// It inserts the events in the order of their keys, so that two processes with the same events cannot deadlock. The
// queue still gets them in their order of arrival. It filters out known repeats before the insert, because a conflict
// would wait for any transaction that is changing the stored event, and the webhooks of every store in the batch would
// wait too.
const insertSQL = `
	WITH arrived AS (
		SELECT DISTINCT ON (store_id, key) *
		FROM unnest($1::text[], $2::bytea[], $3::text[], $4::text[], $5::bytea[], $6::bytea[], $7::text[])
			WITH ORDINALITY AS t (store_id, key, source, kind, sha256, sealed_body, stops, position)
		ORDER BY store_id, key, position
	), fresh AS (
		INSERT INTO inbox_events (store_id, key, source, kind, sha256, sealed_body, received_at)
		SELECT store_id, key, source, kind, sha256, sealed_body, $8 FROM arrived
		WHERE NOT EXISTS (SELECT FROM inbox_events WHERE store_id = arrived.store_id AND key = arrived.key OFFSET 0)
		ON CONFLICT DO NOTHING
		RETURNING store_id, key
	), repeats AS (
		INSERT INTO inbox_repeats (store_id, at, events)
		SELECT store_id, $8, sum(events) FROM (SELECT unnest($1::text[]), 1 UNION ALL SELECT store_id, -1 FROM fresh) t (store_id, events)
		GROUP BY store_id HAVING sum(events) > 0
	)
	INSERT INTO inbox_queue (store_id, key, stops, due_at)
	SELECT store_id, key, string_to_array(nullif(stops, ''), ' '), $8
	FROM fresh JOIN arrived USING (store_id, key)
	ORDER BY position`

// insert queues the records that are not repeats, and returns their number.
func (in *Inbox) insert(ctx context.Context, q db.Querier, records []record) (int, error) {
	tag, err := q.Exec(ctx, insertSQL,
		sliceutil.Map(records, func(r record) string { return r.store }),
		sliceutil.Map(records, func(r record) []byte { return r.key }),
		sliceutil.Map(records, func(r record) string { return r.decoder }),
		sliceutil.Map(records, func(r record) string { return r.kind }),
		sliceutil.Map(records, func(r record) []byte { return r.digest }),
		sliceutil.Map(records, func(r record) []byte { return r.sealed }),
		sliceutil.Map(records, func(r record) string { return r.stops }),
		in.config.Now())
	if err != nil {
		return 0, fmt.Errorf("store events: %w", err)
	}
	return int(tag.RowsAffected()), nil
}

// Body returns the body of a stored event's envelope, or shop.ErrNotFound.
func (in *Inbox) Body(ctx context.Context, store shop.StoreID, key []byte) ([]byte, error) {
	sealed, err := db.One(ctx, in.config.Pool, pgx.RowTo[[]byte],
		`SELECT sealed_body FROM inbox_events WHERE store_id = $1 AND key = $2 AND sealed_body IS NOT NULL`, store, key)
	if err != nil {
		return nil, err
	}
	return in.config.Sealer.Open(store, sealed)
}
