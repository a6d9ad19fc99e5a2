package workflow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// recipientTable links a provider's ids for people to the addresses that Awda wrote to. WhatsApp may name the sender
// of a stop only by such an id. Only the inbox changes these links, and it applies one batch of a store's events at a
// time, so a stop and the link that it needs cannot miss each other.
type recipientTable struct {
	config    *Config
	store     shop.StoreID
	addresses map[shop.Identifier][]shop.Address // by id
	stops     map[shop.Identifier]earlyStop      // by id
}

// earlyStop is a stop that came under an id before that id was tied to an address.
type earlyStop struct {
	from     shop.Identifier // the number that it came from, if it showed one
	source   string
	evidence shop.Explanation
	at       time.Time
}

func (e *Engine) loadRecipients(ctx context.Context, tx pgx.Tx, store shop.StoreID, ids []shop.RecipientID) (*recipientTable, error) {
	b := &recipientTable{
		config: &e.config, store: store, addresses: map[shop.Identifier][]shop.Address{}, stops: map[shop.Identifier]earlyStop{},
	}
	if len(ids) == 0 {
		return b, nil
	}
	var (
		wanted = sliceutil.SortedSet(sliceutil.Map(ids, func(id shop.RecipientID) string { return string(id.Identifier) }))
		reads  pgx.Batch
		id     shop.Identifier
		sealed []byte
		stop   earlyStop
	)
	addresses := reads.Queue(db.ForEach("$2", `
		SELECT recipient_id, sealed_address FROM recipient_ids WHERE store_id = $1 AND recipient_id = wanted`),
		store, wanted)
	db.EachRow(addresses, []any{&id, &sealed}, func() error {
		address, err := e.config.Sealer.Open(store, sealed)
		b.addresses[id] = append(b.addresses[id], shop.Address(address))
		return err
	})
	stops := reads.Queue(db.ForEach("$2", `
		SELECT recipient_id, identifier, source, sealed_evidence, at FROM recipient_stops WHERE store_id = $1 AND recipient_id = wanted`),
		store, wanted)
	db.EachRow(stops, []any{&id, &stop.from, &stop.source, &sealed, &stop.at}, func() error {
		evidence, err := e.config.Sealer.Open(store, sealed)
		stop.evidence = shop.UnpackExplanation(string(evidence))
		b.stops[id] = stop
		return err
	})
	if err := tx.SendBatch(ctx, &reads).Close(); err != nil {
		return nil, fmt.Errorf("load recipients' ids: %w", err)
	}
	return b, nil
}

// addressesOf returns the addresses to which any of the ids is tied.
func (b *recipientTable) addressesOf(ids []shop.RecipientID) []shop.Address {
	return sliceutil.SortedSet(sliceutil.Map(ids, func(id shop.RecipientID) []shop.Address { return b.addresses[id.Identifier] })...)
}

// link notes that the ids are those of an address's owner. Its handler keeps the ties, and
// opts the address out if a stop has already come under one of the ids.
func (b *recipientTable) link(address shop.Address, ids []shop.RecipientID) (h eventHandler) {
	person := address.Identifier(b.config.Hasher, b.store)
	if ids = sliceutil.WithoutFunc(ids, func(id shop.RecipientID) bool { return id.Identifier == person }); len(ids) == 0 {
		return h
	}
	stops := map[shop.Identifier]earlyStop{}
	for _, id := range ids {
		b.addresses[id.Identifier] = append(b.addresses[id.Identifier], address)
		if stop, ok := b.stops[id.Identifier]; ok && stop.from != person {
			stops[id.Identifier] = stop
			delete(b.stops, id.Identifier)
		}
	}
	h.people = []shop.Identifier{person}
	h.apply = func(u *unit) {
		if u.hasMessageFor(person) { // nothing is kept of the store's other chats, or of someone just erased
			for _, id := range ids {
				u.recipients.Queue(keepRecipientIDSQL, b.store, person, id.Identifier, id.Kind, b.seal(string(address)), u.now)
			}
		}
		for id, stop := range stops {
			// The opt-out keeps its own time, so the ledger decides whether a consent since then overrules it.
			u.objections = append(u.objections, shop.Objection{
				Address: address, Channel: shop.WhatsApp, Source: stop.source, Evidence: stop.evidence, At: stop.at,
			})
			u.recipients.Queue(`DELETE FROM recipient_stops WHERE store_id = $1 AND recipient_id = $2`, b.store, id)
		}
	}
	return h
}

