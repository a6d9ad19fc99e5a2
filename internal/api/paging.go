package api

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strconv"

	"github.com/awda/awda/workflow/shop"
)

// Paging asks for one page of a list.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"200" default:"50"`
	Cursor string `query:"cursor" maxLength:"1000" doc:"The next_cursor of the page before."`
}

// page gets the page that was asked for, and the cursor of the next if there is
// one. Fetch returns the rows that follow a position, which is zero at the start.
func page[Row, Position any](
	paging Paging, fetch func(after Position, limit int) ([]Row, error), position func(Row) Position,
) (rows []Row, next *string, err error) {
	after, err := decodeCursor[Position](paging.Cursor)
	if err != nil {
		return nil, nil, err
	}
	rows, err = fetch(after, paging.Limit+1)
	if err != nil || len(rows) <= paging.Limit {
		return rows, nil, err
	}
	last, err := json.Marshal(position(rows[paging.Limit-1]))
	return rows[:paging.Limit], new(base64.RawURLEncoding.EncodeToString(last)), err
}

func decodeCursor[Position any](cursor string) (position Position, err error) {
	if cursor == "" {
		return position, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || bytes.Contains(text, []byte(`\u0000`)) || json.Unmarshal(text, &position) != nil {
		return position, shop.FieldErrors{{Field: "query.cursor", Problem: "must be a next_cursor of this list"}}
	}
	return position, nil
}

// serial is the id of a row that Awda numbers. Like every id, it is shown as text.
type serial string

func serialOf(id int64) serial { return serial(strconv.FormatInt(id, 10)) }
