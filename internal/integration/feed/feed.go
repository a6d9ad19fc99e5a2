// Package feed reads a store's events off the logs that are written with each change.
package feed

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Feed reads events.
type Feed struct {
	Hasher shop.Hasher
	Sealer shop.Sealer
}

// Query selects the events that follow a cursor.
type Query struct {
	Cursor    Cursor
	Types     []Type
	Addresses bool
	Limit     int
}

// Page is a part of the feed.
type Page struct {
	Events []Event
	Next   Cursor
	More   bool // the next page may have events already
}

// A message that keeps its status and only changes its reason makes no event.
const readSQL = `
	WITH page AS (
		SELECT found.* FROM unseen($2::text::pg_snapshot), CAST($3::text AS pg_snapshot) until, CAST($4::text AS xid8) after, LATERAL (
			(SELECT tx, cart_id, sequence::bigint AS number, type, at, attempt, from_state, reason, policy_version, read,
				NULL AS subject, NULL AS channel
			FROM cart_log, concat(
				CASE WHEN attempt IS NULL THEN kind(cart_id) WHEN kind(cart_id) = 'cart' THEN 'message' ELSE 'payment_message' END, '.', to_state) type
			WHERE store_id = $1 AND tx BETWEEN greatest(first, after) AND last AND pg_visible_in_snapshot(tx, until)
				AND (tx > after OR (cart_id, sequence) > ($5, $6::bigint))
				AND type = ANY($7) AND at >= $8 AND (attempt IS NULL OR from_state <> to_state)
			ORDER BY tx, cart_id, sequence LIMIT $9)
			UNION ALL
			(SELECT tx, '', id, type, coalesce(dated, at), NULL, '', '', 0, NULL, subject, channel
			FROM event_log
			WHERE store_id = $1 AND tx <= last AND pg_visible_in_snapshot(tx, until)
				AND (tx, id) > (greatest(first, after), CASE WHEN first > after THEN 0 WHEN $5 = '' THEN $6 ELSE 9223372036854775807 END)
				AND type = ANY($7) AND at >= $8
			ORDER BY tx, id LIMIT $9)
		) found
		ORDER BY tx, cart_id, number LIMIT $9
	)
	SELECT p.tx::text::numeric, p.cart_id, p.number, p.type, p.at, p.from_state, p.reason, p.policy_version,
		coalesce(p.attempt, 0), coalesce(m.step, 0), coalesce(m.refill, 0), coalesce(m.channel, p.channel COLLATE "C", ''),
		(SELECT snapshot FROM cart_reads WHERE store_id = $1 AND cart_id = p.cart_id AND number <= p.read AND snapshot IS NOT NULL
			ORDER BY number DESC LIMIT 1),
		coalesce((SELECT order_id FROM carts WHERE p.type = 'cart.converted' AND store_id = $1 AND id = p.cart_id), ''),
		coalesce(p.subject, ''), coalesce(a.kind, ''), coalesce(a.subject, ''), coalesce(a.detail, ''),
		coalesce(said.cart_id, ''), coalesce(said.side, ''), coalesce(said.kind, ''),
		(SELECT sealed_address FROM links WHERE $10 AND store_id = $1 AND cart_id = p.cart_id AND attempt = p.attempt LIMIT 1)
	FROM page p
	LEFT JOIN LATERAL (
		SELECT step, refill, channel FROM outbox WHERE store_id = $1 AND cart_id = p.cart_id AND attempt = p.attempt LIMIT 1) m ON true
	LEFT JOIN LATERAL (
		SELECT kind, subject, detail FROM alerts
		WHERE store_id = $1 AND id = CASE WHEN p.type LIKE 'alert.%' THEN p.subject::bigint END LIMIT 1) a ON true
	LEFT JOIN LATERAL (
		SELECT e.cart_id, side, kind FROM conversations c, conversation_entries e
		WHERE c.store_id = $1 AND c.id = CASE WHEN p.type LIKE 'conversation.%' THEN split_part(p.subject, '.', 1)::bigint END
			AND (e.store_id, e.cart_id, e.conversation_id) = ($1, c.cart_id, c.id)
			AND e.number = CASE WHEN p.type LIKE 'conversation.%' THEN split_part(p.subject, '.', 2)::int END LIMIT 1) said ON true
	ORDER BY p.tx, p.cart_id, p.number`

// entry is a row of either log, with what its event needs from other tables.
type entry struct {
	position
	Type             Type
	At               time.Time
	Previous, Reason string
	PolicyVersion    int
	Attempt          int
	Step, Refill     int
	Channel          shop.Channel
	Read             workflow.Snapshot
	Order            shop.OrderID

	Subject                   string
	AlertKind                 alert.Kind
	AlertSubject, AlertDetail string

	SaidAbout        shop.CartID
	SaidBy, SaidKind string

	SealedRecipient []byte
}

