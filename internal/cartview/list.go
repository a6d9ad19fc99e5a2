package cartview

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// maxFound bounds a search, which has no pages.
const maxFound = 200

// Query selects a page of a store's carts, those heard of last coming first.
type Query struct {
	Kind        shop.Kind        // empty for both
	State       workflow.State   // empty for all
	Reasons     []policy.Reason  // any of them; an empty one is ignored, and none means all
	Flood       workflow.FloodID // empty for all
	From, To    time.Time        // when they were heard of, To excluded; zero for no bound
	Changed     time.Time        // the earliest ChangedAt; zero for no bound
	OldestFirst bool
	After       Position // zero for the first page
	Limit       int
}

// Position is a cart's place in a list.
type Position struct {
	HeardAt time.Time   `json:"t"`
	ID      shop.CartID `json:"id"`
}

// Position returns the cart's place in a list.
func (s Summary) Position() Position { return Position{HeardAt: s.HeardAt, ID: s.ID} }

// fewChanges is up to how many closed carts are found by when they changed, and then sorted. If more have changed, it is
// cheaper to pass over the others in the list's own order.
const fewChanges = 2000

// changedClosedSQL is the closed carts that have changed since a time, from the index carts_closed.
var changedClosedSQL = `
	SELECT * FROM carts WHERE store_id = @store AND state NOT IN ` + db.OneOf(workflow.OpenStates()) + ` AND changed_at >= @changed
	ORDER BY changed_at`

// Carts lists carts.
func (v Views) Carts(ctx context.Context, store shop.StoreID, query Query) (carts []Summary, err error) {
	err = db.Tx(ctx, v.Pool, func(tx pgx.Tx) (err error) {
		var byChange bool
		if !query.Changed.IsZero() {
			byChange, err = db.One(ctx, tx, pgx.RowTo[bool], `SELECT NOT EXISTS (`+changedClosedSQL+` OFFSET @few)`,
				pgx.NamedArgs{"store": store, "changed": query.Changed, "few": fewChanges})
		}
		if err == nil {
			sql, args := query.statement(store, byChange)
			carts, err = db.Collect(ctx, tx, scanSummary, sql, args)
		}
		return err
	})
	return carts, err
}

// statement reads a page from each state's or reason's index, and merges them. With byChange it does so only for the open
// states, and finds the closed carts by when they changed.
func (query Query) statement(store shop.StoreID, byChange bool) (string, pgx.NamedArgs) {
	beyond, order := `< (coalesce(@after_time::timestamptz, 'infinity'), @after)`, `heard_at DESC, id DESC`
	if query.OldestFirst {
		beyond, order = `> (coalesce(@after_time::timestamptz, '-infinity'), @after)`, `heard_at, id`
	}
	matches := `(heard_at, id) ` + beyond + ` AND @state IN ('', state) AND (@flood = '' OR @flood = to_hex(likeness))
		AND heard_at >= coalesce(@from::timestamptz, '-infinity') AND heard_at < coalesce(@to::timestamptz, 'infinity')
		AND changed_at >= coalesce(@changed::timestamptz, '-infinity')`
	if query.Kind != "" { // spelled out, or the index of unpaid orders could not be used
		matches += ` AND ` + IsKind("id", query.Kind)
	}
	states, reasons := workflow.States(), sliceutil.Strings(sliceutil.Without(query.Reasons, []policy.Reason{""}))
	var closed string
	if byChange {
		if len(reasons) > 0 {
			matches += ` AND reason || '' = ANY(@reasons)` // not a bare column, or the reason's index might be read instead
		}
		states, closed = workflow.OpenStates(), `UNION ALL SELECT * FROM (`+changedClosedSQL+` OFFSET 0) closed WHERE `+matches
	}
	if query.State != "" {
		states = sliceutil.WithoutFunc(states, func(state workflow.State) bool { return state != query.State })
	}
	wanted, index := sliceutil.Strings(states), `state = wanted`
	if len(reasons) > 0 && !byChange {
		wanted, index = reasons, `reason = wanted AND reason <> ''`
	}
	return fmt.Sprintf(`
		SELECT `+summaryColumns+`
		FROM (
			SELECT page.* FROM unnest(@wanted::text[]) wanted, LATERAL (
				SELECT * FROM carts WHERE %[1]s AND store_id = @store AND %[2]s ORDER BY %[3]s LIMIT @limit) page
			%[4]s
			ORDER BY %[3]s LIMIT @limit
		) c
		ORDER BY %[3]s`, index, matches, order, closed), pgx.NamedArgs{
			"store": store, "wanted": wanted, "state": query.State, "reasons": reasons, "flood": query.Flood, "limit": query.Limit,
			"after_time": db.Time(query.After.HeardAt), "after": query.After.ID,
			"from": db.Time(query.From), "to": db.Time(query.To), "changed": db.Time(query.Changed),
		}
}

