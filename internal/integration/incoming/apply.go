package incoming

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/shop"
)

// batchedEvent is one of a source's events, with its position in the inbox's batch.
type batchedEvent struct {
	event
	key   []byte
	index int
}

// Apply handles those of a store's events that came from its sources: it logs them and records their consents. It
// returns the batch with each event about an order replaced by a shop.OrderSeen, for the workflow to apply.
func (s Sources) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) ([]inbox.Event, error) {
	var batched []batchedEvent
	bySource := map[ID][]event{}
	for i, e := range events {
		if data, ours := e.Data.(event); ours {
			batched, bySource[data.Source] = append(batched, batchedEvent{data, e.Key, i}), append(bySource[data.Source], data)
		}
	}
	if batched == nil {
		return events, nil
	}
	for _, id := range slices.Sorted(maps.Keys(bySource)) {
		own := bySource[id]
		if err := s.noteLastEvent(ctx, tx, store, id, own[len(own)-1].ReceivedAt); err != nil {
			return nil, fmt.Errorf("note a source's events: %w", err)
		}
		if err := s.Consents.AddIn(ctx, tx, store, slices.Concat(sliceutil.Map(own, event.consents)...), id.actor()); err != nil {
			return nil, err
		}
	}
	if err := logEvents(ctx, tx, store, batched); err != nil {
		return nil, fmt.Errorf("log a source's events: %w", err)
	}
	return s.withOrders(ctx, tx, store, events, slices.DeleteFunc(batched, func(e batchedEvent) bool { return !e.isOrder() }))
}

func (id ID) actor() string { return fmt.Sprintf("%s%d", shop.SourcePrefix, id) }

// consents returns the ledger records that the event makes. They carry the sender's date, so that a late event cannot
// replace a newer record. Their evidence leaves out the event's id, so that two systems which echo each other's
// opt-outs make one record and not an endless series.
func (e event) consents() (records []consent.Record) {
	f := e.Finding
	status, channels := consent.Granted, f.Channels
	if f.Action == OptOut {
		status, channels = consent.Revoked, []shop.Channel{shop.SMS, shop.Email}
	}
	for _, channel := range channels {
		if address := f.person().Address(channel); address != "" && (status != consent.Granted || !address.Landline()) {
			records = append(records, consent.Record{
				Address: string(address), Channel: channel, Status: status, Source: e.Source.actor(), At: e.At,
			}.Citing(saySignedEvent(e.Type)))
		}
	}
	return records
}
