package db

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Due returns the function that lists the lanes of a queue that have work now. In the
// query, $1 is the business time, and the columns are the lane's fields in their order.
func Due[Lane any](pool *pgxpool.Pool, now func() time.Time, sql string) func(context.Context) ([]Lane, error) {
	return func(ctx context.Context) ([]Lane, error) {
		return InOrder(ctx, pool, pgx.RowToStructByPos[Lane], sql, now())
	}
}

// DueStores is Due for a queue whose lanes are stores.
func DueStores(pool *pgxpool.Pool, now func() time.Time, sql string) func(context.Context) ([]shop.StoreID, error) {
	return func(ctx context.Context) ([]shop.StoreID, error) {
		return InOrder(ctx, pool, pgx.RowTo[shop.StoreID], sql, now())
	}
}

// DueLanes returns the query for the lanes of a queue that have a row due by $1. The arguments are SQL: the table, the
// lane's columns, the due time's column, and the condition that queued rows match.
//
// It must run through InOrder. It needs an index on (half_hour_of(due), lane..., due) WHERE queued, with the lane's columns in the
// same order and no other between them. A change of a lane's columns must replace that index. Claims do not use it, so theirs
// may have any order.
//
// The query reads one row for each half-hour in which a lane has due rows, however many those are. Of the rows that are not
// due, it passes over this half-hour's inside the index, and never reaches the later ones.
func DueLanes(table, lane, due, queued string) string {
	// The subqueries hide the time from the planner. If it expected no due row, it might read all of the claims' index instead.
	first := func(after string) string {
		return fmt.Sprintf(`
			SELECT half_hour_of(%[3]s) AS half_hour, %[2]s FROM %[1]s
			WHERE %[4]s AND half_hour_of(%[3]s) <= (SELECT half_hour_of($1)) AND %[3]s <= (SELECT $1::timestamptz) AND %[5]s
			ORDER BY half_hour_of(%[3]s), %[2]s LIMIT 1`, table, lane, due, queued, after)
	}
	afterFound := fmt.Sprintf(`(half_hour_of(%s), %s) > (found.half_hour, %s)`, due, lane, qualify("found", lane))
	return `
		WITH RECURSIVE found AS ((` + first("true") + `) UNION ALL SELECT next.* FROM found, LATERAL (` + first(afterFound) + `) next)
		SELECT DISTINCT ` + lane + ` FROM found`
}

// FreeLanes is DueLanes for a queue with leases. It leaves out the rows that are
// being worked on, or every process would try to claim them at every poll.
func FreeLanes(table, lane, due, queued string) string {
	return DueLanes(table, lane, due, queued+" AND "+unleased)
}

// PromptLanes is DueLanes for a queue whose rows are nearly always due as soon as they are added. It reads the first row of
// every lane that has any. In return it needs only the index on (lane..., due) that the queue's claims use.
func PromptLanes(table, lane, due, queued string) string {
	return fmt.Sprintf(`
		WITH RECURSIVE earliest AS (
			(SELECT %[2]s, %[3]s FROM %[1]s WHERE %[4]s ORDER BY %[2]s, %[3]s LIMIT 1)
			UNION ALL
			SELECT next.* FROM earliest, LATERAL (
				SELECT %[2]s, %[3]s FROM %[1]s WHERE %[4]s AND (%[2]s) > (%[5]s) ORDER BY %[2]s, %[3]s LIMIT 1) next
		)
		SELECT %[2]s FROM earliest WHERE %[3]s <= $1`, table, lane, due, queued, qualify("earliest", lane))
}

func qualify(table, columns string) string {
	return table + "." + strings.ReplaceAll(columns, ", ", ", "+table+".")
}

// OneOf returns a list of constants for IN. A partial index serves a query only if its text has them, and not its arguments.
func OneOf[Word ~string](words []Word) string {
	return "('" + strings.Join(sliceutil.Strings(words), "', '") + "')"
}

const unleased = `(lease_until IS NULL OR lease_until <= now())`

// ForEach returns a query that runs another once for each element of an array of text, in the array's
// order. The inner query calls the element "wanted". Use it instead of "key = ANY(array)", for which
// PostgreSQL may scan all of a store's rows, since it assumes that every store is of average size.
func ForEach(array, query string) string {
	return `SELECT found.* FROM unnest(` + array + `::text[]) wanted, LATERAL (` + query + ` OFFSET 0) found`
}

// Unleased returns the condition for an UPDATE that claims rows: the first few of
// a table that match, whose lease is over and that nobody has locked. Such an
// UPDATE never waits. The arguments are SQL.
func Unleased(table, matches, order, limit string) string {
	return fmt.Sprintf(`ctid = ANY(ARRAY(
		SELECT ctid FROM %s WHERE %s AND %s
		ORDER BY %s LIMIT %s FOR UPDATE SKIP LOCKED))`, table, matches, unleased, order, limit)
}

// inOrderSettings makes a statement follow an index. A queue's statistics are always out of date. With them PostgreSQL may
// choose to sort every queued row, and may think that so costly that it compiles the statement, which takes a second.
const inOrderSettings = `SELECT set_config(name, 'off', true)
	FROM unnest('{enable_sort,enable_seqscan,enable_bitmapscan,jit}'::text[]) name`

// InOrder is Collect for a query that must take its rows in an index's order, such as one that asks a queue what is due.
func InOrder[T any](ctx context.Context, pool *pgxpool.Pool, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	return collectAfter(ctx, pool, inOrderSettings, scan, sql, args)
}

// Claim is InOrder for a statement that leases rows of a queue. Its commit does not wait for the disk: if the server crashes
// and loses a lease, the row is simply claimed again.
func Claim[T any](ctx context.Context, pool *pgxpool.Pool, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	return collectAfter(ctx, pool, inOrderSettings+` UNION ALL SELECT set_config('synchronous_commit', 'off', true)`, scan, sql, args)
}

// lookupSettings keeps one plan that follows the indexes. PostgreSQL would otherwise plan a query with an array anew each time.
// A table with no index then seems so costly that the query would be compiled, which takes a quarter of a second.
const lookupSettings = `SELECT set_config('plan_cache_mode', 'force_generic_plan', true),
	set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`

// Lookup is Collect for a frequent query of a few rows by their keys, which would cost more to plan than to run.
func Lookup[T any](ctx context.Context, pool *pgxpool.Pool, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	return collectAfter(ctx, pool, lookupSettings, scan, sql, args)
}

func collectAfter[T any](
	ctx context.Context, pool *pgxpool.Pool, settings string, scan pgx.RowToFunc[T], sql string, args []any,
) ([]T, error) {
	var (
		rows       []T
		statements pgx.Batch // one round trip, and one transaction
	)
	statements.Queue(settings)
	Queue(&statements, &rows, scan, sql, args...)
	if err := pool.SendBatch(ctx, &statements).Close(); err != nil {
		return nil, err
	}
	return rows, nil
}

// Overwrite returns the assignments with which an upsert takes its new values for
// a list of columns.
func Overwrite(columns string) string {
	return strings.Join(sliceutil.Map(strings.Fields(strings.ReplaceAll(columns, ",", " ")), func(name string) string {
		return name + " = excluded." + name
	}), ", ")
}
