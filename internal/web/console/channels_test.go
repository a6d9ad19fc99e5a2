package console_test

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/web/console"
	"github.com/awda/awda/shop"
)

func TestPausedChannelShowsItsCauseAndResumesAfterATest(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	s.SMS = w.Providers.OpenTaqnyat()
	s.Connect(s.SMS)
	w.Skip(5 * time.Minute)
	s.SMS.RefuseAll(fakeproviders.NoBalance)
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Pass(90 * time.Minute)

	b := signIn(t, w, s.Key("owner"))
	b.Go(w.URL() + s.Page("/channels"))
	b.Sees(".paused", "The balance has run out")
	b.Sees(".paused", "taqnyat 400 no_balance")
	b.Audit("a paused channel")
	b.Screenshot("channels-paused")

	b.Go(w.URL() + s.Page("/channels/sms"))
	b.Click("form[action*='/test'] button")
	b.Sees("#report", "The balance has run out")
	b.Screenshot("channel-paused")
	s.SMS.Recover()
	b.Click("form[action*='/test'] button")
	b.Sees("#report", "The test passed")
	w.Settle()
	b.Go(w.URL() + s.Page("/channels/sms"))
	b.Sees(".head .badge", "Connected")
}

func TestChannelsSayWhenAProvidersLimitHoldsReminders(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	s.Email = w.Providers.OpenResend()
	s.Connect(s.Email)
	s.Email.RefuseAll(fakeproviders.NoBalance)
	shopper := s.Consenting("Sara")
	shopper.Phone = ""
	s.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Pass(90 * time.Minute)
	for i := range 30 { // more than a page of newer alerts
		newer := alert.Condition{Store: s.StoreID(), Kind: alert.CodeUnusable, Subject: strconv.Itoa(i)}
		assert.NoError(t, alert.Raise(t.Context(), w.Pool, newer, shop.Explanation{English: "It has expired."}, w.Clock.Now()))
	}

	b := signIn(t, w, s.Key("owner"))
	b.Go(w.URL() + s.Page("/channels"))
	b.Sees(".alert", "The provider is limiting messages")
	b.Audit("a limited channel")
	b.Screenshot("channels-limited")
}

// The providers come from the API's document, so a new one is tested without being named here.
func TestEveryProviderHasALabelledForm(t *testing.T) {
	w, s := liveStore(t)
	schemas := gjson.Get(w.Must(http.MethodGet, "/openapi.json", "").Body, "components.schemas")
	var secrets []string
	for _, language := range []shop.Language{shop.Arabic, shop.English} {
		owner := w.SignIn(s.Key("owner"), string(language))
		secrets = nil
		for _, choice := range schemas.Get("ChannelAccount.oneOf").Array() {
			provider, channel := choice.Get("title").Str, strings.Fields(choice.Get("description").Str)[2]
			for _, key := range []string{"provider." + provider, "provider_how." + provider} {
				if (console.Translator{}).Say(language, key) == key {
					t.Errorf("%s is missing in %s", key, language)
				}
			}
			form := owner.Get(s.Page("/channels/" + channel + "?provider=" + provider))
			expectPage(t, form, http.StatusOK)
			for name := range schemas.Get(path.Base(choice.Get("properties.settings.$ref").Str) + ".properties").Map() {
				control := regexp.MustCompile(`name="settings\.` + name + `"[^>]*`).FindString(form.Body)
				if control == "" {
					t.Errorf("the form of %s lacks %s", provider, name)
				} else if strings.Contains(control, `type="password"`) {
					secrets = append(secrets, name)
				}
			}
		}
	}
	for _, name := range []string{"access_token", "api_key", "app_secret", "app_sid", "auth_token", "password", "token", "webhook_secret"} {
		assert.Equal(t, name+" is hidden as it is typed", slices.Contains(secrets, name), true)
	}
}