// Read returns the next page, or ErrBadCursor. The transaction must be one of db.Tx.
func (f Feed) Read(ctx context.Context, tx pgx.Tx, store shop.StoreID, query Query) (Page, error) {
	at, err := query.Cursor.window(ctx, tx)
	if err != nil {
		return Page{}, err
	}
	// If the table's statistics date from when the store was small, the planner would sort its whole log for each page.
	if _, err := tx.Exec(ctx, `SET LOCAL enable_sort = off`); err != nil {
		return Page{}, err
	}
	entries, err := db.Collect(ctx, tx, pgx.RowToStructByPos[entry], readSQL, store, at.Seen, at.Until,
		strconv.FormatUint(at.After.Tx, 10), at.After.Cart, at.After.Number,
		sliceutil.Strings(query.Types), at.Since, query.Limit, query.Addresses)
	if err != nil {
		return Page{}, fmt.Errorf("read the feed: %w", err)
	}
	page := Page{Events: make([]Event, len(entries)), Next: Cursor{Seen: at.Until, Since: at.Since}, More: query.Cursor.Until != ""}
	if len(entries) == query.Limit {
		at.After = entries[len(entries)-1].position
		page.Next, page.More = at, true
	}
	var ledger addressBook
	if query.Addresses {
		if ledger, err = loadAddresses(ctx, tx, store, entries); err != nil {
			return Page{}, fmt.Errorf("find the feed's addresses: %w", err)
		}
	}
	for i, e := range entries {
		if page.Events[i], err = f.event(store, e, ledger); err != nil {
			return Page{}, err
		}
	}
	return page, nil
}

// addressBook holds sealed addresses. Carts keep only identifiers, so these come from the consent ledger.
type addressBook map[shop.Identifier][]byte

func loadAddresses(ctx context.Context, tx pgx.Tx, store shop.StoreID, entries []entry) (addressBook, error) {
	var wanted []shop.Identifier
	for _, e := range entries {
		wanted = append(wanted, e.Read.Phone, e.Read.Email, shop.Identifier(e.Subject))
	}
	slices.Sort(wanted)
	type row struct {
		Identifier shop.Identifier
		Sealed     []byte
	}
	// The opt-out that an erasure leaves has an empty address.
	rows, err := db.Collect(ctx, tx, pgx.RowToStructByPos[row], db.ForEach("$2", `
		SELECT identifier, sealed_address FROM consents WHERE store_id = $1 AND identifier = wanted
		ORDER BY length(sealed_address) DESC LIMIT 1`),
		store, sliceutil.Strings(slices.Compact(wanted)))
	book := make(addressBook, len(rows))
	for _, r := range rows {
		book[r.Identifier] = r.Sealed
	}
	return book, err
}

func (f Feed) event(store shop.StoreID, e entry, ledger addressBook) (event Event, err error) {
	open := func(sealed []byte) (address shop.Address) {
		if sealed == nil || err != nil {
			return ""
		}
		sealed, err = f.Sealer.Open(store, sealed)
		return shop.Address(sealed)
	}
	// The id includes the transaction, because a cart that is deleted and then heard of again numbers its changes from 1
	// again.
	id := f.Hasher.Hash(store, fmt.Sprintf("event:%d:%s:%d", e.Tx, e.Cart, e.Number))
	event = Event{ID: "evt_" + string(id), Type: e.Type, Timestamp: e.At.UTC(), Store: store}
	cart, change := shop.CartID(e.Cart), e.Type.Change()
	state := func() StateChange {
		return StateChange{
			Sequence: int(e.Number), State: workflow.State(change), Previous: workflow.State(e.Previous), Reason: e.Reason,
			PolicyVersion: e.PolicyVersion, Customer: e.Read.Cart.Person.Customer, Total: e.Read.Cart.Total,
			Phone: open(ledger[e.Read.Phone]), Email: open(ledger[e.Read.Email]),
		}
	}
	status := func() StatusChange {
		return StatusChange{
			Sequence: int(e.Number), Attempt: e.Attempt, Step: e.Step, Refill: e.Refill, Channel: e.Channel,
			Status: outbox.Status(change), Previous: outbox.Status(e.Previous), Reason: e.Reason, PolicyVersion: e.PolicyVersion,
			Customer: e.Read.Cart.Person.Customer, Address: open(e.SealedRecipient),
		}
	}
	switch e.Type.Family() {
	case Carts:
		event.Data = CartChange{Cart: cart, StateChange: state(), Order: e.Order}
	case Messages:
		event.Data = MessageChange{Cart: cart, StatusChange: status()}
	case UnpaidOrders:
		event.Data = UnpaidOrderChange{Order: cart.Order(), StateChange: state()}
	case PaymentMessages:
		event.Data = PaymentMessageChange{Order: cart.Order(), StatusChange: status()}
	case Consents:
		subject := shop.Identifier(e.Subject)
		event.Data = ConsentChange{Subject: subject, Channel: e.Channel, Status: consent.Status(change), Address: open(ledger[subject])}
	case Alerts:
		event.Data = AlertChange{Alert: e.Subject, Kind: e.AlertKind, Subject: e.AlertSubject, Detail: e.AlertDetail}
	case Conversations:
		id, number, _ := strings.Cut(e.Subject, ".")
		entry, _ := strconv.Atoi(number) // the query has read it as a number
		cart, order := e.SaidAbout.Split()
		event.Data = ConversationChange{
			Conversation: id, Entry: entry, Channel: e.Channel, Cart: cart, Order: order, From: e.SaidBy, Kind: e.SaidKind,
		}
	}
	return event, err
}
