package api_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

type connectionState struct{ Connection, Cause string }

func TestConnectionShowsTheTokenAndTheQuota(t *testing.T) {
	w, store := liveStore(t)
	store.SetQuota(360)
	store.Sweep()
	view := get[struct {
		connectionState
		TokenExpiresAt time.Time `json:"token_expires_at"`
		Scopes         []string
		Quota          struct{ Limit int }
	}](w, store.Path("/connection"))
	assert.Equal(t, "state", view.connectionState, connectionState{Connection: "ok"})
	assert.Equal(t, "the token's life", view.TokenExpiresAt.Sub(w.Clock.Now()).Round(time.Hour), 14*24*time.Hour)
	assert.Equal(t, "scopes", view.Scopes, fakesalla.AllScopes())
	assert.Equal(t, "the limit", view.Quota.Limit, 360)
}

func TestRefusedStoreSendsNothingLosesNoEventAndGoesOnAfterwards(t *testing.T) {
	for cause, refuse := range map[string]func(*world.Store){
		"token_invalid": func(s *world.Store) {
			s.OnCall(func(fakesalla.Call) *fakesalla.Fault { s.ExpireTokens(); return nil })
			s.ExpireTokens()
		},
		"grant_revoked": func(s *world.Store) { s.RevokeTokens() },
		"scope_missing": func(s *world.Store) { s.SetScopes("orders.read") },
		"user_deleted":  func(s *world.Store) { s.RefuseUser(fakesalla.UserDeleted) },
		"user_inactive": func(s *world.Store) { s.RefuseUser(fakesalla.UserInactive) },
	} {
		t.Run(cause, func(t *testing.T) {
			w, store := liveStore(t)
			w.Skip(time.Minute)
			abandon := func() fakesalla.Cart { return store.Abandon(fakesalla.Cart{Shopper: store.Consenting("Sara")}) }
			before, bought := abandon(), abandon()
			w.Settle()
			refuse(store)
			w.Pass(70 * time.Minute)
			meanwhile := abandon()
			w.Deliver(store.CartPurchased(bought))
			w.Skip(2 * time.Hour)
			assert.Equal(t, "state", get[connectionState](w, store.Path("/connection")), connectionState{"reauthorize", cause})
			assert.Equal(t, "alerts", store.Alerts(), []string{"reauthorize"})
			assert.Equal(t, "messages meanwhile", len(store.SMS.Attempts()), 0)

			store.OnCall(nil)
			store.SetScopes(fakesalla.AllScopes()...)
			if store.RefuseUser(fakesalla.NoRefusal); cause != "user_inactive" {
				w.Deliver(store.Authorized())
			}
			w.Pass(2 * time.Hour)
			assert.Equal(t, "state afterwards", get[connectionState](w, store.Path("/connection")), connectionState{Connection: "ok"})
			assert.Equal(t, "alerts afterwards", len(store.Alerts()), 0)
			reminders := func(cart fakesalla.Cart) int { return len(store.Received(cart.Shopper)) }
			assert.Equal(t, "reminders", []int{reminders(before), reminders(meanwhile), reminders(bought)}, []int{1, 1, 0})
		})
	}
}
