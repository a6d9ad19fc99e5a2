package migrations_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/awda/awda/migrations"
)

// A process calls Up before it uses the database. Here the URL's port is mistyped, so Up fails before it connects.
func ExampleUp() {
	switch err := migrations.Up(context.Background(), "postgres://awda:sesame@localhost:54e2/awda"); {
	case errors.Is(err, migrations.ErrNewer):
		fmt.Println("run the newer Awda")
	case err != nil:
		fmt.Println("not migrated; the error shows the password:", strings.Contains(err.Error(), "sesame"))
	default:
		fmt.Println("up to date")
	}
	// Output:
	// not migrated; the error shows the password: false
}
