package outgoing

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// addressMember matches an address in a body of ours, and nothing within a string,
// where the quotation marks would be escaped.
var addressMember = regexp.MustCompile(`,"(?:phone|email|address)":("(?:[^"\\]|\\.)*")`)

func (h *Hooks) personIn(store shop.StoreID, member []byte) shop.Identifier {
	var address shop.Address
	_ = json.Unmarshal(addressMember.FindSubmatch(member)[1], &address) // we wrote it
	return address.Identifier(h.config.Hasher, store)
}

func (h *Hooks) peopleIn(store shop.StoreID, body []byte) []shop.Identifier {
	people := sliceutil.Map(addressMember.FindAll(body, -1), func(member []byte) shop.Identifier { return h.personIn(store, member) })
	slices.Sort(people)
	return slices.Compact(people)
}

const clearReplies = `UPDATE webhook_attempts SET sealed_reply = NULL, people = NULL WHERE store_id = $1 AND sealed_reply IS NOT NULL AND `

// Erase takes some people's addresses out of a store's deliveries, which still go
// out, and their consents out of its feed. It clears the endpoints' replies to those
// deliveries, and any other reply that holds one of the addresses.
func (h *Hooks) Erase(ctx context.Context, tx pgx.Tx, store shop.StoreID, people []shop.Identifier) error {
	// This locks the endpoints, so that no delivery is being made and no reply logged.
	if _, err := tx.Exec(ctx, `UPDATE webhook_endpoints SET erasures = erasures + 1 WHERE store_id = $1`, store); err != nil {
		return err
	}
	// The indexes of people can be read in no other way.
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
		body, err := h.config.Sealer.Open(store, d.Sealed)
		if err != nil {
			return fmt.Errorf("open a delivery: %w", err)
		}
		body = addressMember.ReplaceAllFunc(body, func(member []byte) []byte {
			if slices.Contains(people, h.personIn(store, member)) {
				return nil
			}
			return member
		})
		writes.Queue(`UPDATE webhook_deliveries SET sealed_body = $3, people = $4 WHERE store_id = $1 AND id = $2`,
			store, d.ID, h.config.Sealer.Seal(store, body), sliceutil.Strings(h.peopleIn(store, body)))
		writes.Queue(clearReplies+`delivery_id = $2`, store, d.ID)
	}
	writes.Queue(clearReplies+`people && $2`, store, append(sliceutil.Strings(people), string(shop.Everyone)))
	for _, person := range people {
		writes.Queue(`DELETE FROM event_log WHERE store_id = $1 AND subject = $2`, store, person)
	}
	writes.Queue(`SET LOCAL enable_bitmapscan = off`)
	return tx.SendBatch(ctx, &writes).Close()
}
