package db

import (
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/awda/awda/shop"
)

// merge makes one batch of several stores' lists of statements. Each list keeps its order. Starting a statement costs
// PostgreSQL more than a few rows do, so one that several lists have runs only once if it is of one of these kinds:
//
//   - A write whose first argument is a [StoreColumn] gets all the stores' rows.
//   - A SELECT with plain arguments is run for each store's arguments in turn, inside one statement (merge_queries.go).
//   - A SET needs no repeating.
func merge(lists [][]*pgx.QueuedQuery) *pgx.Batch {
	var merged pgx.Batch
	for {
		lists = slices.DeleteFunc(lists, func(list []*pgx.QueuedQuery) bool { return len(list) == 0 })
		if len(lists) == 0 {
			return &merged
		}
		var same []*pgx.QueuedQuery
		sql := nextSQL(lists)
		for i, list := range lists {
			if list[0].SQL == sql {
				same, lists[i] = append(same, list[0]), list[1:]
			}
		}
		merged.QueuedQueries = append(merged.QueuedQueries, mergeSame(same)...)
	}
}

// nextSQL returns the first statement of one of the lists. It prefers one that no list has yet to come to, so that a list
// with a statement more than the others falls back into step with them.
func nextSQL(lists [][]*pgx.QueuedQuery) string {
	var tried []string
	for _, list := range lists {
		sql := list[0].SQL
		if slices.Contains(tried, sql) {
			continue
		}
		comesLater := func(other []*pgx.QueuedQuery) bool {
			return slices.IndexFunc(other, func(q *pgx.QueuedQuery) bool { return q.SQL == sql }) > 0
		}
		if tried = append(tried, sql); !slices.ContainsFunc(lists, comesLater) {
			return sql
		}
	}
	return tried[0]
}

func mergeSame(same []*pgx.QueuedQuery) []*pgx.QueuedQuery {
	first := same[0]
	sql := strings.TrimSpace(first.SQL)
	switch {
	case len(same) == 1:
	case len(first.Arguments) == 0:
		if strings.HasPrefix(sql, "SET ") && first.Fn == nil {
			return same[:1]
		}
	case reflect.TypeOf(first.Arguments[0]) == reflect.TypeFor[StoreColumn]():
		return []*pgx.QueuedQuery{mergeWrites(same)}
	case strings.HasPrefix(sql, "SELECT "):
		if query, ok := mergeQueries(same); ok {
			return []*pgx.QueuedQuery{query}
		}
	}
	return same
}

// StoreColumn gives the store of each of some rows. As the first argument of a write, it says that all the other arguments are
// further columns of the same rows, and that the statement would be as right for the rows of many stores. Such a write
// returns no rows, and its count of affected rows shows only whether that was all of them.
type StoreColumn []string

// ColumnOfStore returns the StoreColumn of some rows of one store.
func ColumnOfStore[Row any](store shop.StoreID, rows []Row) StoreColumn {
	return slices.Repeat([]string{string(store)}, len(rows))
}

func mergeWrites(same []*pgx.QueuedQuery) *pgx.QueuedQuery {
	columns := make([]any, len(same[0].Arguments))
	for i, first := range same[0].Arguments {
		column := reflect.Zero(reflect.TypeOf(first))
		for _, write := range same {
			column = reflect.AppendSlice(column, reflect.ValueOf(write.Arguments[i]))
		}
		columns[i] = column.Interface()
	}
	rows := func(arguments []any) int { return reflect.ValueOf(arguments[0]).Len() }
	merged := &pgx.QueuedQuery{SQL: same[0].SQL, Arguments: columns}
	merged.Exec(func(tag pgconn.CommandTag) error {
		for _, write := range same {
			if write.Fn == nil {
				continue
			}
			var own results
			if int(tag.RowsAffected()) == rows(columns) {
				own.affected = rows(write.Arguments)
			}
			if err := write.Fn(own); err != nil {
				return err
			}
		}
		return nil
	})
	return merged
}
