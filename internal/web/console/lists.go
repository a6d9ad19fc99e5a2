package console

import "github.com/awda/awda/internal/base/paging"

const pageSize = 25

// list gets the page of a list that the visit's cursor leads to.
func list[Row, Position any](
	v *visit, rows func(after Position, limit int) ([]Row, error), position func(Row) Position,
) (paging.Page[Row], error) {
	return paging.Fetch(v.form.Get("cursor"), pageSize, rows, position)
}
