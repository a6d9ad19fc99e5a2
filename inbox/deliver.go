package inbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// decoded is a row of the queue with what decode made of it.
type decoded struct {
	queued
	body []byte
	data shop.Event
	err  error
}

func (in *Inbox) decodeAll(store shop.StoreID, batch []queued) []decoded {
	return sliceutil.Map(batch, func(row queued) decoded {
		body, data, err := in.decode(store, row)
		return decoded{row, body, data, err}
	})
}

// deliver gives a batch of locked events to the consumer, and takes those that are done off the queue.
func (in *Inbox) deliver(ctx context.Context, tx pgx.Tx, consumer Consumer, store shop.StoreID, batch []decoded) error {
	var (
		events          []Event
		useful, ignored []pgtype.TID
		mentions, done  []mention // of the useful events, and of those that leave the queue
	)
	for _, row := range batch {
		switch body, data := row.body, row.data; {
		case row.err != nil:
			if err := in.markDead(ctx, tx, store, row.queued, row.err); err != nil {
				return err
			}
		case data == nil:
			ignored, done = append(ignored, row.RowID), append(done, in.mentionIn(store, row.queued, body, nil))
		default:
			useful, events = append(useful, row.RowID), append(events, Event{Key: row.Key, Kind: row.Kind, Data: data})
			mentions = append(mentions, in.mentionIn(store, row.queued, body, data))
		}
	}
	if len(events) > 0 {
		from, to, err := in.admit(ctx, tx, consumer, store, events, useful)
		if err == nil && from < to {
			err = consumer.Consume(ctx, tx, store, events[from:to])
		}
		if err != nil {
			return err
		}
		useful, done = useful[from:to], append(done, mentions[from:to]...)
	}
	if err := in.index(ctx, tx, store, consumer, done); err != nil {
		return err
	}
	applied := slices.Concat(useful, ignored)
	_, err := tx.Exec(ctx, `DELETE FROM inbox_queue WHERE ctid = ANY($2) AND store_id = ANY($1)`, db.ColumnOfStore(store, applied), applied)
	if err != nil || !slices.ContainsFunc(batch, func(row decoded) bool { return row.Replayed }) {
		return err
	}
	return in.updateBlockingAlert(ctx, tx, store)
}

// admit returns the range of the events that may be applied now. If the store exists, that is all of them. If it does
// not, the events are set to wait until a shop.Authorized comes. That event is applied by itself, so that the next turn
// can apply the waiting events and the newer ones in their order of arrival.
func (in *Inbox) admit(
	ctx context.Context, tx pgx.Tx, consumer Consumer, store shop.StoreID, events []Event, places []pgtype.TID,
) (from, to int, err error) {
	if known, err := consumer.Knows(ctx, tx, store); err != nil || known {
		return 0, len(events), err
	}
	i := slices.IndexFunc(events, func(e Event) bool { _, ok := e.Data.(shop.Authorized); return ok })
	if i < 0 {
		_, err = tx.Exec(ctx, `UPDATE inbox_queue SET status = 'waiting' WHERE ctid = ANY($1)`, places)
		return 0, 0, err
	}
	_, err = tx.Exec(ctx, `UPDATE inbox_queue SET status = 'due' WHERE store_id = $1 AND status = 'waiting'`, store)
	return i, i + 1, err
}

// decode opens and decodes a stored event. If it can be opened but not decoded, the body is returned with the error.
func (in *Inbox) decode(store shop.StoreID, row queued) (body []byte, data shop.Event, err error) {
	if row.Sealed == nil {
		return nil, nil, errErased
	}
	if body, err = in.config.Sealer.Open(store, row.Sealed); err != nil {
		return nil, nil, shop.Explained(err, sayUnopenable)
	}
	switch decoder, known := in.config.Decoders[row.Decoder]; {
	case row.Decoder == ownDecoder:
		data, err = decodeOwn(row.Kind, body)
	case known:
		data, err = decoder.Decode(body)
	default:
		err = fmt.Errorf("unknown source %q", row.Decoder)
	}
	if err != nil {
		return body, nil, err
	}
	return body, data, nil
}
