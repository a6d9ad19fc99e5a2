package console_test

import (
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

const secondOwner = "8000000002"

// twoOwners returns a store whose member 1 is its installer, and member 2 another owner from its staff.
func twoOwners(t *testing.T) (*world.World, *world.Store) {
	t.Helper()
	w, s := liveStore(t)
	fromDashboard(s, fakesalla.Installer)
	fromDashboard(s, secondOwner)
	w.Must(http.MethodPatch, s.Path("/members/2"), `{"role": "owner"}`)
	return w, s
}

func TestDecisionAboutTheInstallerHoldsUntilAReinstall(t *testing.T) {
	w, s := twoOwners(t)
	w.Must(http.MethodPatch, s.Path("/members/1"), `{"role": "viewer"}`)
	expectPage(t, fromDashboard(s, fakesalla.Installer), http.StatusOK)
	assert.Equal(t, "the role after a visit", members(s)[0].Role, "viewer")

	w.Must(http.MethodDelete, s.Path("/members/1"), "")
	expectPage(t, fromDashboard(s, fakesalla.Installer), http.StatusForbidden, "Your access to Awda in this store was revoked")
	deliver := func(event func() fakesalla.Webhook) {
		w.Skip(time.Minute)
		w.Deliver(event())
		w.Settle()
	}
	deliver(s.Authorized) // as after an update of the app
	expectPage(t, fromDashboard(s, fakesalla.Installer), http.StatusForbidden)

	deliver(s.Uninstalled)
	deliver(s.Authorized)
	expectPage(t, fromDashboard(s, fakesalla.Installer), http.StatusOK, "Team")
	w.Must(http.MethodDelete, s.Path("/members/1"), "")
	expectPage(t, fromDashboard(s, fakesalla.Installer), http.StatusForbidden)
}

func TestLastOwnerAmongTheStaffStays(t *testing.T) {
	w, s := liveStore(t)
	fromDashboard(s, fakesalla.Installer)
	w.Must(http.MethodPost, s.Path("/invitations"), `{"name": "Guest", "role": "owner"}`)
	w.Must(http.MethodPost, s.Path("/api-keys"), `{"name": "Key", "role": "owner"}`)
	assert.Equal(t, "a revocation", w.Call(http.MethodDelete, s.Path("/members/1"), "").Status, http.StatusConflict)
	assert.Equal(t, "a demotion", w.Call(http.MethodPatch, s.Path("/members/1"), `{"role": "marketer"}`).Status, http.StatusConflict)
	w.Must(http.MethodPatch, s.Path("/members/1"), `{"role": "owner"}`)

	host := w.SignIn(w.Config.AdminToken, "en")
	expectPage(t, host.Get(s.Page("/team")), http.StatusOK, "The only owner among the staff")
	expectPage(t, host.Post(s.Page("/team/members/1/revoke"), nil), http.StatusConflict, "A store keeps one owner")
	expectPage(t, fromDashboard(s, fakesalla.Installer), http.StatusOK, "Team")
}

// Both requests are under way before either may write.
func TestTwoOwnersCannotBeRemovedAtOnce(t *testing.T) {
	w, s := twoOwners(t)
	hold, err := w.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = hold.Rollback(t.Context()) }()
	if _, err := hold.Exec(t.Context(), `SELECT FROM members FOR UPDATE`); err != nil {
		t.Fatal(err)
	}
	var requests sync.WaitGroup
	statuses := make([]int, 2)
	requests.Go(func() { statuses[0] = w.Call(http.MethodDelete, s.Path("/members/1"), "").Status })
	requests.Go(func() { statuses[1] = w.Call(http.MethodPatch, s.Path("/members/2"), `{"role": "viewer"}`).Status })
	w.Await("both to wait", func() (both bool) {
		const waiting = `SELECT count(*) >= 2 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`
		return w.Pool.QueryRow(t.Context(), waiting).Scan(&both) == nil && both
	})
	if err := hold.Rollback(t.Context()); err != nil {
		t.Fatal(err)
	}
	requests.Wait()
	if slices.Min(statuses) >= http.StatusMultipleChoices || slices.Max(statuses) != http.StatusConflict {
		t.Errorf("the answers are %v, want one success and one conflict", statuses)
	}
}
