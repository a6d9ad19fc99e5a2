package conversation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/eventlog"
	"github.com/awda/awda/shop"
)

// writingFor is how long someone counts as writing after they last said so.
const writingFor = 20 * time.Second

// The types of the events that the feed gives out.
const (
	openedEvent  = "conversation.opened"
	messageEvent = "conversation.message"
)

// row is a conversation as it is stored. The migration that made the table explains its columns.
type row struct {
	store         shop.StoreID
	id            ID
	cart          shop.CartID
	channel       shop.Channel
	identifier    shop.Identifier
	sealedAddress []byte

	activeAt, openedAt, openUntil, waitingSince, writtenAt, heardAt time.Time

	closedBy string
	mailed   bool
	writers  map[string]time.Time

	lastEntry, openingEntry, handledEntry int

	writes pgx.Batch // its new entries and their events, until save
}

const rowColumns = `
	store_id, id, cart_id, channel, identifier, sealed_address, active_at, opened_at, open_until, waiting_since, written_at, heard_at,
	closed_by, mailed, writers, last_entry, opening_entry, handled_entry`

const selectRows = `SELECT ` + rowColumns + ` FROM conversations WHERE store_id = $1 AND `

func (c *row) targets() []any {
	return []any{
		&c.store, &c.id, &c.cart, &c.channel, &c.identifier, &c.sealedAddress, db.ScanTime(&c.activeAt), db.ScanTime(&c.openedAt),
		db.ScanTime(&c.openUntil), db.ScanTime(&c.waitingSince), db.ScanTime(&c.writtenAt), db.ScanTime(&c.heardAt),
		&c.closedBy, &c.mailed, &c.writers, &c.lastEntry, &c.openingEntry, &c.handledEntry,
	}
}

func scanRow(from pgx.CollectableRow) (*row, error) {
	c := new(row)
	return c, from.Scan(c.targets()...)
}

func load(ctx context.Context, q db.Querier, store shop.StoreID, id ID) (*row, error) {
	return db.One(ctx, q, scanRow, selectRows+`id = $2`, store, id)
}

func lock(ctx context.Context, tx pgx.Tx, store shop.StoreID, id ID) (*row, error) {
	return db.One(ctx, tx, scanRow, selectRows+`id = $2 FOR UPDATE`, store, id)
}

func (c *row) isOpen(now time.Time) bool { return c.openUntil.After(now) }

func (c *row) windowEnd() time.Time {
	if c.writtenAt.IsZero() {
		return time.Time{}
	}
	return c.writtenAt.Add(window(c.channel))
}

// open opens the conversation for the question that is about to become its next entry.
func (c *row) open(asked, now time.Time) {
	if c.openedAt.IsZero() {
		c.openedAt = asked
	}
	c.openUntil, c.closedBy, c.mailed, c.openingEntry = asked.Add(maxSilence), "", false, c.lastEntry+1
	c.logEvent(openedEvent, c.openingEntry, now)
}

// prolong starts an open conversation's silence again.
func (c *row) prolong(from, now time.Time) {
	if c.isOpen(now) {
		c.openUntil = later(c.openUntil, from.Add(maxSilence))
	}
}

func (c *row) close(actor string, now time.Time) {
	if c.isOpen(now) {
		c.openUntil, c.closedBy = now, actor
	}
}

// newEntry is an entry that is about to be stored.
type newEntry struct {
	at         time.Time
	side       Side
	kind       Kind
	sealedText []byte

	attempt     int // zero for the cart's latest reminder
	asks        bool
	message     shop.Identifier
	account     shop.AccountID
	sealedMedia []byte

	actor       string
	chatMessage int
	offers      bool
	request     shop.Identifier
}

const addEntrySQL = `
	INSERT INTO conversation_entries (store_id, cart_id, conversation_id, number, at, heard_at, side, kind, sealed_text,
		asks, message, account_id, sealed_media, actor, chat_message, offers, request, attempt)
	VALUES (@store, @cart, @id, @number, @at, @now, @side, @kind, @text,
		@asks, @message, @account, @media, @actor, @chat_message, @offers, @request,
		coalesce(@attempt::bigint, (
			SELECT max(attempt) FROM outbox WHERE store_id = @store AND cart_id = @cart AND channel = @channel AND reference IS NOT NULL)))`

