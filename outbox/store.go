package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const selectSQL = `
	SELECT cart_id, policy_version, step, attempt, step_after, final_step, channel, status, reason,
		holds_step, unreachable, waived, stale, hinted, tries, delays, coalesce(claim, 0),
		coalesce(account_id, 0), coalesce(reference, ''), coalesce(provider_id, ''),
		created_at, due_at, retry_at, permitted_at, answered_at, delivered_at, suspected_at, excused,
		refill, string_to_array(products, ' '), read_at, alternatives, fingerprint, spare
	FROM outbox WHERE store_id = $1 AND cart_id = wanted ORDER BY attempt`

func scanMessage(row pgx.CollectableRow) (*Message, error) {
	m := new(Message)
	return m, row.Scan(&m.Cart, &m.PolicyVersion, &m.Step, &m.Attempt, (*int64)(&m.After), &m.FinalStep,
		&m.Channel, &m.Status, &m.Reason,
		&m.OwnsStep, &m.Unreachable, &m.Waived, &m.Stale, &m.lookupWanted, &m.tries, &m.delays, &m.claimToken,
		&m.Account, &m.Reference, &m.ProviderID,
		db.ScanTime(&m.CreatedAt), db.ScanTime(&m.DueAt), db.ScanTime(&m.retryAt),
		db.ScanTime(&m.PermittedAt), db.ScanTime(&m.AnsweredAt), db.ScanTime(&m.DeliveredAt), db.ScanTime(&m.SuspectedAt), &m.Excused,
		&m.Refill, &m.Products, db.ScanTime(&m.ReadAt), &m.Alternatives, &m.Fingerprint, &m.Spare)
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

// savedMessage is a message with its new content, if it has any, ready to be stored.
type savedMessage struct {
	*Message
	sealed   []byte
	segments int
	lease    time.Duration
	utility  *bool // nil keeps what is stored
}

var savedColumns = db.Columns[savedMessage]{
	db.TextColumn("cart_id", func(m savedMessage) shop.CartID { return m.Cart }),
	db.ColumnOf("policy_version", "int", func(m savedMessage) int { return m.PolicyVersion }),
	db.ColumnOf("step", "int", func(m savedMessage) int { return m.Step }),
	db.ColumnOf("attempt", "int", func(m savedMessage) int { return m.Attempt }),
	db.ColumnOf("step_after", "bigint", func(m savedMessage) int64 { return int64(m.After) }),
	db.ColumnOf("alternatives", "int", func(m savedMessage) int { return m.Alternatives }),
	db.ColumnOf("fingerprint", "bigint", func(m savedMessage) int64 { return m.Fingerprint }),
	db.ColumnOf("final_step", "bool", func(m savedMessage) bool { return m.FinalStep }),
	db.TextColumn("channel", func(m savedMessage) shop.Channel { return m.Channel }),
	db.TextColumn("status", func(m savedMessage) Status { return m.Status }),
	db.ColumnOf("reason", "text", func(m savedMessage) string { return m.Reason }),
	db.ColumnOf("holds_step", "bool", func(m savedMessage) bool { return m.OwnsStep }),
	db.ColumnOf("unreachable", "bool", func(m savedMessage) bool { return m.Unreachable }),
	db.ColumnOf("waived", "bool", func(m savedMessage) bool { return m.Waived }),
	db.ColumnOf("stale", "bool", func(m savedMessage) bool { return m.Stale }),
	db.ColumnOf("spare", "bool", func(m savedMessage) bool { return m.Spare }),
	db.ColumnOf("tries", "int", func(m savedMessage) int { return m.tries }),
	db.ColumnOf("delays", "int", func(m savedMessage) int { return m.delays }),
	db.NullIntColumn("claim", func(m savedMessage) int64 { return m.claimToken }),
	db.NullIntColumn("account_id", func(m savedMessage) shop.AccountID { return m.Account }),
	db.NullTextColumn("reference", func(m savedMessage) string { return m.Reference }),
	db.NullTextColumn("provider_id", func(m savedMessage) string { return m.ProviderID }),
	db.ColumnOf("sealed_content", "bytea", func(m savedMessage) []byte { return m.sealed }),
	db.TimeColumn("created_at", func(m savedMessage) time.Time { return m.CreatedAt }),
	db.TimeColumn("due_at", func(m savedMessage) time.Time { return m.DueAt }),
	db.TimeColumn("retry_at", func(m savedMessage) time.Time { return m.retryAt }),
	db.TimeColumn("permitted_at", func(m savedMessage) time.Time { return m.PermittedAt }),
	db.TimeColumn("answered_at", func(m savedMessage) time.Time { return m.AnsweredAt }),
	db.TimeColumn("delivered_at", func(m savedMessage) time.Time { return m.DeliveredAt }),
	db.TimeColumn("read_at", func(m savedMessage) time.Time { return m.ReadAt }),
	db.ColumnOf("hinted", "bool", func(m savedMessage) bool { return m.lookupWanted }),
	db.NullIntColumn("segments", func(m savedMessage) int { return m.segments }),
	db.ColumnOf("utility", "bool", func(m savedMessage) *bool { return m.utility }),
	db.TimeColumn("suspected_at", func(m savedMessage) time.Time { return m.SuspectedAt }),
	db.ColumnOf("excused", "bool", func(m savedMessage) bool { return m.Excused }),
	db.ColumnOf("refill", "int", func(m savedMessage) int { return m.Refill }),
	db.NullTextColumn("products", func(m savedMessage) string { return db.Words(m.Products) }),
}

var savedColumnsWithLease = append(slices.Clip(savedColumns),
	db.ColumnOf("lease", "interval", func(m savedMessage) time.Duration { return m.lease }))

var saveSQL = `
	INSERT INTO outbox AS o (store_id, ` + savedColumns.Names() + `, lease_until)
	SELECT store_id, ` + savedColumns.Names() + `, CASE WHEN claim IS NOT NULL THEN clock_timestamp() + lease END
	FROM ` + savedColumnsWithLease.StoreTable() + `
	ON CONFLICT (store_id, cart_id, policy_version, step, attempt) DO UPDATE SET
		status = excluded.status, reason = excluded.reason, holds_step = excluded.holds_step,
		unreachable = excluded.unreachable, waived = excluded.waived, stale = excluded.stale, hinted = excluded.hinted,
		tries = excluded.tries, delays = excluded.delays, claim = excluded.claim, spare = excluded.spare,
		account_id = excluded.account_id, reference = excluded.reference, provider_id = excluded.provider_id,
		sealed_content = coalesce(excluded.sealed_content, o.sealed_content), segments = coalesce(excluded.segments, o.segments),
		utility = coalesce(excluded.utility, o.utility),
		due_at = excluded.due_at, retry_at = excluded.retry_at, permitted_at = excluded.permitted_at,
		answered_at = excluded.answered_at, delivered_at = excluded.delivered_at, read_at = excluded.read_at,
		suspected_at = excluded.suspected_at, excused = excluded.excused, products = excluded.products,
		lease_until = CASE
			WHEN excluded.sealed_content IS NOT NULL THEN excluded.lease_until
			WHEN excluded.claim IS NOT NULL THEN o.lease_until
		END
	WHERE o.created_at = excluded.created_at`

// Save writes the messages that are new or have changed since Lock. Each cart's messages must come oldest first, so
// that an old message frees its step before a new one takes it. Save refuses a new message that has the key of an older
// one.
func (o *Outbox) Save(ctx context.Context, tx pgx.Tx, store shop.StoreID, messages []*Message) error {
	var rows []savedMessage
	for _, m := range messages {
		if !m.changed {
			continue
		}
		row := savedMessage{Message: m, lease: o.config.Lease}
		if m.content != nil {
			plain, err := json.Marshal(m.content)
			if err != nil {
				return fmt.Errorf("save messages: %w", err)
			}
			row.sealed, row.segments, row.utility = o.config.Sealer.Seal(store, plain), m.content.Segments, &m.content.Template.Utility
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil
	}
	tag, err := tx.Exec(ctx, saveSQL, savedColumnsWithLease.StoreArgs(rows, store)...)
	if err != nil {
		return fmt.Errorf("save messages: %w", err)
	}
	if int(tag.RowsAffected()) != len(rows) {
		return errors.New("save messages: a key is already in use")
	}
	return nil
}