// Every receipt repeats its recipient's ids, so a row is rewritten at most once a day.
const keepRecipientIDSQL = `
	INSERT INTO recipient_ids AS r (store_id, identifier, recipient_id, kind, sealed_address, seen_at) VALUES ($1, $2, $3, $4, $5, $6)
	ON CONFLICT (store_id, identifier, recipient_id) DO UPDATE SET seen_at = excluded.seen_at
		WHERE r.seen_at < excluded.seen_at - interval '1 day'`

func (u *unit) hasMessageFor(person shop.Identifier) bool {
	return slices.ContainsFunc(u.cartsOf([]shop.Identifier{person}), func(c *cart) bool { return len(c.messages) > 0 })
}

// keepEarlyStop keeps a stop under ids that are tied to no address, until one of them is.
func (b *recipientTable) keepEarlyStop(ids []shop.RecipientID, objection shop.Objection) eventHandler {
	stop := earlyStop{
		from:   objection.Address.Identifier(b.config.Hasher, b.store),
		source: objection.Source, evidence: objection.Evidence, at: b.config.Now(),
	}
	for _, id := range ids {
		b.stops[id.Identifier] = stop
	}
	return eventHandler{apply: func(u *unit) {
		for _, id := range ids {
			u.recipients.Queue(`
				INSERT INTO recipient_stops (store_id, recipient_id, identifier, kind, source, sealed_evidence, at)
				VALUES ($1, $2, $3, $4, $5, $6, $7)
				ON CONFLICT (store_id, recipient_id) DO UPDATE SET `+db.Overwrite("identifier, source, sealed_evidence, at"),
				b.store, id.Identifier, stop.from, id.Kind, stop.source, b.seal(stop.evidence.Pack()), stop.at)
		}
	}}
}

func (b *recipientTable) seal(text string) []byte { return b.config.Sealer.Seal(b.store, []byte(text)) }

// announceRecipients hands the inbox the ids that providers gave in answer to sends.
func (e *Engine) announceRecipients(ctx context.Context, tx pgx.Tx, store shop.StoreID, answers []outbox.Answer) error {
	var events []shop.Event
	for _, answer := range answers {
		if ids := answer.Result.Recipient; ids != (shop.RecipientIDs{}) {
			person := answer.To.Identifier(e.config.Hasher, store)
			events = append(events, shop.RecipientNamed{Address: answer.To, Identifier: person, IDs: ids})
		}
	}
	if len(events) == 0 {
		return nil
	}
	return e.config.Inbox.Put(ctx, tx, store, events...)
}

// KeptRecipientID describes an id that WhatsApp gave for a shopper. The id itself is
// kept only as a keyed hash, and so cannot be shown.
type KeptRecipientID struct {
	Kind   shop.RecipientKind `json:"kind" doc:"number, user or parent_user."`
	SeenAt time.Time          `json:"seen_at"`
	Stop   bool               `json:"stop" doc:"It is kept because a request to stop came under it."`
}

// RecipientIDs lists what is kept of WhatsApp's ids under some addresses' identifiers, oldest first.
func (e *Engine) RecipientIDs(ctx context.Context, store shop.StoreID, addresses ...shop.Identifier) ([]KeptRecipientID, error) {
	return db.Collect(ctx, e.config.Pool, func(row pgx.CollectableRow) (id KeptRecipientID, err error) {
		err = row.Scan(&id.Kind, db.ScanTime(&id.SeenAt), &id.Stop)
		return id, err
	}, db.ForEach("$2", `
		SELECT kind, seen_at, false FROM recipient_ids WHERE store_id = $1 AND identifier = wanted
		UNION ALL
		SELECT kind, at, true FROM recipient_stops WHERE store_id = $1 AND identifier = wanted AND wanted <> ''`)+` ORDER BY 2, 1`,
		store, sliceutil.Strings(addresses))
}
