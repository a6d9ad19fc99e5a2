package app

import (
	"testing"

	"github.com/go-chi/chi/v5"
)

// Router wires an Awda without starting it, and returns its routes.
func Router(t *testing.T, config Config) chi.Routes {
	t.Helper()
	app := new(App)
	t.Cleanup(func() { _ = app.Stop() }) // it only closes the database's pools
	pool, keyring, err := app.openDatabase(t.Context(), &config)
	if err != nil {
		t.Fatal(err)
	}
	parts, err := wire(config, pool, app.longWork, keyring)
	if err != nil {
		t.Fatal(err)
	}
	return parts.routes().(chi.Routes)
}
