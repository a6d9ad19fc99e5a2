package app_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// serverPID returns the process of the embedded database in a data directory.
func serverPID(t *testing.T, dir string) int {
	t.Helper()
	pid, err := strconv.Atoi(strings.Fields(readFile(t, filepath.Join(dir, "postgres", "data", "postmaster.pid")))[0])
	assert.NoError(t, err)
	return pid
}

func TestEmbeddedDatabaseIsStartedAgainOrAwdaExits(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	w := worldtest.New(t, func(c *app.Config) { c.DatabaseURL, c.DataDir = "", dir })
	store := w.OpenStore("Store")
	known := func() bool { return w.Call(http.MethodGet, store.Path(""), "").Status == http.StatusOK }
	w.Deliver(store.Authorized())
	w.Await("the store", known)

	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		pid := serverPID(t, dir)
		assert.NoError(t, syscall.Kill(pid, signal))
		w.Await("the server's end", func() bool { return syscall.Kill(pid, 0) != nil })
		w.Await("a new server to store a webhook", func() bool {
			return w.Post(store.Installed()) == http.StatusOK
		})
		w.Await("the store, as it was", known)
	}
	w.StopProcesses()

	config, ended := w.Config, make(chan error, 1)
	serving := onMessage(&config, "serving")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { ended <- app.Serve(ctx, config) }()
	select {
	case <-serving:
	case err := <-ended:
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(dir, "postgres", "data", "postgresql.auto.conf"), "no_such_setting = 1\n")
	assert.NoError(t, syscall.Kill(serverPID(t, dir), syscall.SIGKILL))
	err := <-ended
	assert.ErrorContains(t, err, "the embedded PostgreSQL is down after 5 restarts")
	assert.ErrorContains(t, err, "no_such_setting")
}

// onMessage replaces the logger by one that closes a channel when it is given a message.
func onMessage(config *app.Config, message string) <-chan struct{} {
	logged := make(chan struct{})
	config.Logger = slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.MessageKey && a.Value.String() == message {
			close(logged)
		}
		return a
	}}))
	return logged
}

func TestNoWebhookIsRefusedAfterAReadOnlySpell(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	admin, err := pgx.Connect(t.Context(), w.Config.DatabaseURL)
	assert.NoError(t, err)
	defer admin.Close(t.Context())
	setReadOnly := func(on bool) {
		const alter = `ALTER DATABASE %s SET default_transaction_read_only = %t`
		_, err := admin.Exec(t.Context(), fmt.Sprintf(alter, admin.Config().Database, on))
		assert.NoError(t, err)
	}

	setReadOnly(true)
	w.Await("Awda's sessions to be read-only", func() bool {
		_, err := admin.Exec(t.Context(), `
			SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND application_name <> ''`)
		assert.NoError(t, err)
		return postCarts(s, 20)[http.StatusOK] == 0
	})
	w.Await("a read during the spell", func() bool { return w.Call(http.MethodGet, s.Path(""), "").Status == http.StatusOK })

	setReadOnly(false)
	assert.Equal(t, "the answers afterwards", postCarts(s, 60), map[int]int{http.StatusOK: 60})
}

// postCarts posts the webhooks of new carts, and counts the answers by status.
func postCarts(s *world.Store, count int) map[int]int {
	statuses := map[int]int{}
	for range count {
		statuses[s.World.Post(s.CartAbandoned(s.PutCart(fakesalla.Cart{Shopper: s.NewShopper("Sara")})))]++
	}
	return statuses
}
