package workflow

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// messagedAddresses remembers who was messaged at an address that their carts no
// longer bear. An opt-out of that address may be theirs, so it still stops them.
type messagedAddresses struct {
	by    map[shop.Identifier][]shop.Identifier // by a person's identifier
	noted []lostAddresses
}

// lostAddresses are those that a cart with messages is about to lose.
type lostAddresses struct {
	cart              *cart
	people, addresses []shop.Identifier
}

func (m *messagedAddresses) load(reads *pgx.Batch, store shop.StoreID, people []shop.Identifier) {
	m.by = map[shop.Identifier][]shop.Identifier{}
	var person, address shop.Identifier
	query := reads.Queue(db.ForEach("$2", `SELECT identifier, address FROM messaged_addresses WHERE store_id = $1 AND identifier = wanted`),
		store, sliceutil.Strings(people))
	db.EachRow(query, []any{&person, &address}, func() error {
		m.by[person] = append(m.by[person], address)
		return nil
	})
}

// of returns the addresses at which some people were messaged.
func (m *messagedAddresses) of(people []shop.Identifier) (addresses []shop.Identifier) {
	for _, person := range people {
		addresses = append(addresses, m.by[person]...)
	}
	return addresses
}

// stoppedBy returns the people whom an opt-out of some addresses would stop.
func (m *messagedAddresses) stoppedBy(addresses []shop.Identifier) (people []shop.Identifier) {
	for person, messagedAt := range m.by {
		if sliceutil.Overlap(messagedAt, addresses) {
			people = append(people, person)
		}
	}
	return sliceutil.SortedSet(people)
}

// note says that a cart is losing some addresses. If any of its messages may have gone out, an opt-out of those
// addresses goes on stopping its people. saveMessaged later keeps only the addresses that were really written to.
func (m *messagedAddresses) note(c *cart, people, addresses []shop.Identifier) {
	if len(addresses) == 0 || !slices.ContainsFunc(c.messages, mayHaveGone) {
		return
	}
	m.noted = append(m.noted, lostAddresses{c, people, addresses})
	for _, person := range people {
		m.by[person] = append(m.by[person], addresses...)
	}
}

func mayHaveGone(m *outbox.Message) bool { return m.Accepted() || m.InDoubt() }

// saveMessaged saves the noted addresses that were really written to. It must run before the carts' links are deleted,
// since those record where each message went.
func (u *unit) saveMessaged(ctx context.Context, tx pgx.Tx, writes *pgx.Batch) error {
	for _, lost := range u.messaged.noted {
		for _, m := range lost.cart.messages {
			if !mayHaveGone(m) {
				continue
			}
			to, err := u.config.Composer.Addressee(ctx, tx, u.store.ID, m.Cart, m.Attempt)
			if err != nil {
				return fmt.Errorf("find where a message went: %w", err)
			}
			if address := to.Identifier(u.config.Hasher, u.store.ID); slices.Contains(lost.addresses, address) {
				writes.Queue(`
					INSERT INTO messaged_addresses (store_id, identifier, address) SELECT $1, unnest($2::text[]), $3
					ON CONFLICT DO NOTHING`, u.store.ID, sliceutil.Strings(lost.people), address)
			}
		}
	}
	u.messaged.noted = nil
	return nil
}
