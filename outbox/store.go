package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const selectSQL = `
	SELECT cart_id, policy_version, step, attempt, step_after, final_step, channel, status, reason,
		holds_step, unreachable, waived, stale, hinted, tries, delays, coalesce(claim, 0),
		coalesce(account_id, 0), coalesce(reference, ''), coalesce(provider_id, ''),
		created_at, due_at, retry_at, permitted_at, answered_at, delivered_at, suspected_at, excused
	FROM outbox WHERE store_id = $1 AND cart_id = wanted ORDER BY attempt`

func scanMessage(row pgx.CollectableRow) (*Message, error) {
	m := new(Message)
	return m, row.Scan(&m.Cart, &m.PolicyVersion, &m.Step, &m.Attempt, (*int64)(&m.After), &m.FinalStep,
		&m.Channel, &m.Status, &m.Reason,
		&m.OwnsStep, &m.Unreachable, &m.Waived, &m.Stale, &m.lookupWanted, &m.tries, &m.delays, &m.claimToken,
		&m.Account, &m.Reference, &m.ProviderID,
		db.ScanTime(&m.CreatedAt), db.ScanTime(&m.DueAt), db.ScanTime(&m.retryAt),
		db.ScanTime(&m.PermittedAt), db.ScanTime(&m.AnsweredAt), db.ScanTime(&m.DeliveredAt), db.ScanTime(&m.SuspectedAt), &m.Excused)
}

// List returns a cart's messages, oldest first.
func (*Outbox) List(ctx context.Context, tx pgx.Tx, store shop.StoreID, cart shop.CartID) ([]*Message, error) {
	return db.Collect(ctx, tx, scanMessage, db.ForEach("$2", selectSQL), store, []string{string(cart)})
}

// PermittedSince counts, up to a limit, the store's messages since a time that
// did or may have gone out.
func (*Outbox) PermittedSince(ctx context.Context, tx pgx.Tx, store shop.StoreID, since time.Time, limit int) (int, error) {
	return db.One(ctx, tx, pgx.RowTo[int], `
		SELECT count(*) FROM (
			SELECT FROM outbox WHERE store_id = $1 AND permitted_at >= $2 AND status NOT IN ('failed', 'withheld') LIMIT $3) counted`,
		store, since, limit)
}

// Content returns a message as it was rendered, or shop.ErrNotFound if it never was.
func (o *Outbox) Content(ctx context.Context, tx pgx.Tx, store shop.StoreID, cart shop.CartID, attempt int) (providers.Message, error) {
	sealed, err := db.One(ctx, tx, pgx.RowTo[[]byte],
		`SELECT sealed_content FROM outbox WHERE store_id = $1 AND cart_id = $2 AND attempt = $3 AND sealed_content IS NOT NULL`,
		store, cart, attempt)
	if err != nil {
		return providers.Message{}, err
	}
	return o.openContent(store, sealed)
}

func (o *Outbox) openContent(store shop.StoreID, sealed []byte) (content providers.Message, err error) {
	plain, err := o.config.Sealer.Open(store, sealed)
	if err != nil {
		return content, fmt.Errorf("open a message: %w", err)
	}
	err = json.Unmarshal(plain, &content)
	return content, err
}

// Lock locks and returns the messages of some carts, which the caller must have locked already. Each cart's messages
// come oldest first.
func (*Outbox) Lock(ctx context.Context, tx pgx.Tx, store shop.StoreID, carts []shop.CartID) ([]*Message, error) {
	messages, err := db.Collect(ctx, tx, scanMessage, db.ForEach("$2", selectSQL+` FOR UPDATE`), store, sliceutil.Strings(carts))
	if err != nil {
		return nil, fmt.Errorf("lock messages: %w", err)
	}
	return messages, nil
}

