// Package paging cuts lists into pages by opaque cursors.
package paging

import (
	"bytes"
	"encoding/base64"
	"encoding/json"

	"github.com/awda/awda/shop"
)

var errBadCursor = shop.NewProblem("bad_cursor", "must be a next_cursor of this list")

// Page is a part of a list.
type Page[Row any] struct {
	Rows []Row
	Next string // the cursor of the next page; empty on the last
}

// Fetch returns the page that a cursor leads to, or the first page if the cursor is empty. The function rows loads the
// rows that follow a position, which is the zero value for the first page. The function position gives a row's position.
func Fetch[Row, Position any](
	cursor string, limit int, rows func(after Position, limit int) ([]Row, error), position func(Row) Position,
) (Page[Row], error) {
	var after Position
	if err := Decode(cursor, &after); err != nil {
		return Page[Row]{}, err
	}
	found, err := rows(after, limit+1)
	if err != nil || len(found) <= limit {
		return Page[Row]{Rows: found}, err
	}
	next, err := Encode(position(found[limit-1]))
	return Page[Row]{Rows: found[:limit], Next: next}, err
}

// Encode makes a cursor of a position.
func Encode[Position any](position Position) (string, error) {
	text, err := json.Marshal(position)
	return base64.RawURLEncoding.EncodeToString(text), err
}

// Decode reads a cursor's position. An empty cursor leaves it as it is.
func Decode[Position any](cursor string, position *Position) error {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	holdsNUL := bytes.Contains(bytes.ReplaceAll(text, []byte(`\\`), nil), []byte(`\u0000`))
	if cursor != "" && (err != nil || holdsNUL || json.Unmarshal(text, position) != nil) {
		return BadCursor()
	}
	return nil
}

// BadCursor refuses a cursor that the list did not give out.
func BadCursor() error {
	return shop.Refuse("query.cursor", errBadCursor)
}
