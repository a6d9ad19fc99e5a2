package report_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

// whatsAppStore has the default limits, and one step by WhatsApp, or else SMS, or else email.
func whatsAppStore(w *world.World) *world.Store {
	s := w.LiveStore("متجر", `{"steps": [{"after": "1h", "messages": [
		{"channel": "whatsapp", "template": {"ar": "step"}},
		{"channel": "sms", "text": {"en": "{{cart_link}} {{unsubscribe_link}}"}},
		{"channel": "email", "subject": {"en": "Hi"}, "text": {"en": "{{cart_link}} {{unsubscribe_link}}"}}]}]}`)
	s.WhatsApp.PutTemplate(fakeproviders.Template{Name: "step", Language: "ar", Body: "Your cart"})
	s.Connect(s.WhatsApp)
	return s
}

// onWhatsApp has new shoppers, who have agreed to WhatsApp only, each leave a cart.
func onWhatsApp(s *world.Store, shoppers int) []fakesalla.Cart {
	people := make([]fakesalla.Shopper, shoppers)
	for i := range people {
		people[i] = s.NewShopper("سارة")
	}
	s.GrantWhatsApp(people...)
	return sliceutil.Map(people, func(shopper fakesalla.Shopper) fakesalla.Cart { return s.Abandon(fakesalla.Cart{Shopper: shopper}) })
}

func tapStop(s *world.Store, carts []fakesalla.Cart) {
	s.CallBack(shop.WhatsApp, s.WhatsApp.Batch(sliceutil.Map(carts, func(c fakesalla.Cart) fakeproviders.Callback {
		return s.WhatsApp.StoppedMarketing(shop.Address(c.Shopper.Phone))
	})...))
	s.World.Settle()
}

func guardPauses(s *world.Store) []string {
	return sliceutil.Map(get[struct{ Pauses []tenant.GuardPause }](s, "/guard").Pauses, func(p tenant.GuardPause) string {
		return fmt.Sprintf("%s %s %d/%d %g>%g", p.Channel, p.Kind, p.Events, p.Messages, p.LeastPercent, p.LimitPercent)
	})
}

// awaitGuardPauses lets the guard's rounds go by until the store has so many pauses.
func awaitGuardPauses(s *world.Store, count int) []string {
	s.World.Await("the guard", func() bool {
		s.World.Clock.Skip(15 * time.Second)
		return len(guardPauses(s)) >= count
	})
	return guardPauses(s)
}

func messagesOf(s *world.Store, cart fakesalla.Cart) []string {
	return sliceutil.Map(s.View(cart).Messages, func(m world.MessageView) string { return m.Channel + " " + m.Status + " " + m.Reason })
}

func TestStopsOnWhatsAppPauseOnlyWhatsAppAndOnlyWhenSurelyTooMany(t *testing.T) {
	t.Parallel()
	var defaults app.Settings
	assert.NoError(t, kong.ApplyDefaults(&defaults))
	w := worldtest.New(t, func(c *app.Config) {
		c.GuardWindow, c.GuardMessages, c.GuardEvents = defaults.GuardWindow, defaults.GuardMessages, defaults.GuardEvents
		c.GuardOptOutPercent, c.GuardComplaintPercent = defaults.GuardOptOutPercent, defaults.GuardComplaintPercent
	})
	s := whatsAppStore(w)
	carts := onWhatsApp(s, 205)
	w.Pass(time.Hour + time.Minute)
	tapStop(s, carts[:10])
	spared := onWhatsApp(s, 1)[0]
	w.Pass(time.Hour + time.Minute)
	assert.Equal(t, "reminders after ten stops", len(s.Received(spared.Shopper)), 1)

	tapStop(s, carts[10:14])
	assert.Equal(t, "after fourteen", awaitGuardPauses(s, 1), []string{"whatsapp guard_opt_outs 14/206 4.16>4"})
	assert.Equal(t, "the store", []any{paused(s), s.Alerts()}, []any{false, []string{"guard_opt_outs"}})

	waiting, movingOn, emailed := onWhatsApp(s, 1)[0], abandon(s, 1)[0], byEmail(s)
	s.GrantWhatsApp(movingOn.Shopper)
	w.Pass(time.Hour + time.Minute)
	assert.Equal(t, "emails meanwhile", len(s.Received(emailed.Shopper)), 1)

	s.Connect(s.WhatsApp)
	w.Must(http.MethodPost, s.Path("/channels/whatsapp/test"), "")
	w.Must(http.MethodPut, s.Path("/guard/limits"), `{}`)
	s.Patch(`{"paused": true}`)
	s.Patch(`{"paused": false}`)
	w.Pass(time.Hour)
	assert.Equal(t, "with no other channel", messagesOf(s, waiting), []string{"whatsapp pending channel_guarded"})
	assert.Equal(t, "with another", messagesOf(s, movingOn), []string{"whatsapp cancelled channel_still_paused", "sms sent "})
	assert.Equal(t, "the alert stays", slices.Contains(s.Alerts(), "guard_opt_outs"), true)

	w.Must(http.MethodPost, s.Path("/channels/whatsapp/resume"), "")
	w.Settle()
	assert.Equal(t, "after resuming", []any{slices.Contains(s.Alerts(), "guard_opt_outs"), len(s.Received(waiting.Shopper))}, []any{false, 1})
	assert.Equal(t, "resuming again", w.Call(http.MethodPost, s.Path("/channels/whatsapp/resume"), "").Status, http.StatusConflict)
}