// IsKind returns the SQL condition that a column holds the id of one kind of cart.
func IsKind(column string, kind shop.Kind) string {
	if kind == shop.UnpaidOrder {
		return `kind(` + column + `) = 'unpaid_order'`
	}
	return `kind(` + column + `) = 'cart'`
}

// Find returns the carts, newest first, that a text could name: as a cart's, an unpaid order's or a
// customer's id, an unpaid order's number, a phone number or an email address, however it was typed.
func (v Views) Find(ctx context.Context, store shop.StoreID, text string) ([]Summary, error) {
	id := shop.LatinDigits(strings.TrimSpace(text))
	person := shop.Person{Customer: shop.CustomerID(id)}
	person.Phone, _ = shop.ParsePhone(text) // what is no address matches none
	person.Email, _ = shop.ParseEmail(text)
	ids, err := db.Collect(ctx, v.Pool, pgx.RowTo[shop.CartID],
		db.ForEach("$2", `SELECT cart_id FROM cart_people WHERE store_id = $1 AND identifier = wanted`)+`
		UNION ALL SELECT $4 || id FROM orders WHERE store_id = $1 AND number = $5 AND unpaid_at IS NOT NULL LIMIT $3`,
		store, sliceutil.Strings(person.Identifiers(v.Hasher, store)), maxFound, shop.OrderID("").CartID(), strings.TrimPrefix(id, "#"))
	if err != nil {
		return nil, err
	}
	carts, err := v.Lookup(ctx, store, sliceutil.SortedSet(ids, []shop.CartID{shop.CartID(id), shop.OrderID(id).CartID()}))
	slices.SortFunc(carts, func(a, b Summary) int { return b.HeardAt.Compare(a.HeardAt) })
	return carts, err
}

// CartsStoppedBy returns the open carts that get no reminder while a stop with some
// names waits in the inbox: those that it names, its people's, and their other carts.
func (v Views) CartsStoppedBy(ctx context.Context, store shop.StoreID, names []shop.Identifier) ([]shop.CartID, error) {
	if len(names) == 0 {
		return nil, nil
	}
	cartsOf := func(people string) string {
		return db.ForEach(people, `SELECT cart_id FROM cart_people WHERE store_id = $1 AND identifier = wanted`)
	}
	named := `SELECT substr(name, 6) FROM unnest($2::text[]) name WHERE name LIKE 'cart:%' UNION ` + cartsOf("$2")
	theirPeople := db.ForEach(`ARRAY(`+named+`)`, `SELECT unnest(identifiers) FROM carts WHERE store_id = $1 AND id = wanted`)
	return db.Collect(ctx, v.Pool, pgx.RowTo[shop.CartID],
		db.ForEach(`ARRAY(`+named+` UNION `+cartsOf(`ARRAY(`+theirPeople+`)`)+`)`,
			`SELECT id FROM carts WHERE store_id = $1 AND id = wanted AND state = ANY($3)`)+` ORDER BY 1 LIMIT $4`,
		store, sliceutil.Strings(names), sliceutil.Strings(workflow.OpenStates()), maxFound)
}

// Backfill counts the carts from before a store went live, or would now, that a
// policy's backfill lets in. Some may still lack consent or a channel.
func (v Views) Backfill(ctx context.Context, store shop.Store, document policy.Document) (carts int, err error) {
	now := v.Now()
	start := store.StartedAt
	if start.Equal(store.InstalledAt) && store.Mode == shop.Shadow {
		start = now
	}
	since := start.Add(-time.Duration(document.Backfill))
	if oldest := now.Add(-time.Duration(document.MaxCartAge)); oldest.After(since) {
		since = oldest
	}
	return db.One(ctx, v.Pool, pgx.RowTo[int], `
		SELECT count(*) FROM carts
		WHERE store_id = $1 AND (state = ANY($2) OR reason = ANY($3) AND reason <> '') AND last_activity >= $4 AND last_activity < $5
			AND kind(id) = 'cart'`,
		store.ID, sliceutil.Strings([]workflow.State{workflow.Observed, workflow.Scheduled}),
		sliceutil.Strings(workflow.MendableReasons()), since, start)
}
