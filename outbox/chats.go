package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// ChatMessage is free text that a merchant sends in answer to a shopper. It belongs to no step, so of its Plan only the
// cart, the channel and the attempt are set, and the attempt is merely its id.
type ChatMessage struct {
	Message
	Deadline time.Time // its author is no longer waiting for it, so it must not be sent
	Pricing  providers.Pricing

	sealed []byte
}

// ApplyNotice is [Message.ApplyNotice], and also keeps the pricing from whichever receipt has it.
func (m *ChatMessage) ApplyNotice(notice Notice, now time.Time) {
	m.Message.ApplyNotice(notice, now)
	m.Pricing = cmp.Or(notice.Pricing, m.Pricing)
}

// Chats is the queue of chat messages.
type Chats struct{ outbox *Outbox }

// Chats returns the outbox's queue of chat messages.
func (o *Outbox) Chats() Chats { return Chats{o} }

// Queues is [Outbox.Queues] for chat messages.
func (c Chats) Queues(gate Gate) []queue.Queue {
	return dispatcher{Outbox: c.outbox, table: chatTable, gate: gate}.queues()
}

// Subjects is [Outbox.Subjects] for chat messages.
func (Chats) Subjects(ctx context.Context, tx pgx.Tx, store shop.StoreID, notices []Notice) ([]Subject, error) {
	return chatTable.subjects(ctx, tx, store, notices)
}

// Add queues a message that is due at once, and returns its attempt.
func (c Chats) Add(
	ctx context.Context, tx pgx.Tx, lane Lane, cart shop.CartID, content providers.Message, deadline time.Time,
) (int, error) {
	plain, err := json.Marshal(content)
	if err != nil {
		return 0, err
	}
	return db.One(ctx, tx, pgx.RowTo[int], `
		INSERT INTO chat_outbox (store_id, channel, cart_id, status, sealed_content, segments, created_at, due_at, deadline)
		VALUES ($1, $2, $3, 'pending', $4, $5, $6, $6, $7) RETURNING attempt`,
		lane.Store, lane.Channel, cart, c.outbox.config.Sealer.Seal(lane.Store, plain), db.Int(content.Segments), c.outbox.config.Now(), deadline)
}

const selectChatsSQL = `
	SELECT cart_id, attempt, channel, status, reason, hinted, tries, delays, coalesce(claim, 0), coalesce(account_id, 0),
		coalesce(reference, ''), coalesce(provider_id, ''), coalesce(pricing_type, ''), coalesce(pricing_category, ''), sealed_content,
		created_at, due_at, deadline, permitted_at, answered_at, delivered_at, read_at
	FROM chat_outbox WHERE store_id = $1 AND `

func scanChat(row pgx.CollectableRow) (*ChatMessage, error) {
	m := &ChatMessage{Message: Message{OwnsStep: true}} // no other message can take its place
	return m, row.Scan(&m.Cart, &m.Attempt, &m.Channel, &m.Status, &m.Reason, &m.lookupWanted, &m.tries, &m.delays, &m.claimToken, &m.Account,
		&m.Reference, &m.ProviderID, &m.Pricing.Type, &m.Pricing.Category, &m.sealed,
		db.ScanTime(&m.CreatedAt), db.ScanTime(&m.DueAt), db.ScanTime(&m.Deadline),
		db.ScanTime(&m.PermittedAt), db.ScanTime(&m.AnsweredAt), db.ScanTime(&m.DeliveredAt), db.ScanTime(&m.ReadAt))
}

// List returns the messages about a cart, oldest first.
func (Chats) List(ctx context.Context, q db.Querier, store shop.StoreID, cart shop.CartID) ([]*ChatMessage, error) {
	return db.Collect(ctx, q, scanChat, selectChatsSQL+`cart_id = $2 ORDER BY attempt`, store, cart)
}

// Pending returns a lane's messages that have yet to pass the gate.
func (Chats) Pending(ctx context.Context, q db.Querier, lane Lane) ([]*ChatMessage, error) {
	return db.Collect(ctx, q, scanChat, selectChatsSQL+`channel = $2 AND status = 'pending'`, lane.Store, lane.Channel)
}

