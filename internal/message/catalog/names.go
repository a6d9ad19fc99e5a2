package catalog

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// mostFound bounds the answer to a search.
const mostFound = 30

// entry is a product, category or group as a list gives it.
type entry struct {
	shop.Named
	parent string
}

func (c *Catalog) readList(ctx context.Context, store shop.StoreID, kind Kind, purpose shop.Purpose) ([]entry, error) {
	if kind == Group {
		groups, err := c.config.Reader.Groups(ctx, store, purpose)
		return entriesOf(groups), err
	}
	categories, err := c.config.Reader.Categories(ctx, store, purpose)
	return sliceutil.Map(categories, func(category shop.Category) entry {
		return entry{shop.Named{ID: string(category.ID), Name: category.Name}, string(category.Parent)}
	}), err
}

func entriesOf(found []shop.Named) []entry {
	return sliceutil.Map(found, func(named shop.Named) entry { return entry{Named: named} })
}

// saveList replaces a store's categories, or its groups, and notes when they were read.
func saveList(ctx context.Context, tx pgx.Tx, store shop.StoreID, r reading) error {
	var writes pgx.Batch
	writes.Queue(`
		INSERT INTO details (store_id, kind, id, fresh_until) VALUES ($1, $2, $3, $4)
		ON CONFLICT (store_id, kind, id) DO UPDATE SET fresh_until = $4, in_doubt = false`, store, r.Kind, r.ID, r.freshUntil())
	writes.Queue(`DELETE FROM details WHERE store_id = $1 AND kind = $2`, store, r.ID)
	writes.Queue(`
		INSERT INTO details (store_id, kind, id, name, belongs_to, fresh_until)
		SELECT $1, $2, id, name, array_remove(ARRAY[parent], ''), $6 FROM unnest($3::text[], $4::text[], $5::text[]) AS t (id, name, parent)
		ON CONFLICT DO NOTHING`, store, r.ID,
		sliceutil.Map(r.entries, func(e entry) string { return e.ID }),
		sliceutil.Map(r.entries, func(e entry) string { return e.Name }),
		sliceutil.Map(r.entries, func(e entry) string { return e.parent }), r.freshUntil())
	return tx.SendBatch(ctx, &writes).Close()
}

// Search returns some of a store's products, categories or groups whose names have a word. Its errors are the Reader's.
func (c *Catalog) Search(ctx context.Context, store shop.StoreID, kind Kind, word string) ([]shop.Named, error) {
	if kind == Product {
		return c.searchProducts(ctx, store, word)
	}
	if err := c.readListIfStale(ctx, store, kind); err != nil {
		return nil, err
	}
	return db.Collect(ctx, c.config.Pool, pgx.RowToStructByPos[shop.Named], `
		SELECT d.id, concat_ws(' / ', parent.name, d.name) AS full_name FROM details d
		LEFT JOIN details parent ON parent.store_id = $1 AND parent.kind = $2 AND parent.id = d.belongs_to[1]
		WHERE d.store_id = $1 AND d.kind = $2 AND strpos(lower(concat_ws(' ', parent.name, d.name)), lower($3)) > 0
		ORDER BY full_name LIMIT $4`, store, kind, word, mostFound)
}

// readListIfStale reads in the caller's own time, so that whoever searches is told why a read failed.
func (c *Catalog) readListIfStale(ctx context.Context, store shop.StoreID, kind Kind) error {
	fresh, err := db.One(ctx, c.config.Pool, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM details WHERE store_id = $1 AND kind = $2 AND id = $3 AND fresh_until > $4 AND NOT in_doubt)`,
		store, list, kind, c.config.Now())
	if err != nil || fresh {
		return err
	}
	r := c.read(ctx, store, listOf(kind), shop.ForVerification)
	if r.err != nil {
		return fmt.Errorf("%w: %w", workflow.ErrUnread, r.err)
	}
	return db.Tx(ctx, c.config.Pool, func(tx pgx.Tx) error { return saveList(ctx, tx, store, r) })
}

// searchProducts keeps the names that it finds, so that a product which is then picked need not be read for its name.
func (c *Catalog) searchProducts(ctx context.Context, store shop.StoreID, word string) ([]shop.Named, error) {
	found, err := c.config.Reader.FindProducts(ctx, store, word)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", workflow.ErrUnread, err)
	}
	found = found[:min(len(found), mostFound)]
	_, err = c.config.Pool.Exec(ctx, `
		INSERT INTO details (store_id, kind, id, name, fresh_until)
		SELECT DISTINCT ON (id) $1, $2, id, name, $5 FROM unnest($3::text[], $4::text[]) AS t (id, name) ORDER BY id
		ON CONFLICT (store_id, kind, id) DO UPDATE SET name = excluded.name`, store, Product,
		sliceutil.Map(found, func(n shop.Named) string { return n.ID }),
		sliceutil.Map(found, func(n shop.Named) string { return n.Name }), c.config.Now())
	return found, err
}

// Names returns the names of some products, categories or groups, by id. It asks the store for some of those that it
// lacks, and leaves out the ones that the store does not give.
func (c *Catalog) Names(ctx context.Context, store shop.StoreID, kind Kind, ids []string) (map[string]string, error) {
	subjects := subjectsOf(kind, ids)
	names, err := namesOf(ctx, c.config.Pool, store, subjects)
	missing := sliceutil.WithoutFunc(subjects, func(s subject) bool { return names[s.ID] != "" })
	if err != nil || len(missing) == 0 {
		return names, err
	}
	if kind != Product {
		missing = []subject{listOf(kind)}
	}
	if err := c.refresh(ctx, store, missing[:min(len(missing), mostFound)], shop.ForVerification); err != nil {
		return names, err
	}
	return namesOf(ctx, c.config.Pool, store, subjects)
}

// ProductNames returns the names that are known of some products. It never calls a store.
func ProductNames(ctx context.Context, q db.Querier, store shop.StoreID, ids []shop.ProductID) (map[string]string, error) {
	return namesOf(ctx, q, store, subjectsOf(Product, ids))
}

func namesOf(ctx context.Context, q db.Querier, store shop.StoreID, subjects []subject) (map[string]string, error) {
	rows, err := records(ctx, q, store, subjects)
	names := map[string]string{}
	for _, r := range rows {
		names[r.ID] = r.Name
	}
	return names, err
}
