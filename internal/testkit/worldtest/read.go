package worldtest

import (
	"net/http"

	"github.com/awda/awda/internal/sandbox/world"
)

// Get reads something of a store's from the API.
func Get[T any](s *world.Store, path string) T {
	s.World.Host.Helper()
	return world.Decode[T](s.World, s.World.Must(http.MethodGet, s.Path(path), ""))
}

// Rows counts a table's rows.
func Rows(w *world.World, table string) (rows int) {
	w.Host.Helper()
	if err := w.Pool.QueryRow(w.Host.Context(), `SELECT count(*) FROM `+table).Scan(&rows); err != nil {
		w.Host.Fatalf("count %s: %v", table, err)
	}
	return rows
}
