package wasignup_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/channel/wasignup"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

var done = wasignup.Progress{Step: wasignup.Done}

func installed(w *world.World) *world.Store {
	s := w.OpenStore("دار الورد")
	s.WhatsApp = w.Providers.Meta.OpenBusiness()
	s.Install()
	return s
}

func begin(s *world.Store, result fakeproviders.Signup) wasignup.Progress {
	body, _ := json.Marshal(result)
	return world.Decode[wasignup.Progress](s.World, s.World.Must(http.MethodPost, s.Path("/whatsapp/signup"), string(body)))
}

func retry(s *world.Store, body string) wasignup.Progress {
	return world.Decode[wasignup.Progress](s.World, s.World.Must(http.MethodPost, s.Path("/whatsapp/signup/retry"), body))
}

func connected(s *world.Store) bool {
	return len(worldtest.Get[struct{ Channels []struct{} }](s, "/channels").Channels) > 0
}

func optOuts(s *world.Store) int {
	s.World.Settle()
	return worldtest.Rows(s.World, fmt.Sprintf("consents WHERE store_id = '%s'", s.StoreID()))
}

func TestFailedStepCanBeRepeated(t *testing.T) {
	w := worldtest.New(t)
	s, meta := installed(w), w.Providers.Meta
	meta.FailOnce("subscribed_apps")
	meta.SetPIN(s.WhatsApp, "246810")
	result := meta.SignUp(s.WhatsApp)
	result.Number = "" // as when the dialogue names only the business

	failed := wasignup.Progress{Step: wasignup.Subscribe, Failure: "whatsapp 131000"}
	assert.Equal(t, "the first try", begin(s, result), failed)
	assert.Equal(t, "the used code", begin(s, result), wasignup.Progress{Step: wasignup.Exchange, Failure: "whatsapp 100"})
	w.Restart()
	assert.Equal(t, "what is kept", worldtest.Get[wasignup.Progress](s, "/whatsapp/signup"), failed)
	assert.Equal(t, "without its PIN", retry(s, ""), wasignup.Progress{Step: wasignup.Register, Failure: "whatsapp 133005"})
	assert.Equal(t, "connected meanwhile", connected(s), false)
	assert.Equal(t, "a bad PIN",
		w.Call(http.MethodPost, s.Path("/whatsapp/signup/retry"), `{"pin": "12"}`).Status, http.StatusUnprocessableEntity)
	assert.Equal(t, "with its PIN", retry(s, `{"pin": "246810"}`), done)
	assert.Equal(t, "another retry", w.Call(http.MethodPost, s.Path("/whatsapp/signup/retry"), "").Status, http.StatusNotFound)
	w.Settle()
	assert.Equal(t, "templates", len(s.WhatsApp.Submitted()), 12)
}

func TestRegistrationStaysUnderMetasLimit(t *testing.T) {
	w := worldtest.New(t)
	s, meta := installed(w), w.Providers.Meta
	meta.SetPIN(s.WhatsApp, "246810")
	progress := begin(s, meta.SignUp(s.WhatsApp))
	for range 12 {
		progress = retry(s, `{"pin": "111111"}`)
	}
	assert.Equal(t, "after many wrong PINs", progress, wasignup.Progress{Step: wasignup.Register, Failure: "too_many_registrations"})
	assert.Equal(t, "starting again", begin(s, meta.SignUp(s.WhatsApp)), progress)
	assert.Equal(t, "registrations", meta.Registrations(s.WhatsApp), 5)
	w.Skip(72 * time.Hour)
	assert.Equal(t, "three days later", retry(s, `{"pin": "246810"}`), done)
}

func TestUnverifiedNumberIsNotRegisteredAgain(t *testing.T) {
	w := worldtest.New(t)
	s, meta := installed(w), w.Providers.Meta
	meta.LeaveUnverified(s.WhatsApp)
	failed := wasignup.Progress{Step: wasignup.Register, Failure: "whatsapp 133006"}
	assert.Equal(t, "the first try", begin(s, meta.SignUp(s.WhatsApp)), failed)
	assert.Equal(t, "a retry", retry(s, ""), failed)
	assert.Equal(t, "registrations", meta.Registrations(s.WhatsApp), 1)
}

