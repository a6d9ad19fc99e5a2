package wasignup_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/channel/wasignup"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestNumberOnAPhoneIsSyncedAndNeverRegistered(t *testing.T) {
	w := worldtest.New(t)
	s, meta := installed(w), w.Providers.Meta
	s.WhatsApp = meta.OpenBusinessOnPhone()

	result := meta.SignUp(s.WhatsApp)
	s.WhatsApp.Offboarded()
	assert.Equal(t, "before the phone agrees", begin(s, result), wasignup.Progress{Step: wasignup.Confirm, Failure: "not_linked"})
	s.WhatsApp.Reconnected()
	meta.FailOnce("history")
	assert.Equal(t, "a failed sync", retry(s, ""), wasignup.Progress{Step: wasignup.Sync, Failure: "whatsapp 131000"})
	assert.Equal(t, "its repeat", retry(s, ""), done)
	assert.Equal(t, "the calls", meta.Done(s.WhatsApp), []string{"subscribed_apps", "smb_app_state_sync", "subscribed_apps", "history"})
	assert.Equal(t, "a renewal", begin(s, meta.SignUp(s.WhatsApp)), done)
	assert.Equal(t, "registrations", meta.Registrations(s.WhatsApp), 0)
}

// liveOnPhone returns a store that reminds by WhatsApp, from a number that stays on the merchant's phone.
func liveOnPhone(t *testing.T) *world.Store {
	w := worldtest.New(t)
	s := installed(w)
	s.WhatsApp = w.Providers.Meta.OpenBusinessOnPhone()
	assert.Equal(t, "the sign-up", begin(s, w.Providers.Meta.SignUp(s.WhatsApp)), done)
	w.Settle()
	w.CallApp(s.WhatsApp.ApproveAll())
	s.Patch(`{"mode": "live"}`)
	return s
}

func abandon(s *world.Store) (fakesalla.Cart, shop.Address) {
	shopper := s.NewShopper("Sara")
	s.GrantWhatsApp(shopper)
	return s.Abandon(fakesalla.Cart{Shopper: shopper}), shop.Address(shopper.Phone)
}

func TestPrivateChatsAreNeverStored(t *testing.T) {
	s := liveOnPhone(t)
	w, phone, text := s.World, s.WhatsApp, fakeproviders.Text
	cart, reminded := abandon(s)
	w.Pass(time.Hour + time.Minute)
	now := w.Clock.Now()
	const mother, supplier = "+966551110001", "+966551110002"
	phone.SetIdentity(mother, fakeproviders.Identity{Number: "966551110001", User: "SA.1"})
	photo := func(caption string) fakeproviders.Content {
		return fakeproviders.File("image", "image/jpeg", []byte("."), caption)
	}

	for _, c := range []struct {
		what            string
		callback        fakeproviders.Callback
		stored, optOuts int
	}{
		{"a stranger's message", phone.Wrote(mother, text("Dinner is at eight")), 0, 0},
		{"the answer to it", phone.Echoed(mother, text("STOP")), 0, 0},
		{"a contact", phone.SharedContact("Mother", mother), 0, 0},
		{"a past file", phone.SharedPastFile(reminded, photo("Look")), 0, 0},
		{"history", phone.SharedHistory(reminded,
			fakeproviders.PastMessage{At: now.Add(-25 * time.Hour), Text: "STOP"},
			fakeproviders.PastMessage{At: now, Text: "Hello"},
			fakeproviders.PastMessage{At: now, Text: "STOP", ByShop: true}), 0, 0},
		{"a shopper's question", phone.Wrote(reminded, text("Is size 54 in stock?")), 1, 0},
		{"the merchant's own stop", phone.Echoed(reminded, text("STOP")), 1, 0},
		{"a stranger's stop in a caption", phone.Wrote(supplier, photo("STOP")), 1, 1},
		{"a stop in an edit", phone.Wrote("+966551110003", fakeproviders.Edit("wamid.1", "إيقاف")), 1, 1},
		{"a new stop in history", phone.SharedHistory("+966551110004", fakeproviders.PastMessage{At: now, Text: "STOP"}), 1, 1},
	} {
		const notices = "inbox_events WHERE source = 'callback'"
		storedBefore, optOutsBefore := worldtest.Rows(w, notices), optOuts(s)
		w.CallApp(c.callback)
		assert.Equal(t, c.what, []int{worldtest.Rows(w, notices) - storedBefore, optOuts(s) - optOutsBefore}, []int{c.stored, c.optOuts})
	}
	assert.Equal(t, "the reminded cart", s.View(cart).State, "dispatched")

	nameless := phone.Receipt(fakeproviders.Attempt{Reference: "900000000000000001"}, fakeproviders.Delivered)
	w.CallApp(phone.Batch(phone.Wrote(mother, text("Dinner is at nine")), nameless))
	w.Settle()
	letters := worldtest.Get[struct {
		Letters []struct{ Body string } `json:"dead_letters"`
	}](s, "/dead-letters").Letters
	kept := letters[0].Body
	if !strings.Contains(kept, "900000000000000001") || strings.Contains(kept, "Dinner") {
		t.Errorf("the dead letter is %s, want the receipt without the chat", kept)
	}
}

