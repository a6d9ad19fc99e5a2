package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

type alertRecords struct {
	Alerts []struct {
		Store, Kind, Detail string
		Since               time.Time
		ResolvedAt          time.Time `json:"resolved_at"`
	}
}

func (page alertRecords) lines() (lines []string) {
	for _, a := range page.Alerts {
		lines = append(lines, fmt.Sprintf("%s %s explained=%t resolved=%t", a.Store, a.Kind, a.Detail != "", a.ResolvedAt.After(a.Since)))
	}
	return lines
}

func TestAlertsAreListedByStoreAndForAll(t *testing.T) {
	w := worldtest.New(t)
	mended, lacking := w.OpenStore("Mended"), w.OpenStore("Lacking")
	for _, store := range []*world.Store{mended, lacking} {
		store.SetScopes("carts.read", "orders.read")
		store.Install()
		w.Skip(time.Minute)
	}
	mended.SetScopes(fakesalla.AllScopes()...)
	mended.Install()
	w.Settle()

	resolved := string(mended.StoreID()) + " no_webhook_scope explained=true resolved=true"
	open := string(lacking.StoreID()) + " no_webhook_scope explained=true resolved=false"
	assert.Equal(t, "all", pages(w, "/alerts", 1, alertRecords.lines), [][]string{{open}, {resolved}})
	assert.Equal(t, "the open ones", get[alertRecords](w, "/alerts?open=true").lines(), []string{open})
	assert.Equal(t, "one store's", get[alertRecords](w, mended.Path("/alerts")).lines(), []string{resolved})
}

func TestPlatformOutageRaisesOneAlertAndPausesEveryStoresCalls(t *testing.T) {
	w, bystander := liveStore(t)
	failing := []*world.Store{w.LiveStore("A", ""), w.LiveStore("B", ""), w.LiveStore("C", "")}
	for _, store := range failing {
		store.OnCall(func(fakesalla.Call) *fakesalla.Fault { return new(fakesalla.Fault) })
	}
	for i := range 10 {
		reread(failing[i%len(failing)], "1")
	}
	assert.Equal(t, "alerts", get[alertRecords](w, "/alerts").lines(), []string{" platform_down explained=true resolved=false"})
	calls := len(bystander.Calls())
	bystander.Sweep()
	assert.Equal(t, "another store's calls", len(bystander.Calls()), calls)

	w.Pass(time.Minute)
	assert.Equal(t, "alerts after a success", get[alertRecords](w, "/alerts").lines(), []string{" platform_down explained=true resolved=true"})
}
