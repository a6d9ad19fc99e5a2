// Package paging cuts lists into pages by opaque cursors.
package paging

import (
	"bytes"
	"encoding/base64"
	"encoding/json"

	"github.com/awda/awda/workflow/shop"
)

// Page is a part of a list.
type Page[Row any] struct {
	Rows []Row
	Next string // the cursor of the next page; empty on the last
}

// Fetch gets the page that a cursor leads to, or the first. Rows returns those that
// follow a position, which is zero at the start.
func Fetch[Row, Position any](cursor string, limit int, rows func(after Position, limit int) ([]Row, error), position func(Row) Position) (Page[Row], error) {
	var after Position
	if cursor != "" {
		text, err := base64.RawURLEncoding.DecodeString(cursor)
		if err != nil || bytes.Contains(text, []byte(`\u0000`)) || json.Unmarshal(text, &after) != nil {
			return Page[Row]{}, shop.FieldErrors{{Field: "query.cursor", Problem: "must be a next_cursor of this list"}}
		}
	}
	found, err := rows(after, limit+1)
	if err != nil || len(found) <= limit {
		return Page[Row]{Rows: found}, err
	}
	last, err := json.Marshal(position(found[limit-1]))
	return Page[Row]{Rows: found[:limit], Next: base64.RawURLEncoding.EncodeToString(last)}, err
}
