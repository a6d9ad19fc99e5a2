package db

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// mergeQueries returns one query that runs the same SELECT for each of several lists of arguments, and that gives each its own
// rows. It reports false if an argument is not plain.
func mergeQueries(same []*pgx.QueuedQuery) (*pgx.QueuedQuery, bool) {
	types, columns := make([]string, len(same[0].Arguments)), make([]any, len(same[0].Arguments))
	for i := range columns {
		column := make([]string, len(same))
		for n, query := range same {
			text, sqlType := asText(reflect.ValueOf(query.Arguments[i]))
			if sqlType == "" || n > 0 && sqlType != types[i] {
				return nil, false
			}
			column[n], types[i] = text, sqlType
		}
		columns[i] = column
	}
	merged := &pgx.QueuedQuery{SQL: forEachCaller(same[0].SQL, types), Arguments: columns}
	merged.Query(func(rows pgx.Rows) error {
		all := &mergedRows{Rows: rows, more: rows.Next()}
		for n, query := range same {
			own := &callerRows{mergedRows: all, caller: strconv.Itoa(n + 1)}
			if query.Fn != nil {
				if err := query.Fn(results{rows: own}); err != nil {
					return err
				}
			}
			own.Close()
		}
		return nil
	})
	return merged, true
}

var quoteInArray = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// asText returns an argument as text that casts to an SQL type. The type is empty unless the argument is plain: a text, a whole
// number, a time, or a list of such.
func asText(value reflect.Value) (text, sqlType string) {
	switch kind := value.Kind(); {
	case kind == reflect.String:
		return value.String(), "text"
	case (kind == reflect.Int || kind == reflect.Int64) && value.Type() != reflect.TypeFor[time.Duration]():
		return strconv.FormatInt(value.Int(), 10), "bigint"
	case kind == reflect.Struct:
		if at, ok := reflect.TypeAssert[time.Time](value); ok {
			return at.UTC().Format("2006-01-02 15:04:05.999999Z"), "timestamptz"
		}
	case kind == reflect.Slice && !value.IsNil():
		if _, sqlType = asText(reflect.Zero(value.Type().Elem())); sqlType != "" {
			elements := make([]string, value.Len())
			for i := range elements {
				text, _ = asText(value.Index(i))
				elements[i] = `"` + quoteInArray.Replace(text) + `"`
			}
			return "{" + strings.Join(elements, ",") + "}", sqlType + "[]"
		}
	}
	return "", ""
}

var (
	parameter = regexp.MustCompile(`\$(\d+)`)
	rewritten sync.Map // the results of forEachCaller
)

// forEachCaller rewrites a query to take an array of texts in place of each argument, and to run once for each position in
// those arrays. It adds a last column with that position.
func forEachCaller(sql string, types []string) string {
	key := [2]string{sql, strings.Join(types, " ")}
	if found, ok := rewritten.Load(key); ok {
		return fmt.Sprint(found)
	}
	var arrays, names, casts []string
	for i, sqlType := range types {
		name := "argument" + strconv.Itoa(i+1)
		arrays, names, casts = append(arrays, fmt.Sprintf("$%d::text[]", i+1)), append(names, name), append(casts, name+"::"+sqlType)
	}
	merged := fmt.Sprintf(`
		SELECT answer.*, caller.caller_number::text
		FROM (SELECT %s, caller_number FROM unnest(%s) WITH ORDINALITY AS t (%s, caller_number) OFFSET 0) caller,
			LATERAL (SELECT * FROM (%s) query OFFSET 0) answer`,
		strings.Join(casts, ", "), strings.Join(arrays, ", "), strings.Join(names, ", "), parameter.ReplaceAllString(sql, "(caller.argument$1)"))
	rewritten.Store(key, merged)
	return merged
}

// mergedRows are the rows of all callers, which come caller by caller.
type mergedRows struct {
	pgx.Rows
	more bool // there is a current row
}

// callerRows are one caller's rows, without the last column.
type callerRows struct {
	*mergedRows
	caller string
	given  bool // the caller has had the current row
}

func (r *callerRows) Next() bool {
	if r.given {
		r.more = r.Rows.Next()
	}
	values := r.Rows.RawValues()
	r.given = r.more && string(values[len(values)-1]) == r.caller
	return r.given
}

func (r *callerRows) Close() {
	for r.Next() {
		continue
	}
}

func (r *callerRows) Scan(targets ...any) error {
	return r.Rows.Scan(append(slices.Clip(targets), nil)...)
}
func (r *callerRows) RawValues() [][]byte { return withoutLast(r.Rows.RawValues()) }

func (r *callerRows) FieldDescriptions() []pgconn.FieldDescription {
	return withoutLast(r.Rows.FieldDescriptions())
}

func (r *callerRows) Values() ([]any, error) {
	values, err := r.Rows.Values()
	return withoutLast(values), err
}

func withoutLast[T any](list []T) []T { return list[:max(0, len(list)-1)] }
