package app_test

import (
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// idleConfig returns a valid configuration for tests in which Awda calls no other service.
func idleConfig(t *testing.T) app.Config {
	const nobody = "http://127.0.0.1:0"
	return app.Config{
		Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
		Settings: app.Settings{
			DataDir: t.TempDir() + "/data", Listen: "127.0.0.1:0",
			SallaAPIURL: nobody, SallaAccountsURL: nobody, SallaDashboardURL: nobody,
			KeepEvents: 720 * time.Hour, KeepCarts: 9528 * time.Hour, ReconcileSchedule: "@daily",
			UnifonicAPIURL: nobody, WhatsAppAPIURL: nobody, TwilioAPIURL: nobody, TaqnyatAPIURL: nobody, ResendAPIURL: nobody,
			CallTimeout: time.Second, Lease: 4 * time.Second, RetryBase: time.Second,
		},
	}
}

// wantRefusal checks that Awda does not start, and that it says why.
func wantRefusal(t *testing.T, config app.Config, phrases ...string) error {
	t.Helper()
	process, err := app.Start(t.Context(), config)
	if err == nil {
		t.Fatalf("it started (and stopped with %v), want a refusal with %q", process.Stop(), phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("no %q in: %v", phrase, err)
		}
	}
	return err
}

func wantStatus(t *testing.T, w *world.World, path, token string, want int) {
	t.Helper()
	if got := w.Fetch(http.MethodGet, w.URL()+path, token, ""); got.Status != want {
		t.Errorf("GET %s with token %q: got %d %.200s, want %d", path, token, got.Status, got.Body, want)
	}
}

// remind has a shopper leave a cart, and returns the reminder that is due an hour later.
func remind(t *testing.T, store *world.Store, shopper fakesalla.Shopper) (fakesalla.Cart, fakeproviders.Attempt) {
	t.Helper()
	cart := store.Abandon(fakesalla.Cart{Shopper: shopper})
	store.World.Pass(time.Hour)
	received := store.Received(shopper)
	if len(received) != 1 {
		t.Fatalf("got %d reminders, want 1: %+v", len(received), store.View(cart))
	}
	return cart, received[0]
}

func optOut(t *testing.T, w *world.World, link string) {
	t.Helper()
	if reply := w.Fetch(http.MethodPost, link, "", ""); reply.Status != http.StatusOK {
		t.Fatalf("opting out: %d %s", reply.Status, reply.Body)
	}
	w.Settle()
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
