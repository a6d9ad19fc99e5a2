package retention

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/internal/idempotency"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/workflow"
	"github.com/awda/awda/workflow/shop"
)

// Dossier is what a store keeps about the shopper who has an address.
type Dossier struct {
	Address  shop.Address   `json:"address"`
	Consents []ConsentEntry `json:"consents" doc:"Of this address. Ask for each of the shopper's others too."`
	Carts    []CartEntry    `json:"carts"`
	Orders   []OrderEntry   `json:"orders"`
}

// ConsentEntry is a record of the ledger.
type ConsentEntry struct {
	At       time.Time      `json:"at"`
	Channel  shop.Channel   `json:"channel"`
	Status   consent.Status `json:"status"`
	Source   string         `json:"source"`
	Evidence string         `json:"evidence"`
}

// CartEntry is one of the shopper's carts.
type CartEntry struct {
	ID        shop.CartID       `json:"id"`
	State     workflow.State    `json:"state"`
	HeardAt   time.Time         `json:"heard_at"`
	Order     shop.OrderID      `json:"order,omitempty"`
	Snapshots []json.RawMessage `json:"snapshots" doc:"What the store said of it."`
	Messages  []message.Shown   `json:"messages"`
	Clicks    []time.Time       `json:"clicks"`
	Replies   []string          `json:"replies"`
	Notes     []string          `json:"notes" doc:"Operators'."`
}

// OrderEntry is one of the shopper's orders, as last seen.
type OrderEntry struct {
	ID            shop.OrderID `json:"id"`
	Number        string       `json:"number,omitempty"`
	PlacedAt      time.Time    `json:"placed_at"`
	Status        string       `json:"status,omitempty"`
	Total         shop.Money   `json:"total,omitzero"`
	PaymentMethod string       `json:"payment_method,omitempty"`
	CouponCodes   []string     `json:"coupon_codes,omitempty"`
}

// Export gathers a shopper's data by a phone number or an email address, however it was typed.
func (k Keeper) Export(ctx context.Context, store shop.StoreID, typed string) (Dossier, error) {
	history, err := k.Consents.History(ctx, store, typed)
	if err != nil {
		return Dossier{}, err
	}
	dossier := Dossier{Address: history.Address, Carts: []CartEntry{}, Consents: db.Column(history.Records, func(r consent.Recorded) ConsentEntry {
		return ConsentEntry{At: r.At, Channel: r.Channel, Status: r.Status, Source: r.Source, Evidence: r.Evidence}
	})}
	records, orders, err := k.Engine.HoldingsOf(ctx, store, history.Address.Identifier(k.Hasher, store))
	dossier.Orders = db.Column(orders, func(o shop.Order) OrderEntry {
		return OrderEntry{
			ID: o.ID, Number: o.Number, PlacedAt: o.PlacedAt, Status: o.Status, Total: o.Total, PaymentMethod: o.PaymentMethod, CouponCodes: o.CouponCodes,
		}
	})
	for _, record := range records {
		entry, err := k.cartEntry(ctx, store, record)
		if err != nil {
			return Dossier{}, err
		}
		dossier.Carts = append(dossier.Carts, entry)
	}
	return dossier, err
}

func (k Keeper) cartEntry(ctx context.Context, store shop.StoreID, record workflow.Record) (CartEntry, error) {
	contents, err := k.Engine.Contents(ctx, store, record)
	if err != nil {
		return CartEntry{}, err
	}
	replies, err := k.Engine.Replies(ctx, store, record.ID)
	if err != nil {
		return CartEntry{}, err
	}
	clicks, err := message.Clicks(ctx, k.Pool, store, record.ID)
	snapshots := db.Column(record.Reads, func(r workflow.Read) json.RawMessage { return r.Snapshot })
	notes := db.Column(record.Changes, func(c workflow.Change) string { return c.Note })
	return CartEntry{
		ID: record.ID, State: record.State, HeardAt: record.HeardAt, Order: record.Order,
		Snapshots: slices.DeleteFunc(snapshots, func(s json.RawMessage) bool { return len(s) == 0 }),
		Messages:  db.Column(slices.Sorted(maps.Keys(contents)), func(attempt int) message.Shown { return message.Show(contents[attempt], true) }),
		Clicks:    db.Column(clicks, func(c message.Click) time.Time { return c.At }),
		Replies:   db.Column(replies, func(r workflow.Reply) string { return r.Text }),
		Notes:     slices.Compact(slices.DeleteFunc(notes, func(note string) bool { return note == "" })),
	}, err
}

// Erase deletes all that is kept under an address and the shopper's other
// identifiers, and opts them out by hash, so that no sweep starts them again.
func (k Keeper) Erase(ctx context.Context, store shop.StoreID, typed, actor string) error {
	history, err := k.Consents.History(ctx, store, typed)
	if err != nil {
		return err
	}
	return k.Engine.Erase(ctx, store, history.Address.Identifier(k.Hasher, store), func(tx pgx.Tx, erased workflow.Erased) error {
		if err := k.keepOut(ctx, tx, store, erased, actor); err != nil {
			return err
		}
		if err := idempotency.Erase(ctx, tx, store); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `DELETE FROM details WHERE store_id = $1 AND kind = 'customer' AND id = ANY($2)`, store, db.Texts(erased.Customers))
		if err != nil {
			return err
		}
		return k.Inbox.Erase(ctx, tx, store, erased.People)
	})
}

// keepOut opts out a cart that had a reminder too: its shopper may consent again, or
// change their number. Such ids go in before the feed is cleared and the addresses
// after, since only an address's opt-out is an event.
func (k Keeper) keepOut(ctx context.Context, tx pgx.Tx, store shop.StoreID, erased workflow.Erased, actor string) error {
	ids := db.Column(erased.Reminded, shop.CartID.Identifier)
	for _, customer := range erased.Customers {
		ids = append(ids, customer.Identifier(k.Hasher, store))
	}
	if err := k.Consents.KeepOut(ctx, tx, store, ids, actor); err != nil {
		return err
	}
	if err := k.Hooks.Erase(ctx, tx, store, slices.Concat(erased.People, ids)); err != nil {
		return err
	}
	return k.Consents.KeepOut(ctx, tx, store, erased.People, actor)
}