func (c *row) add(e newEntry, now time.Time) {
	c.lastEntry, c.activeAt = c.lastEntry+1, now
	c.writes.Queue(addEntrySQL, pgx.NamedArgs{
		"store": c.store, "cart": c.cart, "id": c.id, "channel": c.channel, "number": c.lastEntry, "now": now,
		"at": e.at, "side": e.side, "kind": e.kind, "text": e.sealedText,
		"attempt": db.Int(e.attempt), "asks": e.asks, "message": db.Text(e.message), "account": db.Int(e.account), "media": e.sealedMedia,
		"actor": db.Text(e.actor), "chat_message": db.Int(e.chatMessage), "offers": e.offers, "request": db.Text(e.request),
	})
	c.logEvent(messageEvent, c.lastEntry, now)
}

func (c *row) logEvent(kind string, entry int, now time.Time) {
	c.writes.Queue(eventlog.AppendSQL+`SELECT $1, $2, $3, $4, $5, NULL`, c.store, kind, now, fmt.Sprintf("%d.%d", c.id, entry), c.channel)
}

// waitingSinceSQL finds the oldest question that has had no answer since the conversation was opened. An answer that was
// cancelled or has failed is none. Callbacks may come out of order, so it goes by the messages' own times too.
const waitingSinceSQL = `
	WITH entries AS (SELECT * FROM conversation_entries WHERE store_id = @store AND cart_id = @cart AND conversation_id = @id),
	answers AS (
		SELECT max(number) AS number, max(at) AS at, max(at) FILTER (WHERE side = 'phone') AS phone_at FROM entries e
		WHERE side <> 'shopper' AND NOT EXISTS (
			SELECT FROM chat_outbox WHERE store_id = @store AND cart_id = @cart AND attempt = e.chat_message AND status IN ('cancelled', 'failed')))
	SELECT min(q.at) FROM entries q, answers a
	WHERE q.asks AND q.number >= @opening_entry AND (q.number < a.number AND q.at <= a.at OR q.at < a.phone_at) IS NOT TRUE`

// save writes the conversation and its new entries, and works out afresh whether it waits for an answer.
func (c *row) save(ctx context.Context, tx pgx.Tx) error {
	c.writes.Queue(`
		UPDATE conversations SET identifier = @identifier, sealed_address = @address, active_at = @active, opened_at = @opened,
			open_until = @until, written_at = @written, heard_at = @heard, closed_by = @closed_by, mailed = @mailed, writers = @writers,
			last_entry = @last_entry, opening_entry = @opening_entry, handled_entry = @handled_entry,
			waiting_since = CASE WHEN @closed_by = '' THEN (`+waitingSinceSQL+`) END
		WHERE store_id = @store AND id = @id`, pgx.NamedArgs{
		"store": c.store, "id": c.id, "cart": c.cart, "identifier": c.identifier, "address": c.sealedAddress, "active": c.activeAt,
		"opened": db.Time(c.openedAt), "until": db.Time(c.openUntil), "written": db.Time(c.writtenAt), "heard": db.Time(c.heardAt),
		"closed_by": c.closedBy, "mailed": c.mailed, "writers": c.writers,
		"last_entry": c.lastEntry, "opening_entry": c.openingEntry, "handled_entry": c.handledEntry,
	})
	if err := tx.SendBatch(ctx, &c.writes).Close(); err != nil {
		return fmt.Errorf("save a conversation: %w", err)
	}
	return nil
}

// show returns where the conversation stands at a time.
func (c *row) show(sealer shop.Sealer, now time.Time) (Conversation, error) {
	address, err := unseal(sealer, c.store, c.sealedAddress)
	shown := Conversation{
		ID: c.id, Cart: c.cart, Channel: c.channel, Address: shop.Address(address), Open: c.isOpen(now), OpenedAt: c.openedAt,
		OpenUntil: c.openUntil, ClosedBy: c.closedBy, WindowEndsAt: c.windowEnd(), ActiveAt: c.activeAt, LastEntry: c.lastEntry,
		Writers: slices.DeleteFunc(slices.Sorted(maps.Keys(c.writers)), func(actor string) bool {
			return now.Sub(c.writers[actor]) >= writingFor
		}),
	}
	if shown.Open {
		shown.WaitingSince = c.waitingSince
	} else {
		shown.Unanswered = !c.waitingSince.IsZero()
	}
	return shown, err
}

// unseal opens a value, and returns "" for one that has been pruned.
func unseal(sealer shop.Sealer, store shop.StoreID, sealed []byte) (string, error) {
	if sealed == nil {
		return "", nil
	}
	plain, err := sealer.Open(store, sealed)
	return string(plain), err
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
