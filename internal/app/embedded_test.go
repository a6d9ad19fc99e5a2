package app_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// The steps share one cluster, since making one takes seconds.
func TestEmbeddedDatabase(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	keyFile, tokenFile := filepath.Join(dir, "secret-key"), filepath.Join(dir, "admin-token")
	w := worldtest.New(t, func(c *app.Config) { c.DatabaseURL, c.DataDir, c.SecretKey, c.AdminToken = "", dir, nil, "" })
	key, token := readFile(t, keyFile), strings.TrimSpace(readFile(t, tokenFile))

	store := w.OpenStore("Store")
	storePath := "/api/v1" + store.Path("")
	w.Deliver(store.Authorized())
	w.Await("the store", func() bool { return w.Fetch(http.MethodGet, w.URL()+storePath, token, "").Status == http.StatusOK })

	t.Run("is private", func(t *testing.T) {
		for path, want := range map[string]fs.FileMode{dir: 0o700, filepath.Join(dir, "postgres"): 0o700, keyFile: 0o600, tokenFile: 0o600} {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
				t.Errorf("%s: got %v, %v, want mode %v", path, info, err, want)
			}
		}
	})
	t.Run("serves one process", func(t *testing.T) {
		_ = wantRefusal(t, w.Config, embeddedpg.ErrInUse.Error())
	})

	stopWithItsServer(t, w, dir)

	t.Run("refuses a wrong key", func(t *testing.T) {
		config := w.Config
		config.SecretKey = []string{seal.NewKey()}
		_ = wantRefusal(t, config, "AWDA_SECRET_KEY is wrong")
	})
	t.Run("does not replace a lost key", func(t *testing.T) {
		if err := os.Remove(keyFile); err != nil {
			t.Fatal(err)
		}
		_ = wantRefusal(t, w.Config, "AWDA_SECRET_KEY: missing", keyFile)
		if _, err := os.Stat(keyFile); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a new key file was made: %v", err)
		}
		writeFile(t, keyFile, key)
	})
	t.Run("refuses an empty token", func(t *testing.T) {
		writeFile(t, tokenFile, "\n")
		_ = wantRefusal(t, w.Config, "AWDA_ADMIN_TOKEN: missing", tokenFile)
		writeFile(t, tokenFile, token)
	})

	w.AddProcess()
	wantStatus(t, w, storePath, token, http.StatusOK)
	if readFile(t, keyFile) != key {
		t.Error("the restart changed the key")
	}
}

func stopWithItsServer(t *testing.T, w *world.World, dir string) {
	t.Helper()
	pid := serverPID(t, dir)
	if err := syscall.Kill(pid, 0); err != nil {
		t.Fatalf("PostgreSQL is not running: %v", err)
	}
	w.StopProcesses()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("PostgreSQL outlived Awda: %v", err)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
