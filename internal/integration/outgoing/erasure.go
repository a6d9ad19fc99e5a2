package outgoing

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// addressMember matches a JSON member that holds an address, in a body that Awda wrote. It cannot match inside a
// string, where the quotation marks would be escaped.
var addressMember = regexp.MustCompile(`,"(?:phone|email|address)":("(?:[^"\\]|\\.)*")`)

func (s *Service) personIn(store shop.StoreID, member []byte) shop.Identifier {
	var address shop.Address
	_ = json.Unmarshal(addressMember.FindSubmatch(member)[1], &address) // we wrote it
	return address.Identifier(s.config.Hasher, store)
}

func (s *Service) peopleIn(store shop.StoreID, body []byte) []shop.Identifier {
	people := sliceutil.Map(addressMember.FindAll(body, -1), func(member []byte) shop.Identifier { return s.personIn(store, member) })
	slices.Sort(people)
	return slices.Compact(people)
}

const clearReplies = `UPDATE webhook_attempts SET sealed_reply = NULL, people = NULL WHERE store_id = $1 AND sealed_reply IS NOT NULL AND `

// Erase takes a shopper's addresses out of a store's deliveries, which still go out. It clears
// the endpoints' replies to those deliveries, and any other reply that holds one of the addresses.
func (s *Service) Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, shopper shop.ErasedShopper) error {
	people := shopper.People
	// This locks the endpoints, so that no delivery is being made and no reply logged.
	if _, err := tx.Exec(ctx, `UPDATE webhook_endpoints SET erasures = erasures + 1 WHERE store_id = $1`, store); err != nil {
		return err
	}
	// The index on people can be used only by a bitmap scan, which Awda's transactions normally switch off.
	if _, err := tx.Exec(ctx, `SET LOCAL enable_bitmapscan = on`); err != nil {
		return err
	}
	type delivery struct {
		ID     DeliveryID
		Sealed []byte
	}
	naming, err := db.Collect(ctx, tx, pgx.RowToStructByPos[delivery],
		`SELECT id, sealed_body FROM webhook_deliveries WHERE store_id = $1 AND people && $2 FOR UPDATE`, store, sliceutil.Strings(people))
	if err != nil {
		return err
	}
	var writes pgx.Batch
	for _, d := range naming {
		body, err := s.config.Sealer.Open(store, d.Sealed)
		if err != nil {
			return fmt.Errorf("open a delivery: %w", err)
		}
		body = addressMember.ReplaceAllFunc(body, func(member []byte) []byte {
			if slices.Contains(people, s.personIn(store, member)) {
				return nil
			}
			return member
		})
		writes.Queue(`UPDATE webhook_deliveries SET sealed_body = $3, people = $4 WHERE store_id = $1 AND id = $2`,
			store, d.ID, s.config.Sealer.Seal(store, body), sliceutil.Strings(s.peopleIn(store, body)))
		writes.Queue(clearReplies+`delivery_id = $2`, store, d.ID)
	}
	writes.Queue(clearReplies+`people && $2`, store, append(sliceutil.Strings(people), string(shop.Everyone)))
	writes.Queue(`SET LOCAL enable_bitmapscan = off`)
	return tx.SendBatch(ctx, &writes).Close()
}

// DeliveryEntry is a webhook to one of the merchant's own systems, as a shopper's export shows it.
type DeliveryEntry struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	CreatedAt time.Time `json:"created_at"`
}

// Export returns the deliveries that hold an address of some people, oldest first.
func Export(ctx context.Context, tx pgx.Tx, store shop.StoreID, people []shop.Identifier) (deliveries []DeliveryEntry, err error) {
	var reads pgx.Batch
	reads.Queue(`SET LOCAL enable_bitmapscan = on`) // the index on people can be used only by a bitmap scan
	db.Queue(&reads, &deliveries, pgx.RowToStructByPos[DeliveryEntry],
		`SELECT id::text, type, created_at FROM webhook_deliveries WHERE store_id = $1 AND people && $2 ORDER BY 3`,
		store, sliceutil.Strings(people))
	reads.Queue(`SET LOCAL enable_bitmapscan = off`)
	err = tx.SendBatch(ctx, &reads).Close()
	return deliveries, err
}

// Purge deletes a store's endpoints and their log.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "webhook_attempts", "webhook_deliveries", "webhook_endpoints")
}
