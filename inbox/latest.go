package inbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Selection picks the newest of a store's events.
type Selection struct {
	Decoder string
	Kinds   []string
	Since   time.Time // of their arrival
	Limit   int
}

// Latest returns the selected events, applied or not, oldest first. It leaves out those that an erasure has cleared.
func (in *Inbox) Latest(ctx context.Context, store shop.StoreID, s Selection) ([]StoredEvent, error) {
	events, err := db.Collect(ctx, in.config.Pool, func(row pgx.CollectableRow) (e StoredEvent, err error) {
		var sealed []byte
		if err = row.Scan(&e.Kind, db.ScanTime(&e.ReceivedAt), &sealed); err == nil {
			e.Body, err = in.config.Sealer.Open(store, sealed)
		}
		return e, err
	}, `
		SELECT kind, received_at, sealed_body FROM inbox_events
		WHERE store_id = $1 AND received_at >= $2 AND source = $3 AND kind = ANY($4) AND sealed_body IS NOT NULL
		ORDER BY received_at DESC LIMIT $5`, store, s.Since, s.Decoder, s.Kinds, s.Limit)
	if err != nil {
		return nil, fmt.Errorf("read the latest events: %w", err)
	}
	slices.Reverse(events)
	return events, nil
}
