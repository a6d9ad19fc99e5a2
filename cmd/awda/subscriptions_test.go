package main

import (
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// sallaVariables join a process to a world's database and its Salla.
func sallaVariables(w *world.World) []string {
	c := w.Config
	return []string{
		"AWDA_DATABASE_URL=" + c.DatabaseURL, "AWDA_SECRET_KEY=" + c.SecretKey[0], "AWDA_ADMIN_TOKEN=" + c.AdminToken,
		"AWDA_SALLA_API_URL=" + c.SallaAPIURL, "AWDA_SALLA_ACCOUNTS_URL=" + c.SallaAccountsURL,
		"AWDA_SALLA_CLIENT_ID=" + c.SallaClientID, "AWDA_SALLA_CLIENT_SECRET=" + c.SallaClientSecret,
	}
}

func TestSubscriptionsCommand(t *testing.T) {
	const publicURL = "https://awda.example"
	w := worldtest.NewAt(t, time.Now(), func(c *app.Config) { c.PublicURL = publicURL }) // the binary has the real clock
	intact, drifted, scopeless, gone := w.OpenStore("Sound"), w.OpenStore("Drifted"), w.OpenStore("Scopeless"), w.OpenStore("Gone")
	scopeless.SetScopes("carts.read", "orders.read")
	for _, store := range []*world.Store{intact, drifted, scopeless, gone} {
		store.Install()
	}
	w.Deliver(gone.At(time.Now().Add(time.Second)).Uninstalled())
	w.Settle()
	w.StopProcesses()

	line := func(store *world.Store, text string) string { return string(store.StoreID()) + ": " + text }
	run := func(success bool, args []string, lines ...string) {
		t.Helper()
		variables := append(sallaVariables(w), "AWDA_PUBLIC_URL="+publicURL+"/")
		output := start(t, variables, append([]string{"subscriptions"}, args...)...).wantExit(success)
		for _, line := range lines {
			if !strings.Contains(output, line) {
				t.Errorf("%v: want %q in:\n%s", args, line, output)
			}
		}
	}
	only := []string{string(drifted.StoreID())}

	drifted.RemoveHook(drifted.Hooks()[0].ID)
	run(false, []string{"--dry-run"},
		line(intact, "in place"), line(drifted, "drift: abandoned.cart: missing"),
		line(scopeless, "no webhook scopes"), line(gone, "skipped"), "1 of 4 stores")
	run(true, nil, line(drifted, "registered abandoned.cart\n"))
	run(true, append(only, "--dry-run"), line(drifted, "in place"))

	drifted.RemoveHook(drifted.Hooks()[0].ID)
	drifted.OfferEvents("abandoned.cart")
	run(false, only, line(drifted, "drift: abandoned.cart.update: not_offered"))
	drifted.OnCall(func(fakesalla.Call) *fakesalla.Fault { return new(fakesalla.Fault) })
	run(false, nil, line(drifted, "failed: salla: list events: HTTP status 500"), line(scopeless, "no webhook scopes"))
	run(false, []string{"salla-1"}, `store "salla-1"`)
}

func TestSubscriptionsCommandNeedsThePublicURL(t *testing.T) {
	p := start(t, nil, "subscriptions")
	if output := p.wantExit(false); !strings.Contains(output, "AWDA_PUBLIC_URL") {
		t.Errorf("the refusal does not name it: %s", output)
	}
	wantEmpty(t, p.home)
}