func TestStoreCannotClaimAnothersNumber(t *testing.T) {
	w := worldtest.New(t)
	owner, rival, meta := installed(w), installed(w), w.Providers.Meta
	theirs := meta.SignUp(owner.WhatsApp)
	assert.Equal(t, "the owner's", begin(owner, theirs), done)

	swapped := meta.SignUp(rival.WhatsApp)
	swapped.Number = theirs.Number
	assert.Equal(t, "with the number swapped", begin(rival, swapped).Failure, "not_your_number")
	assert.Equal(t, "tried again", retry(rival, "").Failure, "not_your_number")
	swapped.Code, swapped.Business = meta.SignUp(rival.WhatsApp).Code, theirs.Business
	assert.Equal(t, "with both ids swapped", begin(rival, swapped), wasignup.Progress{Step: wasignup.Confirm, Failure: "whatsapp 100"})
	byHand := fmt.Sprintf(`{"provider": %q, "settings": {"phone_number_id": %q, "access_token": "x"}}`, wasignup.Provider, theirs.Number)
	assert.Equal(t, "by hand", w.Call(http.MethodPut, rival.Path("/channels/whatsapp"), byHand).Status, http.StatusUnprocessableEntity)
	assert.Equal(t, "with the owner's own sign-in", begin(rival, meta.SignUp(owner.WhatsApp)).Failure, "number_taken")

	assert.Equal(t, "the rival is connected", connected(rival), false)
	assert.Equal(t, "what was done to the number", meta.Done(owner.WhatsApp), []string{"subscribed_apps", "register"})
	w.CallApp(owner.WhatsApp.Replied("+966551234567", "STOP"))
	assert.Equal(t, "who hears of it", []int{optOuts(owner), optOuts(rival)}, []int{1, 0})

	assert.Equal(t, "the owner's renewal", begin(owner, meta.SignUp(owner.WhatsApp)), done)
	w.Must(http.MethodDelete, owner.Path("/channels/whatsapp"), "")
	assert.Equal(t, "once the owner lets go", retry(rival, ""), done)
	w.CallApp(owner.WhatsApp.Replied("+966557654321", "STOP"))
	assert.Equal(t, "who hears of it then", []int{optOuts(owner), optOuts(rival)}, []int{1, 1})
}

func TestAppsOneCallbackReachesTheRightStore(t *testing.T) {
	w := worldtest.New(t)
	first, second, meta := installed(w), installed(w), w.Providers.Meta
	begin(first, meta.SignUp(first.WhatsApp))
	begin(second, meta.SignUp(second.WhatsApp))
	url := w.URL() + "/callbacks/meta"
	handshake := url + "?hub.mode=subscribe&hub.challenge=42&hub.verify_token="
	assert.Equal(t, "the handshake", w.Fetch(http.MethodGet, handshake+meta.VerifyToken, "", "").Body, "42")
	assert.Equal(t, "a wrong one", w.Fetch(http.MethodGet, handshake, "", "").Status, http.StatusForbidden)

	assert.Equal(t, "a forgery", w.PostCallback(url, first.WhatsApp.Replied("+966551234567", "STOP").Forged()), http.StatusUnauthorized)
	w.CallApp(meta.OpenBusiness().Replied("+966551234567", "STOP"))
	w.CallApp(second.WhatsApp.Replied("+966551234567", "STOP"))
	assert.Equal(t, "opt-outs", []int{optOuts(first), optOuts(second)}, []int{0, 1})

	first.WhatsApp.ApproveAll() // both have templates of the same names
	w.CallApp(second.WhatsApp.ApproveAll())
	w.Settle()
	for s, want := range map[*world.Store]string{first: "pending", second: "approved"} {
		assert.Equal(t, "a template",
			worldtest.Get[struct{ Templates []struct{ Status string } }](s, "/whatsapp/templates").Templates[0].Status, want)
	}
}

func TestStoreStopsHearingANumberAMonthAfterLettingItGo(t *testing.T) {
	w := worldtest.New(t)
	s := installed(w)
	begin(s, w.Providers.Meta.SignUp(s.WhatsApp))
	w.Must(http.MethodDelete, s.Path("/channels/whatsapp"), "")
	w.CallApp(s.WhatsApp.Replied("+966551234567", "STOP"))
	assert.Equal(t, "opt-outs soon after", optOuts(s), 1)
	w.Skip(31 * 24 * time.Hour)
	w.CallApp(s.WhatsApp.Replied("+966557654321", "STOP"))
	assert.Equal(t, "opt-outs a month later", optOuts(s), 1)
}

func TestHostWithoutAMetaAppOffersNoSignup(t *testing.T) {
	w := worldtest.New(t, func(c *app.Config) { c.MetaSettings = app.MetaSettings{} })
	s := installed(w)
	for _, reply := range []world.Reply{
		w.Call(http.MethodPost, s.Path("/whatsapp/signup"), `{"code": "x", "business_account_id": "1"}`),
		w.Fetch(http.MethodPost, w.URL()+"/callbacks/meta", "", "{}"),
		w.Fetch(http.MethodGet, w.URL()+"/meta-signup", "", ""),
	} {
		assert.Equal(t, reply.Body, reply.Status, http.StatusNotFound)
	}
}
