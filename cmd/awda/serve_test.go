package main

import (
	"context"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestInvalidVariableIsRefusedByName(t *testing.T) {
	for _, variable := range []string{
		"AWDA_CALL_TIMEOUT=ten", "AWDA_LEASE=1s", "AWDA_RETRY_BASE=30", "AWDA_UNKNOWN_GRACE=-1h",
		"AWDA_TRUSTED_NETWORKS=127.0.0.1", "AWDA_LOG_LEVEL=loud", "AWDA_SECRET_KEY=short",
	} {
		name, _, _ := strings.Cut(variable, "=")
		t.Run(name, func(t *testing.T) {
			p := start(t, []string{variable}, "serve")
			if output := p.wantExit(false); !strings.Contains(output, name) {
				t.Errorf("the refusal does not name it: %s", output)
			}
			wantEmpty(t, p.home)
		})
	}
}

func TestEmptyVariableIsUnset(t *testing.T) {
	t.Parallel()
	var variables []string
	for field := range reflect.TypeFor[app.Settings]().Fields() {
		variables = append(variables, field.Tag.Get("env")+"=")
	}
	p := start(t, variables, "serve",
		"--listen=127.0.0.1:0", "--salla-api-url=http://127.0.0.1:0", "--unifonic-api-url=http://127.0.0.1:0")
	wantReady(t, p.url())
	p.await("AWDA_SALLA_WEBHOOK_SECRET is not set")
	p.signal(syscall.SIGTERM)
	p.wantExit(true)
	if _, err := os.Stat(filepath.Join(p.home, ".local/share/awda/secret-key")); err != nil {
		t.Error(err)
	}
}

func TestHelpShowsNoSecret(t *testing.T) {
	const secret = "hunter2"
	names := []string{"AWDA_DATABASE_URL", "AWDA_SECRET_KEY", "AWDA_ADMIN_TOKEN", "AWDA_METRICS_TOKEN", "AWDA_SALLA_WEBHOOK_SECRET"}
	var variables []string
	for _, name := range names {
		variables = append(variables, name+"="+secret)
	}
	help := start(t, variables, "serve", "--help").wantExit(true)
	if strings.Contains(help, secret) || slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(help, name) }) {
		t.Errorf("want the secrets' names without their values:\n%s", help)
	}
}

func TestProcessesStartTogetherOnAnEmptyDatabase(t *testing.T) {
	variables := []string{"AWDA_DATABASE_URL=" + pgtest.Empty(t), "AWDA_SECRET_KEY=" + seal.NewKey(), "AWDA_ADMIN_TOKEN=admin"}
	processes := []*process{start(t, variables, "serve"), start(t, variables, "serve")}
	for _, p := range processes {
		wantReady(t, p.url())
	}
	for _, p := range processes {
		p.signal(syscall.SIGTERM)
		p.wantExit(true)
		wantEmpty(t, p.home)
	}
}

func TestSIGTERMFinishesACallInFlight(t *testing.T) {
	t.Parallel()
	w := worldtest.NewAt(t, time.Now()) // the binary has the real clock
	store := w.LiveStore("Store", worldtest.Policy(`"backfill": "1h"`, "0s"))
	shopper := store.Consenting("Shopper")
	w.StopProcesses()

	called, markCalled := context.WithTimeout(t.Context(), processTimeout)
	defer markCalled()
	answered, answer := context.WithCancel(t.Context())
	defer answer()
	store.SMS.Script(shop.Address(shopper.Phone), fakeproviders.Behaviour{During: func() {
		markCalled()
		<-answered.Done()
	}})
	p := start(t, []string{
		"AWDA_DATABASE_URL=" + w.Config.DatabaseURL, "AWDA_SECRET_KEY=" + w.Config.SecretKey[0], "AWDA_ADMIN_TOKEN=admin",
		"AWDA_SALLA_WEBHOOK_SECRET=newer," + w.Config.SallaWebhookSecret[0],
		"AWDA_SALLA_API_URL=" + w.Config.SallaAPIURL, "AWDA_UNIFONIC_API_URL=" + w.Config.UnifonicAPIURL,
	}, "serve")
	url := p.url()
	cart := store.PutCart(fakesalla.Cart{Shopper: shopper})
	if status, err := store.CartAbandoned(cart).Post(t.Context(), w.Client, url+"/webhooks/salla"); status != http.StatusOK {
		t.Fatalf("the webhook got %d, %v", status, err)
	}

	<-called.Done()
	p.signal(syscall.SIGTERM)
	w.Await("the listener to close", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "http://"))
		return err != nil || conn.Close() != nil
	})
	answer()
	p.wantExit(true)

	w.AddProcess()
	if messages := store.View(cart).Messages; len(messages) != 1 || messages[0].Status != "sent" {
		t.Errorf("got %+v, want one sent message", messages)
	}
	if attempts, lookups := len(store.SMS.Attempts()), store.SMS.Lookups(); attempts != 1 || lookups != 0 {
		t.Errorf("the provider had %d attempts and %d lookups, want the one call alone", attempts, lookups)
	}
}

func wantReady(t *testing.T, url string) {
	t.Helper()
	if status := call(t, http.MethodGet, url+"/readyz", "", ""); status != http.StatusOK {
		t.Errorf("/readyz answered %d", status)
	}
}

func call(t *testing.T, method, url, authorization, body string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{"Authorization": {authorization}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}
