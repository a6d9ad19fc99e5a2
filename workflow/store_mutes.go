package workflow

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// muteTable knows which customers have switched the store's notifications off.
type muteTable struct {
	known   map[shop.Identifier]mute
	changed []shop.Identifier
}

type mute struct {
	muted bool
	asOf  time.Time
}

func (l *muteTable) load(reads *pgx.Batch, store shop.StoreID, people []shop.Identifier) {
	l.known = map[shop.Identifier]mute{}
	var (
		customer shop.Identifier
		row      mute
	)
	query := reads.Queue(db.ForEach("$2", `SELECT identifier, muted, as_of FROM customers WHERE store_id = $1 AND identifier = wanted`),
		store, sliceutil.Strings(people))
	db.EachRow(query, []any{&customer, &row.muted, &row.asOf}, func() error {
		l.known[customer] = row
		return nil
	})
}

// set keeps the newer of two settings. If both are from the same second, it keeps the one that mutes.
func (l *muteTable) set(customer shop.Identifier, muted bool, at time.Time) {
	if known := l.known[customer]; at.After(known.asOf) || at.Equal(known.asOf) && muted {
		l.known[customer] = mute{muted: muted, asOf: at}
		l.changed = append(l.changed, customer)
	}
}

func (l *muteTable) covers(people []shop.Identifier) bool {
	return slices.ContainsFunc(people, func(person shop.Identifier) bool { return l.known[person].muted })
}

func (l *muteTable) save(writes *pgx.Batch, store shop.StoreID) {
	if len(l.changed) == 0 {
		return
	}
	rows := sliceutil.SortedSet(l.changed)
	writes.Queue(`
		INSERT INTO customers (store_id, identifier, muted, as_of) SELECT $1, * FROM unnest($2::text[], $3::bool[], $4::timestamptz[])
		ON CONFLICT (store_id, identifier) DO UPDATE SET muted = excluded.muted, as_of = excluded.as_of`, store,
		sliceutil.Strings(rows),
		sliceutil.Map(rows, func(id shop.Identifier) bool { return l.known[id].muted }),
		db.Times(rows, func(id shop.Identifier) time.Time { return l.known[id].asOf }))
}