// IsNext reports whether every earlier message about the same cart has been dealt with.
func (Chats) IsNext(ctx context.Context, q db.Querier, store shop.StoreID, m *ChatMessage) (bool, error) {
	return db.One(ctx, q, pgx.RowTo[bool], `
		SELECT NOT EXISTS (SELECT FROM chat_outbox WHERE store_id = $1 AND cart_id = $2 AND attempt < $3 AND status IN ('pending', 'sending'))`,
		store, m.Cart, m.Attempt)
}

// Lock locks and returns a message, or shop.ErrNotFound if it has been erased.
func (Chats) Lock(ctx context.Context, tx pgx.Tx, store shop.StoreID, ref shop.MessageRef) (*ChatMessage, error) {
	return db.One(ctx, tx, scanChat, selectChatsSQL+`cart_id = $2 AND attempt = $3 FOR UPDATE`, store, ref.Cart, ref.Attempt)
}

// Begin marks a claimed message as Sending, and returns its content under the new reference.
func (c Chats) Begin(m *ChatMessage, claim Claim, now time.Time) (providers.Message, error) {
	content, err := c.outbox.openContent(claim.Store, m.sealed)
	if err != nil {
		return content, err
	}
	m.Begin(claim, now)
	return m.Attach(content), nil
}

// Record is [Outbox.Record] for a chat message. A reminder may wait days for its account to be mended or for a limit to
// lift. A chat message fails instead, so that its author learns of it.
func (c Chats) Record(m *ChatMessage, answer Answer, now time.Time) {
	wasSending := m.Status == Sending
	c.outbox.Record(&m.Message, answer, now)
	if wasSending && m.Status == Pending && (answer.Result.BlamesAccount() || !m.DueAt.Before(m.Deadline)) {
		m.fail(answer.Result, now)
	}
}

// Postpone gives up the claim on a message whose provider was not called. It is due again at the next poll.
func (c Chats) Postpone(m *ChatMessage, reason string, now time.Time) {
	c.outbox.Postpone(&m.Message, reason, c.outbox.config.Poll, now)
}

// Save writes a locked message. If it has just begun sending, its lease starts again.
func (c Chats) Save(ctx context.Context, tx pgx.Tx, store shop.StoreID, m *ChatMessage) error {
	var sealed []byte
	if m.content != nil {
		plain, err := json.Marshal(m.content)
		if err != nil {
			return err
		}
		sealed = c.outbox.config.Sealer.Seal(store, plain)
	}
	_, err := tx.Exec(ctx, `
		UPDATE chat_outbox SET status = @status, reason = @reason, hinted = @hinted, tries = @tries, delays = @delays, claim = @claim,
			account_id = @account, reference = @reference, provider_id = @provider_id, sealed_content = coalesce(@sealed, sealed_content),
			pricing_type = @pricing_type, pricing_category = @pricing_category,
			due_at = @due, permitted_at = @permitted, answered_at = @answered, delivered_at = @delivered, read_at = @read,
			lease_until = CASE
				WHEN @sealed::bytea IS NOT NULL THEN clock_timestamp() + @lease::interval
				WHEN @claim::bigint IS NOT NULL THEN lease_until
			END
		WHERE store_id = @store AND cart_id = @cart AND attempt = @attempt`, pgx.NamedArgs{
		"store": store, "cart": m.Cart, "attempt": m.Attempt, "lease": c.outbox.config.Lease,
		"status": m.Status, "reason": m.Reason, "hinted": m.lookupWanted, "tries": m.tries, "delays": m.delays, "claim": db.Int(m.claimToken),
		"account": db.Int(m.Account), "reference": db.Text(m.Reference), "provider_id": db.Text(m.ProviderID), "sealed": sealed,
		"pricing_type": db.Text(m.Pricing.Type), "pricing_category": db.Text(m.Pricing.Category),
		"due": db.Time(m.DueAt), "permitted": db.Time(m.PermittedAt), "answered": db.Time(m.AnsweredAt),
		"delivered": db.Time(m.DeliveredAt), "read": db.Time(m.ReadAt),
	})
	if err != nil {
		return fmt.Errorf("save a chat message: %w", err)
	}
	return nil
}
