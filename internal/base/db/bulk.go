package db

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Columns passes many rows to one statement, as one array parameter for each column. It keeps each column's name, SQL
// type and value on one line, so that they cannot fall out of step.
type Columns[Row any] []Column[Row]

// Column is one of Columns.
type Column[Row any] struct {
	name, sqlType string
	array         func([]Row) any
}

// Names returns the columns' names, separated by commas.
func (columns Columns[Row]) Names() string {
	return strings.Join(sliceutil.Map(columns, func(c Column[Row]) string { return c.name }), ", ")
}

// Table returns SQL for the rows as a table named t. The arrays are the parameters from number first on.
func (columns Columns[Row]) Table(first int) string {
	parameters := make([]string, len(columns))
	for i, c := range columns {
		parameters[i] = fmt.Sprintf("$%d::%s[]", first+i, c.sqlType)
	}
	return "unnest(" + strings.Join(parameters, ", ") + ") AS t (" + columns.Names() + ")"
}

// StoreTable is Table for a statement that stores can share. Its first column is store_id, and StoreArgs gives its arguments.
func (columns Columns[Row]) StoreTable() string {
	return slices.Concat(Columns[Row]{{name: "store_id", sqlType: "text"}}, columns).Table(1)
}

// StoreArgs returns the arguments that StoreTable reads, for one store's rows.
func (columns Columns[Row]) StoreArgs(rows []Row, store shop.StoreID) []any {
	return columns.Args(rows, ColumnOfStore(store, rows))
}

// Insert returns a statement that adds the rows of StoreTable to a table.
func (columns Columns[Row]) Insert(table string) string {
	return "INSERT INTO " + table + " (store_id, " + columns.Names() + ") SELECT * FROM " + columns.StoreTable()
}

// Args returns a statement's arguments: the leading ones, and then the arrays that Table reads.
func (columns Columns[Row]) Args(rows []Row, leading ...any) []any {
	return append(leading, sliceutil.Map(columns, func(c Column[Row]) any { return c.array(rows) })...)
}

// ColumnOf returns a column of any SQL type.
func ColumnOf[Row, Value any](name, sqlType string, value func(Row) Value) Column[Row] {
	return Column[Row]{name, sqlType, func(rows []Row) any { return sliceutil.Map(rows, value) }}
}

// TextColumn returns a column of text. It passes plain strings, which pgx encodes without reflection.
func TextColumn[Row any, T ~string](name string, value func(Row) T) Column[Row] {
	return ColumnOf(name, "text", func(row Row) string { return string(value(row)) })
}

// NullTextColumn returns a column of text in which the empty string is NULL.
func NullTextColumn[Row any, T ~string](name string, value func(Row) T) Column[Row] {
	return ColumnOf(name, "text", func(row Row) pgtype.Text { return Text(value(row)) })
}

// NullIntColumn returns a column of bigint in which zero is NULL.
func NullIntColumn[Row any, T ~int | ~int64](name string, value func(Row) T) Column[Row] {
	return ColumnOf(name, "bigint", func(row Row) pgtype.Int8 { return Int(value(row)) })
}

// TimeColumn returns a column of times in which the zero time is NULL.
func TimeColumn[Row any](name string, value func(Row) time.Time) Column[Row] {
	return ColumnOf(name, "timestamptz", func(row Row) pgtype.Timestamptz { return Time(value(row)) })
}
