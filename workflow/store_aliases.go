package workflow

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// aliasTable knows which customer id, phone and email belong together. Through it a guest's cart is matched to the
// same shopper's orders, whether the cart came before or after they signed up.
type aliasTable struct {
	of      map[shop.Identifier][]shop.Identifier
	changed []shop.Identifier
}

func (b *aliasTable) load(ctx context.Context, tx pgx.Tx, store shop.StoreID, people []shop.Identifier) error {
	type row struct {
		Identifier shop.Identifier
		Aliases    []shop.Identifier
	}
	rows, err := db.Collect(ctx, tx, pgx.RowToStructByPos[row],
		db.ForEach("$2", `SELECT identifier, aliases FROM customer_aliases WHERE store_id = $1 AND identifier = wanted`),
		store, sliceutil.Strings(people))
	b.of = make(map[shop.Identifier][]shop.Identifier, len(rows))
	for _, r := range rows {
		b.of[r.Identifier] = r.Aliases
	}
	return err
}

// expand returns the identifiers, followed by the other identifiers of the same customers.
func (b *aliasTable) expand(people []shop.Identifier) []shop.Identifier {
	all := slices.Clip(people)
	for _, person := range people {
		all = append(all, b.of[person]...)
	}
	return all
}

// link notes that the identifiers are one customer's.
func (b *aliasTable) link(people []shop.Identifier) {
	for _, person := range people {
		if len(people) > 1 && !slices.Equal(b.of[person], people) {
			b.of[person], b.changed = people, append(b.changed, person)
		}
	}
}

// linkToOptOuts makes those of others that have opted out into aliases of a person's identifiers. The opt-out then
// still stops the person after the cart or record that connected them is gone. It skips addresses that belong only to
// other customers, since that connection may end.
func (u *unit) linkToOptOuts(customer shop.Identifier, people, others []shop.Identifier) {
	b := &u.aliases
	for _, other := range others {
		if !u.consents[other].OptedOut || customer != "" && u.owners.onlyOthers(other, customer) {
			continue
		}
		for _, person := range people {
			if other != person && !slices.Contains(b.of[person], other) {
				b.of[person], b.changed = append(slices.Clip(b.of[person]), other), append(b.changed, person)
			}
		}
	}
}

// forget removes an erased shopper's identifiers from everyone else's aliases. An address whose aliases were the
// shopper's own customer record is left with none.
func (b *aliasTable) forget(gone []shop.Identifier) {
	for person, aliases := range b.of {
		if slices.Contains(gone, person) || !sliceutil.Overlap(aliases, gone) {
			continue
		}
		if slices.Contains(gone, aliases[0]) {
			aliases = nil
		}
		b.of[person], b.changed = sliceutil.Without(aliases, gone), append(b.changed, person)
	}
}

func (b *aliasTable) save(writes *pgx.Batch, store shop.StoreID) {
	if len(b.changed) == 0 {
		return
	}
	rows := sliceutil.SortedSet(b.changed)
	writes.Queue(`
		INSERT INTO customer_aliases (store_id, identifier, aliases)
		SELECT $1, identifier, string_to_array(aliases, ' ') FROM unnest($2::text[], $3::text[]) AS t (identifier, aliases)
		ON CONFLICT (store_id, identifier) DO UPDATE SET aliases = excluded.aliases`, store,
		sliceutil.Strings(rows), sliceutil.Map(rows, func(person shop.Identifier) string { return db.Words(b.of[person]) }))
}