func TestStopUnderAnIDThatOnlyAPrivateChatShowed(t *testing.T) {
	s := liveOnPhone(t)
	cart, phone := abandon(s)
	s.World.Pass(30 * time.Minute)
	s.World.CallApp(s.WhatsApp.WrittenBy(fakeproviders.Identity{Number: string(phone[1:]), User: "SA.1"}, "Are you open today?"))
	s.World.CallApp(s.WhatsApp.WrittenBy(fakeproviders.Identity{User: "SA.1"}, "STOP"))
	s.World.Pass(time.Hour)
	assert.Equal(t, "her cart", s.View(cart).Reason, "opted_out")
	assert.Equal(t, "her reminders", len(s.WhatsApp.Attempts()), 0)
	assert.Equal(t, "conversations", worldtest.Rows(s.World, "conversations"), 0)
}

func TestDisconnectionPausesTheChannel(t *testing.T) {
	s := liveOnPhone(t)
	w := s.World
	cause := func() string {
		w.Settle()
		return worldtest.Get[struct {
			Channels []struct {
				Cause string `json:"pause_cause"`
			}
		}](s, "/channels").Channels[0].Cause
	}
	_, first := abandon(s)
	w.Pass(50 * time.Minute)
	w.CallApp(s.WhatsApp.Offboarded())
	w.Pass(20 * time.Minute)
	assert.Equal(t, "during a change of phone", cause(), "whatsapp account_offboarded disconnected")
	assert.Equal(t, "attempts meanwhile", len(s.WhatsApp.Attempts()), 0)
	w.CallApp(s.WhatsApp.Reconnected())
	assert.Equal(t, "afterwards", cause(), "")
	assert.Equal(t, "her reminders", len(s.WhatsApp.Received(first)), 1)
	assert.Equal(t, "alerts", len(s.Alerts()), 0)

	_, second := abandon(s)
	w.CallApp(s.WhatsApp.Disconnected())
	w.Pass(90 * time.Minute)
	assert.Equal(t, "after a refused probe", cause(), "whatsapp primary_inactivity disconnected")
	if alerts := w.Must(http.MethodGet, s.Path("/alerts"), "").Body; !strings.Contains(alerts, "connect it again") {
		t.Errorf("the alerts have no remedy: %s", alerts)
	}
	assert.Equal(t, "signing up again", begin(s, w.Providers.Meta.SignUp(s.WhatsApp)), done)
	w.Pass(10 * time.Minute)
	assert.Equal(t, "then", cause(), "")
	assert.Equal(t, "the waiting reminder", len(s.WhatsApp.Received(second)), 1)
}
