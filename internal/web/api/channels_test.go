package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
)

func TestChannelPausesResumesAndDisconnects(t *testing.T) {
	w, s := liveStore(t)
	type channel struct {
		Channel, Provider string
		Paused            bool
	}
	list := func() []channel { return get[struct{ Channels []channel }](w, s.Path("/channels")).Channels }
	email, sms := channel{"email", "smtp", false}, channel{"sms", "unifonic", false}
	assert.Equal(t, "connected", list(), []channel{email, sms})

	s.SMS.Revoke()
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Pass(2 * time.Hour)
	assert.Equal(t, "after a refused credential", list(), []channel{email, {"sms", "unifonic", true}})
	body := w.Must(http.MethodGet, s.Path("/channels"), "").Body
	assert.Equal(t, "causes in "+body, strings.Count(body, `"pause_cause"`), 1)
	assert.Equal(t, "null callback URLs in "+body, strings.Count(body, `"callback_url":null`), 1)

	s.Connect(w.Providers.OpenUnifonic())
	assert.Equal(t, "connected again", list(), []channel{email, sms})

	assert.Equal(t, "status", w.Call(http.MethodDelete, s.Path("/channels/email"), "").Status, http.StatusNoContent)
	assert.Equal(t, "disconnected", list(), []channel{sms})
}

func TestSecretsNeverComeBack(t *testing.T) {
	w, s := liveStore(t)
	const secret = "hush-7431"
	var replies []string
	for body, status := range map[string]int{
		`{"provider": "unifonic", "settings": {"app_sid": "hush-7431", "sender_id": "Ward"}}`:         200,
		`{"provider": "unifonic", "settings": {"app_sid": "hush-7431", "sender_id": "Ward"}`:          400,
		`{"provider": "unifonic", "settings": {"app_sid": "hush-7431", "sender_id": "Ward"}, "x": 1}`: 422,
		`{"provider": "unifonic", "settings": {"app_sid": "hush-7431\n", "sender_id": "Ward"}}`:       422,
		`{"provider": "unifonic", "settings": {"app_sid": ["hush-7431"], "password": "hush-7431"}}`:   422,
		`{"provider": "unifonic", "settings": "hush-7431"}`:                                           422,
		`{"provider": "unifonic", "app_sid": "hush-7431"}`:                                            422,
		`{"settings": {"app_sid": "hush-7431"}}`:                                                      422,
	} {
		reply := w.Call(http.MethodPut, s.Path("/channels/sms"), body)
		assert.Equal(t, "the status for "+body, reply.Status, status)
		replies = append(replies, reply.Body)
	}
	for _, r := range routes(t, w) {
		if r.method == http.MethodGet {
			replies = append(replies, w.Call(r.method, r.path(string(s.StoreID())), "").Body)
		}
	}
	for _, reply := range replies {
		if strings.Contains(reply, secret) || strings.Contains(reply, s.AccessToken()) {
			t.Errorf("a secret came back in %s", reply)
		}
	}
}