func TestAResumedChannelIsJudgedOnlyOnNewMessages(t *testing.T) {
	w := worldtest.New(t, guarded)
	s := whatsAppStore(w)
	old := onWhatsApp(s, 14)
	w.Skip(time.Hour)
	tapStop(s, old[:11])
	awaitGuardPauses(s, 1)
	w.Must(http.MethodPost, s.Path("/channels/whatsapp/resume"), "")

	tapStop(s, old[11:])
	fresh := onWhatsApp(s, 6)
	w.Skip(time.Hour)
	tapStop(s, fresh)
	assert.Equal(t, "the second pause", awaitGuardPauses(s, 1), []string{"whatsapp guard_opt_outs 6/6 60.7>50"})
}

func TestComplaintsPauseEmailOnly(t *testing.T) {
	w := worldtest.New(t, guarded)
	s := whatsAppStore(w)
	withResend(s)
	abandon(s, 6)
	remind(s, alert.GuardComplaints, 6, 4)
	assert.Equal(t, "pauses", awaitGuardPauses(s, 1), []string{"email guard_complaints 4/6 27.13>25"})
	type channel struct {
		Channel string
		Paused  bool
	}
	assert.Equal(t, "channels", get[struct{ Channels []channel }](s, "/channels").Channels,
		[]channel{{"email", true}, {"sms", false}, {"whatsapp", false}})
}

func TestAStepPassesTwoPausedChannels(t *testing.T) {
	w := worldtest.New(t, guarded)
	s := whatsAppStore(w)
	byWhatsApp := onWhatsApp(s, 6)
	remind(s, alert.GuardOptOuts, 6, 6)
	tapStop(s, byWhatsApp)
	awaitGuardPauses(s, 2)
	cart := abandon(s, 1)[0]
	s.GrantWhatsApp(cart.Shopper)
	w.Pass(4 * time.Hour)
	assert.Equal(t, "its messages", messagesOf(s, cart),
		[]string{"whatsapp cancelled channel_still_paused", "sms cancelled channel_still_paused", "email sent "})
}

func TestAnOwnerSetsLimitsUpToTheHosts(t *testing.T) {
	w := worldtest.New(t, guarded)
	s := whatsAppStore(w)
	for _, body := range []string{`{"opt_out_percent": 50.1}`, `{"opt_out_percent": 0}`, `{"opt_out_percent": 1, "complaint_percent": -1}`} {
		assert.Equal(t, body, w.Call(http.MethodPut, s.Path("/guard/limits"), body).Status, http.StatusUnprocessableEntity)
	}
	remind(s, alert.GuardOptOuts, 6, 5)
	w.Must(http.MethodPut, s.Path("/guard/limits"), `{"opt_out_percent": 40, "complaint_percent": null}`)
	assert.Equal(t, "pauses", awaitGuardPauses(s, 1), []string{"sms guard_opt_outs 5/6 41.82>40"})
}
