package workflow

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const (
	// maxOwners is how many customers may share an address, as a family does. One that
	// more have is a placeholder, which someone typed to get past a required field.
	maxOwners = 3

	// ownersLoaded is enough to tell a placeholder, although a customer may have two rows.
	ownersLoaded = 2 * (maxOwners + 1)
)

// addressOwners knows which customers have been seen with each address.
type addressOwners struct {
	of    map[shop.Identifier][]owner
	added []ownedAddress
}

type owner struct {
	customer shop.Identifier
	id       shop.CustomerID // empty if only the identifier was kept
}

type ownedAddress struct {
	address shop.Identifier
	id      shop.CustomerID
}

var ownersSQL = db.ForEach("$2", `SELECT * FROM (
	SELECT address, customer_id, customer_identifier FROM customer_addresses WHERE store_id = $1 AND address = wanted
	ORDER BY customer_id DESC LIMIT $3) owners`)

func (o *addressOwners) load(reads *pgx.Batch, store shop.StoreID, hasher shop.Hasher, addresses []shop.Identifier) {
	o.of = map[shop.Identifier][]owner{}
	var (
		address shop.Identifier
		row     owner
	)
	query := reads.Queue(ownersSQL, store, sliceutil.Strings(addresses), ownersLoaded)
	db.EachRow(query, []any{&address, &row.id, &row.customer}, func() error {
		if row.customer = cmp.Or(row.customer, row.id.Identifier(hasher, store)); o.find(address, row.customer) < 0 {
			o.of[address] = append(o.of[address], row)
		}
		return nil
	})
}

func (o *addressOwners) find(address, customer shop.Identifier) int {
	return slices.IndexFunc(o.of[address], func(known owner) bool { return known.customer == customer })
}

// add reports whether the address has gained an owner.
func (o *addressOwners) add(address, customer shop.Identifier, id shop.CustomerID) bool {
	i := o.find(address, customer)
	switch {
	case i < 0:
		o.of[address] = append(o.of[address], owner{customer, id})
	case o.of[address][i].id == "":
		o.of[address][i].id = id
	default:
		return false
	}
	o.added = append(o.added, ownedAddress{address, id})
	return i < 0
}

func (o *addressOwners) placeholder(address shop.Identifier) bool {
	return len(o.of[address]) > maxOwners
}

// onlyOthers reports whether an address is known as other customers', and not as this one's.
func (o *addressOwners) onlyOthers(address, customer shop.Identifier) bool {
	return len(o.of[address]) > 0 && o.find(address, customer) < 0
}

func (o *addressOwners) save(writes *pgx.Batch, store shop.StoreID) {
	if len(o.added) == 0 {
		return
	}
	writes.Queue(`
		INSERT INTO customer_addresses (store_id, address, customer_id)
		SELECT * FROM unnest($1::text[], $2::text[], $3::text[]) ORDER BY 1, 2, 3 ON CONFLICT DO NOTHING`, db.ColumnOfStore(store, o.added),
		sliceutil.Map(o.added, func(row ownedAddress) string { return string(row.address) }),
		sliceutil.Map(o.added, func(row ownedAddress) string { return string(row.id) }))
}

// withoutPlaceholders returns a person as the store should be asked for their orders. A guest is searched for by
// address, and a placeholder address would find other people's orders.
func (e *Engine) withoutPlaceholders(ctx context.Context, store shop.StoreID, person shop.Person) (shop.Person, error) {
	if person.Customer != "" {
		return person, nil
	}
	var (
		owners addressOwners
		reads  pgx.Batch
	)
	owners.load(&reads, store, e.config.Hasher, person.Identifiers(e.config.Hasher, store))
	err := e.config.Pool.SendBatch(ctx, &reads).Close()
	return keepAddresses(person, e.config.Hasher, store, func(id shop.Identifier) bool { return !owners.placeholder(id) }), err
}

// keepAddresses returns the person with only the addresses that pass a test.
func keepAddresses(person shop.Person, hasher shop.Hasher, store shop.StoreID, keep func(shop.Identifier) bool) shop.Person {
	for _, address := range []*shop.Address{&person.Phone, &person.Email} {
		if !keep(address.Identifier(hasher, store)) {
			*address = ""
		}
	}
	return person
}
