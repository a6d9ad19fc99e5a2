package access

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// saveNotes adds to an entry what its request noted.
func (s *Service) saveNotes(ctx context.Context, store shop.StoreID, entry int64, notes audit.Notes) error {
	var writes pgx.Batch
	writes.Queue(addFactsSQL, store, entry, notes.Facts)
	for place, m := range notes.Mentions {
		writes.Queue(`
			INSERT INTO audit_mentions (store_id, entry_id, place, cart_id, identifier, sealed_address) VALUES ($1, $2, $3, $4, $5, $6)`,
			store, entry, place, db.Text(m.Cart), db.Text(m.Person), s.Sealer.Seal(store, []byte(m.Masked)))
	}
	return s.Pool.SendBatch(ctx, &writes).Close()
}

// addMentions fills in the carts and addresses of some entries.
func (s *Service) addMentions(ctx context.Context, store shop.StoreID, entries []AuditEntry) error {
	type row struct {
		Place  int // of its entry in the list, from 1
		Cart   shop.CartID
		Sealed []byte
	}
	rows, err := db.Collect(ctx, s.Pool, pgx.RowToStructByPos[row], `
		SELECT wanted.place, coalesce(cart_id, ''), sealed_address
		FROM unnest($2::bigint[]) WITH ORDINALITY wanted (id, place) JOIN audit_mentions m ON store_id = $1 AND entry_id = wanted.id
		ORDER BY m.place`, store, sliceutil.Map(entries, func(e AuditEntry) int64 { return e.ID }))
	if err != nil {
		return err
	}
	for _, r := range rows {
		entry := &entries[r.Place-1]
		if r.Cart != "" {
			entry.Carts = append(entry.Carts, r.Cart)
			continue
		}
		masked, err := s.Sealer.Open(store, r.Sealed)
		if err != nil {
			return err
		}
		entry.Addresses = append(entry.Addresses, string(masked))
	}
	return nil
}

// MentionEntry is an entry of the audit log that names a shopper, as their export shows it.
type MentionEntry struct {
	At        time.Time   `json:"at"`
	Operation Operation   `json:"operation"`
	Cart      shop.CartID `json:"cart,omitempty" doc:"Left out if it names an address."`
}

// Export returns the entries that name a shopper's carts or addresses, oldest first.
func Export(ctx context.Context, q db.Querier, store shop.StoreID, carts []shop.CartID, people []shop.Identifier) ([]MentionEntry, error) {
	return db.Collect(ctx, q, pgx.RowToStructByPos[MentionEntry], `
		SELECT at, operation, coalesce(cart_id, '') FROM (
			`+db.ForEach("$2", `SELECT entry_id, cart_id FROM audit_mentions WHERE store_id = $1 AND cart_id = wanted`)+`
			UNION
			`+db.ForEach("$3", `SELECT entry_id, cart_id FROM audit_mentions WHERE store_id = $1 AND identifier = wanted`)+`
		) named JOIN audit_log ON store_id = $1 AND id = entry_id ORDER BY id, cart_id`,
		store, sliceutil.Strings(carts), sliceutil.Strings(people))
}

// EraseCarts adds to a batch the statements that take some carts out of the audit log's lists.
func EraseCarts(writes *pgx.Batch, store shop.StoreID, carts []shop.CartID) {
	db.QueueDeletes(writes, store, "cart_id", carts, "audit_mentions")
}

// Erase takes a shopper's addresses out of the audit log's lists.
func Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper shop.ErasedShopper) error {
	var writes pgx.Batch
	db.QueueDeletes(&writes, store, "identifier", shopper.People, "audit_mentions")
	return tx.SendBatch(ctx, &writes).Close()
}

// Prune empties the lists of a store's entries that are older than its carts may grow.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	return p.DeleteWhere(ctx, "audit_mentions", `(SELECT at FROM audit_log WHERE store_id = $1 AND id = entry_id) < $2`, before.Carts)
}
