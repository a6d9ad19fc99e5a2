package retention

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Export gathers all that Erase would delete.
func (k Keeper) Export(ctx context.Context, store shop.StoreID, request Request) (d Dossier, err error) {
	err = k.LongWork.Run(ctx, store, longwork.Read, func(pool *pgxpool.Pool) (err error) {
		d, err = k.export(ctx, pool, store, request)
		return err
	})
	return d, err
}

func (k Keeper) export(ctx context.Context, pool *pgxpool.Pool, store shop.StoreID, request Request) (Dossier, error) {
	address, query, err := k.prepare(ctx, pool, store, request)
	if err != nil {
		return Dossier{}, err
	}
	var shopper workflow.Shopper
	d := Dossier{Address: address, Carts: []CartEntry{}}
	if err := db.Tx(ctx, pool, func(tx pgx.Tx) (err error) {
		if shopper, err = k.Engine.FindShopper(ctx, tx, store, query); err != nil {
			return err
		}
		if d.Events, err = k.events(ctx, tx, store, shopper); err != nil {
			return err
		}
		return d.readPerson(ctx, tx, store, shopper)
	}); err != nil {
		return Dossier{}, err
	}
	for _, id := range shopper.Carts {
		entry, err := k.cartEntry(ctx, store, id)
		if err != nil {
			return Dossier{}, err
		}
		if !slices.Contains(shopper.Orders, entry.Order) { // another customer's order can end a cart
			entry.Order = ""
		}
		d.Carts = append(d.Carts, entry)
	}
	orders, err := k.Engine.Orders(ctx, store, shopper.Orders)
	if err != nil {
		return Dossier{}, err
	}
	d.Orders = sliceutil.Map(orders, orderEntry)
	if d.WhatsAppIDs, err = k.Engine.RecipientIDs(ctx, store, shopper.People...); err != nil {
		return Dossier{}, err
	}
	return d, k.addLedger(ctx, store, &d, shopper)
}

func (k Keeper) events(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper workflow.Shopper) ([]EventEntry, error) {
	names, err := k.Engine.EventNames(ctx, tx, store, shopper)
	if err != nil {
		return nil, err
	}
	events, err := k.Inbox.Mentioning(ctx, tx, store, names)
	return sliceutil.Map(events, func(event inbox.Stored) EventEntry {
		if event.Shared {
			event.Body = nil
		}
		return EventEntry{Kind: event.Kind, ReceivedAt: event.ReceivedAt.UTC(), Body: string(event.Body)}
	}), err
}

// readPerson reads the small records that are kept under the shopper's identifiers.
func (d *Dossier) readPerson(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper workflow.Shopper) error {
	var (
		reads     pgx.Batch
		customers []*CustomerEntry
	)
	people := sliceutil.Strings(shopper.People)
	under := func(columns, table string) string {
		return `SELECT DISTINCT * FROM (` + db.ForEach("$2", `SELECT `+columns+` FROM `+table+` WHERE store_id = $1 AND identifier = wanted`) + `) t ORDER BY 1`
	}
	db.Queue(&reads, &d.Draws, pgx.RowToStructByPos[DrawEntry], under("assigned_at, arm", "arms"), store, people)
	db.Queue(&reads, &d.Answers, pgx.RowToStructByPos[AnswerEntry], under("cart_id, posted_at", "opt_ins"), store, people)
	db.Queue(&reads, &d.SpamReports, pgx.RowTo[time.Time], under("at", "complaints"), store, people)
	db.Queue(&reads, &customers, pgx.RowToAddrOfStructByPos[CustomerEntry], `
		SELECT $3::text, coalesce((SELECT language FROM details WHERE store_id = $1 AND kind = 'customer' AND id = $3), ''),
			true IN (`+under("muted", "customers")+`)
		WHERE $3 <> ''`, store, people, shopper.Customer)
	reads.Queue(`SET LOCAL enable_bitmapscan = on`) // the index of people can be read in no other way
	db.Queue(&reads, &d.Deliveries, pgx.RowToStructByPos[DeliveryEntry],
		`SELECT id::text, type, created_at FROM webhook_deliveries WHERE store_id = $1 AND people && $2 ORDER BY 3`, store, people)
	err := tx.SendBatch(ctx, &reads).Close()
	if len(customers) > 0 {
		d.Customer = customers[0]
	}
	return err
}

