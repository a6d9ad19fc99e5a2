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
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Export gathers all that Erase would delete.
func (s Service) Export(ctx context.Context, store shop.StoreID, request Request) (d Dossier, err error) {
	err = s.LongWork.Run(ctx, store, longwork.Read, func(pool *pgxpool.Pool) (err error) {
		d, err = s.export(ctx, pool, store, request)
		return err
	})
	return d, err
}

func (s Service) export(ctx context.Context, pool *pgxpool.Pool, store shop.StoreID, request Request) (Dossier, error) {
	address, query, err := s.prepare(ctx, pool, store, request)
	if err != nil {
		return Dossier{}, err
	}
	var shopper workflow.Shopper
	d := Dossier{Address: address, Carts: []CartEntry{}}
	if err := db.Tx(ctx, pool, func(tx pgx.Tx) (err error) {
		if shopper, err = s.Engine.FindShopper(ctx, tx, store, query); err != nil {
			return err
		}
		if d.Events, err = s.events(ctx, tx, store, shopper); err != nil {
			return err
		}
		return d.readPerson(ctx, tx, store, shopper)
	}); err != nil {
		return Dossier{}, err
	}
	for _, id := range shopper.Carts {
		entry, err := s.cartEntry(ctx, store, id)
		if err != nil {
			return Dossier{}, err
		}
		if !slices.Contains(shopper.Orders, entry.Order) { // another customer's order can end a cart
			entry.Order = ""
		}
		if order := id.Order(); order != "" {
			entry.ID = shop.CartID(order)
			d.Unpaid = append(d.Unpaid, entry)
		} else {
			d.Carts = append(d.Carts, entry)
		}
	}
	orders, err := s.Engine.Orders(ctx, store, shopper.Orders)
	if err != nil {
		return Dossier{}, err
	}
	d.Orders = sliceutil.Map(orders, orderEntry)
	if d.WhatsAppIDs, err = s.Engine.RecipientIDs(ctx, store, shopper.People...); err != nil {
		return Dossier{}, err
	}
	return d, s.addConsents(ctx, store, &d, shopper)
}

func (s Service) events(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper workflow.Shopper) ([]EventEntry, error) {
	names, err := s.Engine.EventNames(ctx, tx, store, shopper)
	if err != nil {
		return nil, err
	}
	events, err := s.Inbox.Mentioning(ctx, tx, store, names)
	return sliceutil.Map(events, func(event inbox.StoredEvent) EventEntry {
		if event.Shared {
			event.Body = nil
		}
		return EventEntry{Kind: event.Kind, ReceivedAt: event.ReceivedAt.UTC(), Body: string(event.Body)}
	}), err
}

// readPerson reads the small records that are kept under the shopper's identifiers.
func (d *Dossier) readPerson(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper workflow.Shopper) (err error) {
	if d.Draws, err = workflow.Draws(ctx, tx, store, shopper.People); err != nil {
		return err
	}
	if d.Answers, err = optin.Export(ctx, tx, store, shopper.People); err != nil {
		return err
	}
	if d.SpamReports, err = consent.Complaints(ctx, tx, store, shopper.People); err != nil {
		return err
	}
	if d.Audited, err = access.Export(ctx, tx, store, shopper.Carts, shopper.People); err != nil {
		return err
	}
	if d.Deliveries, err = outgoing.Export(ctx, tx, store, shopper.People); err != nil || shopper.Customer == "" {
		return err
	}
	known, err := catalog.Export(ctx, tx, store, shopper.Customer)
	if err != nil {
		return err
	}
	d.Customer = &CustomerEntry{ID: shopper.Customer, Language: known.Language, Groups: known.Groups}
	d.Customer.Muted, err = workflow.AnyMuted(ctx, tx, store, shopper.People)
	return err
}

// addConsents adds the shopper's consents and addresses to the dossier. Carts keep addresses
// only as hashes, so it takes each address's text from a consent or an event that shows it.
func (s Service) addConsents(ctx context.Context, store shop.StoreID, d *Dossier, shopper workflow.Shopper) error {
	records, err := s.Consents.RecordsOf(ctx, store, slices.Concat(shopper.People, shopper.Shared))
	if err != nil {
		return err
	}
	spelled := []shop.Address{d.Address}
	d.Consents, d.Addresses, d.Shared = []ConsentEntry{}, []shop.Address{}, []shop.Address{}
	for _, r := range records {
		address := shop.Address(r.Address)
		if spelled = append(spelled, address); slices.Contains(shopper.People, address.Identifier(s.Hasher, store)) {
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
	for _, address := range sliceutil.SortedSet(spelled) {
		if id := address.Identifier(s.Hasher, store); slices.Contains(shopper.People, id) {
			d.Addresses = append(d.Addresses, address)
		} else if slices.Contains(shopper.Shared, id) {
			d.Shared = append(d.Shared, address)
		}
	}
	return nil
}

func (s Service) cartEntry(ctx context.Context, store shop.StoreID, id shop.CartID) (CartEntry, error) {
	record, err := s.CartViews.Record(ctx, store, id)
	if err != nil {
		return CartEntry{}, err
	}
	contents, err := s.CartViews.Contents(ctx, store, record)
	if err != nil {
		return CartEntry{}, err
	}
	said, err := s.Conversations.Export(ctx, store, id)
	if err != nil {
		return CartEntry{}, err
	}
	clicks, err := links.Clicks(ctx, s.Pool, store, id)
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
		Clicks:    sliceutil.Map(clicks, func(c links.Click) time.Time { return c.At }),
		Replies:   []string{}, Conversation: said,
		Notes: slices.Compact(slices.DeleteFunc(notes, func(note string) bool { return note == "" })),
	}
	for _, e := range said {
		if e.From == conversation.Shopper && e.Text != "" {
			entry.Replies = append(entry.Replies, e.Text)
		}
	}
	if entry.Coupons, err = s.Engine.CouponCodes(ctx, store, id); err != nil {
		return CartEntry{}, err
	}
	entry.Activity, err = s.Engine.Activity(ctx, store, id)
	return entry, err
}

// historyEntry leaves the planner's facts out, since they name the
// carts and orders of anyone who shares an address with the shopper.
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
