package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

// connectChanged connects an account with some of its settings replaced, or left out if they are null.
func connectChanged(t *testing.T, s *world.Store, account *fakeproviders.Account, changes string) {
	t.Helper()
	var settings map[string]json.RawMessage
	for _, layer := range [][]byte{account.Settings(), []byte(changes)} {
		if err := json.Unmarshal(layer, &settings); err != nil {
			t.Fatal(err)
		}
	}
	text, _ := json.Marshal(settings) // it has just been read as JSON
	body := fmt.Sprintf(`{"provider": %q, "settings": %s}`, account.Provider, text)
	s.World.Must(http.MethodPut, s.Path("/channels/"+string(account.Channel)), body)
}

func TestChannelTestAndBackgroundCheckProveTheAccount(t *testing.T) {
	w, s := liveStore(t)
	for _, c := range []struct {
		account        *fakeproviders.Account
		changes, cause string
	}{
		{s.Email, `{"username": null, "password": null}`, "sign_in_required"},
		{s.Email, `{"from": "carts@other.example"}`, "sender_not_allowed"},
		{w.Providers.OpenTaqnyat(), `{"sender": "Other-AD"}`, "sender_not_allowed"},
		{s.WhatsApp, `{"business_account_id": null}`, "no_business_account"},
		{s.WhatsApp, `{"business_account_id": "1"}`, "not_subscribed"},
	} {
		connectChanged(t, s, c.account, c.changes)
		test := w.Must(http.MethodPost, s.Path("/channels/"+string(c.account.Channel)+"/test"), "").Body
		if !strings.Contains(test, `"ok":false`) || !strings.Contains(test, c.cause) {
			t.Errorf("with %s the test gave %s", c.changes, test)
		}
		w.Skip(2 * time.Minute)
		assert.Equal(t, "alerts with "+c.changes, s.Alerts(), []string{"account_check_failed"})
		list := w.Must(http.MethodGet, s.Path("/channels"), "").Body
		if !strings.Contains(list, c.cause) || strings.Contains(list, `"paused":true`) {
			t.Errorf("with %s the channels are %s", c.changes, list)
		}
		s.Connect(c.account)
		w.Skip(2 * time.Minute)
		assert.Equal(t, "alerts once mended", s.Alerts(), []string{})
	}
}

func TestAccountThatGetsNoCallbacksStillSendsItsSample(t *testing.T) {
	_, s := liveStore(t)
	connectChanged(t, s, s.WhatsApp, `{"business_account_id": null}`)
	report := testChannel(s, shop.WhatsApp, `{"to": "0551234567", "policy": {"steps": [{"after": "1h", "messages": [
		{"channel": "whatsapp", "template": {"ar": "cart_reminder"}, "parameters": ["{{customer_name}}"], "link_button": true}]}]}}`)
	assert.Equal(t, "the report", fmt.Sprint(report.OK, report.Credentials, report.Message), "false {bad_config} {accepted}")
}

func TestWhatsAppIsSubscribedOnceInTheBackground(t *testing.T) {
	w, s := liveStore(t)
	w.Providers.Meta.FailOnce("subscribed_apps")
	s.Connect(s.WhatsApp)
	w.Pass(5 * time.Minute)
	assert.Equal(t, "what was done", w.Providers.Meta.Done(s.WhatsApp), []string{"subscribed_apps"})
	assert.Equal(t, "the test", testChannel(s, shop.WhatsApp, "").Credentials.Outcome, "accepted")
	w.Skip(25 * time.Hour)
	assert.Equal(t, "what was done in all", w.Providers.Meta.Done(s.WhatsApp), []string{"subscribed_apps"})
	assert.Equal(t, "alerts", s.Alerts(), []string{})
}

func TestFailedCheckHoldsNothingAndEndsByItself(t *testing.T) {
	w, s := liveStore(t)
	s.SMS = w.Providers.OpenTaqnyat()
	s.SMS.RefuseAll(fakeproviders.NoBalance)
	s.Connect(s.SMS)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Pass(50 * time.Minute)
	assert.Equal(t, "alerts", s.Alerts(), []string{"account_check_failed"})
	s.SMS.Recover()
	w.Pass(90 * time.Minute)
	assert.Equal(t, "messages", len(s.SMS.Received(shop.Address(cart.Shopper.Phone))), 1)
	assert.Equal(t, "alerts after a top-up", s.Alerts(), []string{})
}