// addLedger adds the shopper's consents. It also spells their addresses out, which
// carts keep only as hashes, from wherever the dossier shows one.
func (k Keeper) addLedger(ctx context.Context, store shop.StoreID, d *Dossier, shopper workflow.Shopper) error {
	records, err := k.Consents.RecordsOf(ctx, store, slices.Concat(shopper.People, shopper.Shared))
	if err != nil {
		return err
	}
	spelled := []shop.Address{d.Address}
	d.Consents, d.Addresses, d.Shared = []ConsentEntry{}, []shop.Address{}, []shop.Address{}
	for _, r := range records {
		address := shop.Address(r.Address)
		if spelled = append(spelled, address); slices.Contains(shopper.People, address.Identifier(k.Hasher, store)) {
			d.Consents = append(d.Consents, ConsentEntry{
				Address: address, At: r.At, Channel: r.Channel, Status: r.Status, Source: r.Source, Evidence: r.Evidence,
				Imported: r.Imported, RecordedAt: r.RecordedAt,
			})
		}
	}
	for _, event := range d.Events {
		found, _ := shop.AddressesIn(event.Body) // a text with too many gives none
		spelled = append(spelled, found...)
	}
	slices.Sort(spelled)
	for _, address := range slices.Compact(spelled) {
		if id := address.Identifier(k.Hasher, store); slices.Contains(shopper.People, id) {
			d.Addresses = append(d.Addresses, address)
		} else if slices.Contains(shopper.Shared, id) {
			d.Shared = append(d.Shared, address)
		}
	}
	return nil
}

func (k Keeper) cartEntry(ctx context.Context, store shop.StoreID, id shop.CartID) (CartEntry, error) {
	record, err := k.CartViews.Record(ctx, store, id)
	if err != nil {
		return CartEntry{}, err
	}
	contents, err := k.CartViews.Contents(ctx, store, record)
	if err != nil {
		return CartEntry{}, err
	}
	replies, err := k.Replies.To(ctx, store, id)
	if err != nil {
		return CartEntry{}, err
	}
	clicks, err := message.Clicks(ctx, k.Pool, store, id)
	if err != nil {
		return CartEntry{}, err
	}
	snapshots := sliceutil.Map(record.Reads, func(r cartview.Read) json.RawMessage { return r.Snapshot })
	notes := sliceutil.Map(record.Changes, func(c cartview.Change) string { return c.Note })
	attempts := slices.Sorted(maps.Keys(contents))
	entry := CartEntry{
		ID: id, State: record.State, HeardAt: record.HeardAt, Order: record.Order,
		Snapshots: slices.DeleteFunc(snapshots, func(s json.RawMessage) bool { return len(s) == 0 }),
		History:   sliceutil.Map(record.Changes, historyEntry),
		Attempts:  sliceutil.Map(record.Messages, attemptEntry),
		Messages:  sliceutil.Map(attempts, func(attempt int) message.Shown { return message.Show(contents[attempt], true) }),
		Clicks:    sliceutil.Map(clicks, func(c message.Click) time.Time { return c.At }),
		Replies:   sliceutil.Map(replies, func(r conversation.Reply) string { return r.Text }),
		Notes:     slices.Compact(slices.DeleteFunc(notes, func(note string) bool { return note == "" })),
	}
	var reads pgx.Batch
	db.Queue(&reads, &entry.Coupons, pgx.RowTo[string], `SELECT code FROM coupons WHERE store_id = $1 AND cart_id = $2`, store, id)
	db.Queue(&reads, &entry.Activity, pgx.RowTo[time.Time], `
		SELECT at FROM past_activity WHERE store_id = $1 AND cart_id = $2
		UNION SELECT $3::timestamptz WHERE $3 IS NOT NULL ORDER BY 1`, store, id, db.Time(record.LastActivity))
	err = k.Pool.SendBatch(ctx, &reads).Close()
	return entry, err
}

// historyEntry leaves the planner's facts out, since they name the carts and orders of whoever shares an address.
func historyEntry(c cartview.Change) HistoryEntry {
	return HistoryEntry{At: c.At, Attempt: c.Attempt, To: c.To, Reason: c.Reason}
}

func attemptEntry(m *outbox.Message) AttemptEntry {
	return AttemptEntry{Attempt: m.Attempt, Step: m.Step, Channel: m.Channel, Status: m.Status}
}

func orderEntry(o shop.Order) OrderEntry {
	return OrderEntry{
		ID: o.ID, Number: o.Number, PlacedAt: o.PlacedAt, Status: o.Status, Total: o.Total, Discount: o.Discount,
		PaymentMethod: o.PaymentMethod, CouponCodes: o.CouponCodes,
	}
}
