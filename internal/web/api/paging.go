package api

import (
	"strconv"

	"github.com/awda/awda/internal/base/paging"
)

// Paging asks for one page of a list.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"200" default:"50"`
	Cursor string `query:"cursor" maxLength:"1000" doc:"The next_cursor of the page before."`
}

// fetchPage gets the page that was asked for, and the cursor of the next if there is one.
func fetchPage[Row, Position any](
	asked Paging, fetch func(after Position, limit int) ([]Row, error), position func(Row) Position,
) (rows []Row, next *string, err error) {
	found, err := paging.Fetch(asked.Cursor, asked.Limit, fetch, position)
	if found.Next != "" {
		next = &found.Next
	}
	return found.Rows, next, err
}

// textID is the id of a row that Awda numbers. Like every id in the API, it is shown as a string.
type textID string

func textIDOf[ID ~int64](id ID) textID { return textID(strconv.FormatInt(int64(id), 10)) }