const saveSQL = `
	INSERT INTO outbox AS o (store_id, cart_id, policy_version, step, attempt, step_after, final_step, channel,
		status, reason, holds_step, unreachable, waived, stale, tries, delays, claim, account_id, reference,
		provider_id, sealed_content, created_at, due_at, retry_at, permitted_at, answered_at, delivered_at, hinted, segments,
		suspected_at, excused)
	SELECT $1, * FROM unnest($3::text[], $4::int[], $5::int[], $6::int[], $7::bigint[], $8::bool[], $9::text[],
		$10::text[], $11::text[], $12::bool[], $13::bool[], $14::bool[], $15::bool[], $16::int[], $17::int[],
		$18::bigint[], $19::bigint[], $20::text[], $21::text[], $22::bytea[], $23::timestamptz[],
		$24::timestamptz[], $25::timestamptz[], $26::timestamptz[], $27::timestamptz[], $28::timestamptz[], $29::bool[], $30::bigint[],
		$31::timestamptz[], $32::bool[])
	ON CONFLICT (store_id, cart_id, policy_version, step, attempt) DO UPDATE SET
		status = excluded.status, reason = excluded.reason, holds_step = excluded.holds_step,
		unreachable = excluded.unreachable, waived = excluded.waived, stale = excluded.stale, hinted = excluded.hinted,
		tries = excluded.tries, delays = excluded.delays, claim = excluded.claim,
		account_id = excluded.account_id, reference = excluded.reference, provider_id = excluded.provider_id,
		sealed_content = coalesce(excluded.sealed_content, o.sealed_content), segments = coalesce(excluded.segments, o.segments),
		due_at = excluded.due_at, retry_at = excluded.retry_at, permitted_at = excluded.permitted_at,
		answered_at = excluded.answered_at, delivered_at = excluded.delivered_at,
		suspected_at = excluded.suspected_at, excused = excluded.excused,
		lease_until = CASE
			WHEN excluded.sealed_content IS NOT NULL THEN clock_timestamp() + $2::interval
			WHEN excluded.claim IS NOT NULL THEN o.lease_until
		END
	WHERE o.created_at = excluded.created_at`

// Save writes the messages that are new or have changed since Lock. Each cart's messages must come oldest first, so
// that an old message frees its step before a new one takes it. Save refuses a new message that has the key of an older
// one.
func (o *Outbox) Save(ctx context.Context, tx pgx.Tx, store shop.StoreID, messages []*Message) error {
	rows := slices.DeleteFunc(slices.Clone(messages), func(m *Message) bool { return !m.changed })
	if len(rows) == 0 {
		return nil
	}
	contents, segments := make([][]byte, len(rows)), make([]pgtype.Int8, len(rows))
	for i, m := range rows {
		if m.content == nil {
			continue
		}
		plain, err := json.Marshal(m.content)
		if err != nil {
			return fmt.Errorf("save messages: %w", err)
		}
		contents[i], segments[i] = o.config.Sealer.Seal(store, plain), db.Int(m.content.Segments)
	}
	tag, err := tx.Exec(ctx, saveSQL, store, o.config.Lease,
		sliceutil.Map(rows, func(m *Message) string { return string(m.Cart) }),
		sliceutil.Map(rows, func(m *Message) int { return m.PolicyVersion }),
		sliceutil.Map(rows, func(m *Message) int { return m.Step }),
		sliceutil.Map(rows, func(m *Message) int { return m.Attempt }),
		sliceutil.Map(rows, func(m *Message) int64 { return int64(m.After) }),
		sliceutil.Map(rows, func(m *Message) bool { return m.FinalStep }),
		sliceutil.Map(rows, func(m *Message) string { return string(m.Channel) }),
		sliceutil.Map(rows, func(m *Message) string { return string(m.Status) }),
		sliceutil.Map(rows, func(m *Message) string { return m.Reason }),
		sliceutil.Map(rows, func(m *Message) bool { return m.OwnsStep }),
		sliceutil.Map(rows, func(m *Message) bool { return m.Unreachable }),
		sliceutil.Map(rows, func(m *Message) bool { return m.Waived }),
		sliceutil.Map(rows, func(m *Message) bool { return m.Stale }),
		sliceutil.Map(rows, func(m *Message) int { return m.tries }),
		sliceutil.Map(rows, func(m *Message) int { return m.delays }),
		sliceutil.Map(rows, func(m *Message) pgtype.Int8 { return db.Int(m.claimToken) }),
		sliceutil.Map(rows, func(m *Message) pgtype.Int8 { return db.Int(m.Account) }),
		sliceutil.Map(rows, func(m *Message) pgtype.Text { return db.Text(m.Reference) }),
		sliceutil.Map(rows, func(m *Message) pgtype.Text { return db.Text(m.ProviderID) }),
		contents,
		db.Times(rows, func(m *Message) time.Time { return m.CreatedAt }),
		db.Times(rows, func(m *Message) time.Time { return m.DueAt }),
		db.Times(rows, func(m *Message) time.Time { return m.retryAt }),
		db.Times(rows, func(m *Message) time.Time { return m.PermittedAt }),
		db.Times(rows, func(m *Message) time.Time { return m.AnsweredAt }),
		db.Times(rows, func(m *Message) time.Time { return m.DeliveredAt }),
		sliceutil.Map(rows, func(m *Message) bool { return m.lookupWanted }),
		segments,
		db.Times(rows, func(m *Message) time.Time { return m.SuspectedAt }),
		sliceutil.Map(rows, func(m *Message) bool { return m.Excused }))
	if err != nil {
		return fmt.Errorf("save messages: %w", err)
	}
	if int(tag.RowsAffected()) != len(rows) {
		return errors.New("save messages: a key is already in use")
	}
	return nil
}
