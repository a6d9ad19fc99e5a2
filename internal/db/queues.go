package db

import (
	"fmt"
	"strings"
)

// DueLanes returns the query for the lanes of a queue that have a row due by $1.
// It hops from lane to lane in an index on (lane, due), limited to the rows that
// match queued, so a backlog costs it nothing. The arguments are SQL.
func DueLanes(table, lane, due, queued string) string {
	return fmt.Sprintf(`
		WITH RECURSIVE earliest AS (
			(SELECT %[2]s, %[3]s FROM %[1]s WHERE %[4]s ORDER BY %[2]s, %[3]s LIMIT 1)
			UNION ALL
			SELECT next.* FROM earliest, LATERAL (
				SELECT %[2]s, %[3]s FROM %[1]s WHERE %[4]s AND (%[2]s) > (%[5]s) ORDER BY %[2]s, %[3]s LIMIT 1) next
		)
		SELECT %[2]s FROM earliest WHERE %[3]s <= $1`,
		table, lane, due, queued, "earliest."+strings.ReplaceAll(lane, ", ", ", earliest."))
}
