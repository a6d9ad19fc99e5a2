package embeddedpg

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
)

func TestClientIsOfTheServersVersion(t *testing.T) {
	install := func(version string) string {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		assert.NoError(t, err)
		assert.NoError(t, os.WriteFile(filepath.Join(dir, "pg_dump"), []byte("#!/bin/sh\necho 'pg_dump (PostgreSQL) "+version+"'\n"), 0o700))
		return dir
	}
	newer, own := install("18.1"), install("15.14 (Debian 15.14-0+deb12u1)")
	dirs := []string{newer, own}
	if path, err := findClient(t.Context(), "pg_dump", 15, dirs); err != nil || path != filepath.Join(own, "pg_dump") {
		t.Errorf("got %q, %v; want the one in %s", path, err, own)
	}
	_, err := findClient(t.Context(), "pg_dump", 16, dirs)
	assert.ErrorContains(t, err, "pg_dump 16 is not installed; install it (apt-get install postgresql-client-16")
}
