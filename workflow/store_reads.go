package workflow

import (
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

type readRow struct {
	cart     shop.CartID
	number   int
	at       time.Time
	trigger  string
	result   string
	snapshot []byte
}

func (u *unit) loadSnapshots(reads *pgx.Batch) {
	var carts []*cart
	for _, c := range u.carts {
		if c.snapshotRead > 0 && c.state != Converted {
			carts = append(carts, c)
		}
	}
	if len(carts) == 0 {
		return
	}
	var (
		id      shop.CartID
		encoded []byte
	)
	query := reads.Queue(`
		SELECT id, (SELECT snapshot FROM cart_reads WHERE store_id = $1 AND cart_id = t.id AND number = t.number)
		FROM unnest($2::text[], $3::int[]) AS t (id, number)`, u.store.ID,
		sliceutil.Map(carts, func(c *cart) string { return string(c.id) }),
		sliceutil.Map(carts, func(c *cart) int { return c.snapshotRead }),
	)
	db.EachRow(query, []any{&id, &encoded}, func() error {
		u.carts[id].snapshot = &Snapshot{encoded: encoded}
		return json.Unmarshal(encoded, u.carts[id].snapshot)
	})
}

func saveReads(writes *pgx.Batch, store shop.StoreID, rows []readRow) {
	if len(rows) == 0 {
		return
	}
	writes.Queue(`
		INSERT INTO cart_reads (store_id, cart_id, number, at, trigger, result, snapshot)
		SELECT $1, * FROM unnest($2::text[], $3::int[], $4::timestamptz[], $5::text[], $6::text[], $7::json[])`, store,
		sliceutil.Map(rows, func(r readRow) string { return string(r.cart) }),
		sliceutil.Map(rows, func(r readRow) int { return r.number }),
		db.Times(rows, func(r readRow) time.Time { return r.at }),
		sliceutil.Map(rows, func(r readRow) string { return r.trigger }),
		sliceutil.Map(rows, func(r readRow) string { return r.result }),
		sliceutil.Map(rows, func(r readRow) []byte { return r.snapshot }))
}
