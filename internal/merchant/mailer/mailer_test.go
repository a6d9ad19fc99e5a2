package mailer_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func subjects(mail *fakeproviders.Account, to shop.Address) []string {
	return sliceutil.Map(mail.Received(to), func(a fakeproviders.Attempt) string { return a.Subject })
}

func TestAlertIsEmailedOnceForItsConditionInTheStoresLanguage(t *testing.T) {
	w := worldtest.New(t)
	mail := w.UseMailServer()
	w.AddProcess()
	s := w.LiveStore("دار الورد", worldtest.Policy("", "0s"))
	mail.Script(s.OwnAddress(), fakeproviders.Behaviour{Reply: fakeproviders.Busy})
	s.SMS.Revoke()
	for range 5 { // without an email address, so that they keep waiting for the SMS
		s.Abandon(fakesalla.Cart{Shopper: fakesalla.Shopper{Phone: s.Consenting("سارة").Phone}})
	}
	w.Pass(30 * time.Hour)
	letters := mail.Received(s.OwnAddress())
	if len(letters) != 1 || !strings.HasPrefix(letters[0].Subject, "دار الورد · ") ||
		!strings.Contains(letters[0].HTML, `dir="rtl"`) || !strings.Contains(letters[0].Text, "المزوّد") {
		t.Fatalf("the store got %+v", letters)
	}

	s.Patch(`{"language": "en"}`)
	refused := w.Call(http.MethodPut, s.Path("/alert-emails"), `{"emails": ["nobody"]}`).Status
	assert.Equal(t, "a bad address", refused, http.StatusUnprocessableEntity)
	w.Must(http.MethodPut, s.Path("/alert-emails"), `{"emails": ["a@example.com", "B@example.com", "a@example.com"]}`)
	for range 3 { // the same dead account, so the channel is paused again each time
		s.Connect(s.SMS)
		w.Pass(time.Hour)
	}
	for _, to := range []shop.Address{"a@example.com", "b@example.com"} {
		assert.Equal(t, "a condition that comes and goes", subjects(mail, to), []string{"دار الورد · A channel is paused: SMS"})
	}
	assert.Equal(t, "letters in all", mail.Count(), 3)
}

func TestAnyKindOfAlertReachesTheHost(t *testing.T) {
	w := worldtest.New(t)
	mail := w.UseMailServer()
	for _, kind := range []alert.Kind{alert.PlatformDown, "of_a_later_kind"} {
		if err := alert.Raise(t.Context(), w.Pool, alert.Condition{Kind: kind}, shop.Quote("<b>detail</b>"), w.Clock.Now()); err != nil {
			t.Fatal(err)
		}
		w.Settle()
	}
	assert.Equal(t, "subjects", subjects(mail, world.HostEmail), []string{"Awda · Salla is not answering", "Awda · of_a_later_kind"})
	assert.Equal(t, "markup in the detail", strings.Contains(mail.Received(world.HostEmail)[0].HTML, "<b>"), false)
}

func TestInvitationIsEmailedAndRenewedToTheSameAddress(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Rose House", "")
	s.Patch(`{"language": "en"}`)
	invite := func(email string) world.Reply {
		return w.Call(http.MethodPost, s.Path("/invitations"), `{"name": "Sara", "role": "marketer", "email": "`+email+`"}`)
	}
	assert.Equal(t, "without a mail server", invite("sara@example.com").Status, http.StatusUnprocessableEntity)
	mail := w.UseMailServer()
	assert.Equal(t, "with a bad address", invite("sara").Status, http.StatusUnprocessableEntity)
	assert.Equal(t, "members made by those", worldtest.Rows(w, "members"), 0)

	type invitation struct{ ID, URL string }
	first := world.Decode[invitation](w, invite("sara@example.com"))
	w.Settle()
	second := world.Decode[invitation](w, w.Must(http.MethodPost, s.Path("/members/"+first.ID+"/invitation"), ""))
	w.Settle()
	letters := mail.Received("sara@example.com")
	if len(letters) != 2 || !strings.Contains(letters[0].Text, first.URL) || !strings.Contains(letters[1].HTML, second.URL) {
		t.Fatalf("she got %+v", letters)
	}
	assert.Equal(t, "the subject", letters[0].Subject, "An invitation to Rose House in Awda")

	for range 18 {
		invite("many@example.com")
	}
	assert.Equal(t, "the twenty-first in a day", invite("many@example.com").Status, http.StatusTooManyRequests)
	assert.Equal(t, "one that is not emailed", invite("").Status, http.StatusCreated)
}
