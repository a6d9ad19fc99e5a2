package workflow_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/shop"
)

type ledgerView struct {
	OptedOut bool `json:"opted_out"`
	Bounced  bool
	Records  []struct{ Source, Evidence string }
}

func (f fixture) ledger(address shop.Address) ledgerView {
	f.t.Helper()
	f.w.Settle()
	return world.Decode[ledgerView](f.w, f.w.Must(http.MethodPost, f.Path("/consents/lookup"), fmt.Sprintf(`{"address": %q}`, address)))
}

// Each comes while the second step is at the gate, after its last read, and stays
// in the inbox until the gate has decided.
func TestOptOutByCallbackStopsWhatWaits(t *testing.T) {
	t.Parallel()
	type objection func(*fakeproviders.Account, fakeproviders.Attempt) fakeproviders.Callback
	reply := func(text string) objection {
		return func(a *fakeproviders.Account, m fakeproviders.Attempt) fakeproviders.Callback {
			return a.Replied(m.To, text)
		}
	}
	receipt := func(status fakeproviders.Status) objection {
		return func(a *fakeproviders.Account, m fakeproviders.Attempt) fakeproviders.Callback {
			return a.Receipt(m, status)
		}
	}
	whatsApp := (*fakeproviders.Providers).OpenWhatsApp
	twilio, resend := (*fakeproviders.Providers).OpenTwilio, (*fakeproviders.Providers).OpenResend
	for name, c := range map[string]struct {
		open     func(*fakeproviders.Providers) *fakeproviders.Account
		object   objection
		evidence string
	}{
		"WhatsApp reply": {whatsApp, reply("إيقاف"), "Replied: إيقاف"},
		// Field case: a polite stop.
		"polite reply":        {whatsApp, reply("إيقاف، شكراً لكم"), "Replied: إيقاف، شكراً لكم"},
		"colloquial reply":    {whatsApp, reply("لا عاد ترسلون"), "Replied: لا عاد ترسلون"},
		"reply with a reason": {whatsApp, reply("Stop, I already ordered"), "Replied: Stop, I already ordered"},
		"SMS reply":           {twilio, reply("Stop please"), "Replied: Stop please"},
		"a long reply":        {whatsApp, reply("Stop. " + strings.Repeat("ل", 4090)), "Replied: Stop. " + strings.Repeat("ل", 1994)},
		"reply without an address": {
			whatsApp, func(a *fakeproviders.Account, m fakeproviders.Attempt) fakeproviders.Callback {
				return a.Quoted(m, "STOP")
			}, "Replied: STOP",
		},
		"WhatsApp preference": {
			whatsApp, func(a *fakeproviders.Account, m fakeproviders.Attempt) fakeproviders.Callback {
				return a.StoppedMarketing(m.To)
			},
			"The provider reported: whatsapp preference.",
		},
		"WhatsApp error": {whatsApp, receipt(fakeproviders.Refused), "A reminder was refused: whatsapp 131050."},
		"Twilio error":   {twilio, receipt(fakeproviders.Refused), "A reminder was refused: twilio 21610."},
		"complaint":      {resend, receipt(fakeproviders.Complained), "The provider reported: resend complaint."},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, twoSteps(""))
			account, abandon := c.open(f.w.Providers), f.abandonOnWhatsApp
			switch f.use(account); account.Channel {
			case shop.WhatsApp:
				f.Publish(whatsAppSteps())
			case shop.Email:
				abandon = f.abandonByEmail
			}
			cart := abandon()
			f.w.Skip(time.Hour)
			first := f.lastTo(cart)

			releaseInbox := f.holdInbox()
			await, answer := f.pauseAt(fakesalla.OrderList)
			f.w.Clock.Skip(day)
			await()
			f.CallBack(account.Channel, c.object(account, first))
			answer()
			f.awaitRefusal(cart)
			releaseInbox()

			f.wantState(cart, "suppressed opted_out")
			if got := f.View(cart).Messages[1].Status; got != "cancelled" {
				t.Errorf("the second step is %s", got)
			}
			if got := f.ledger(first.To); !got.OptedOut || got.Records[len(got.Records)-1].Evidence != c.evidence {
				t.Errorf("the ledger has %+v, want an opt-out with %q", got, c.evidence)
			}
			f.w.Pass(2 * day)
			f.wantSteps(cart, 1)
		})
	}
}

func TestStopWithoutAnAddressHoldsThePersonsNextCartOnly(t *testing.T) {
	f := setUpWhatsApp(t)
	first := f.abandonOnWhatsApp()
	f.w.Skip(time.Hour)
	next, strangers := f.abandonAs(first.Shopper), f.abandonOnWhatsApp()
	releaseInbox := f.holdInbox()
	f.CallBack(shop.WhatsApp, f.WhatsApp.Quoted(f.lastTo(first), "STOP"))
	f.w.Clock.Skip(time.Hour)
	f.awaitRefusal(next)
	f.awaitState(strangers, "dispatched")
	releaseInbox()
	f.wantState(next, "suppressed opted_out")
	f.wantSteps(next, 1)
}

// The call's answer was lost, so only a receipt can tell whose message the reply quotes.
func TestStopWithoutAnAddressWaitsForItsMessagesReceipt(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.abandonOnWhatsApp()
	f.WhatsApp.Script(phoneOf(cart), acceptedUnheard)
	f.w.Skip(time.Hour)
	f.CallBack(shop.WhatsApp, f.WhatsApp.Quoted(f.lastTo(cart), "STOP"))
	f.w.Settle()
	f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Read)
	f.w.Pass(2 * day)
	f.wantState(cart, "suppressed opted_out")
	f.wantSteps(cart, 1)
}

func TestStopThatNobodyCanPlaceBecomesADeadLetter(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.abandonOnWhatsApp()
	f.CallBack(shop.WhatsApp, f.WhatsApp.Quoted(fakeproviders.Attempt{ID: "wamid.of-other-software"}, "STOP"))
	f.w.Pass(2 * day)
	f.wantSteps(cart, 1, 2)
	if got := f.DeadLetters(); !slices.Equal(got, []string{"whatsapp.opt_out"}) {
		t.Errorf("the dead letters are %q", got)
	}
}

func TestOtherRepliesStopNothing(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.abandonOnWhatsApp()
	f.w.Skip(time.Hour)
	f.CallBack(shop.WhatsApp, f.WhatsApp.Replied(phoneOf(cart), "Can I cancel my order?"), f.WhatsApp.Quoted(f.lastTo(cart), "شكرا"),
		f.WhatsApp.Replied(phoneOf(cart), "When does the sale stop?"))
	f.w.Pass(3 * day) // the questions hold the second step for two
	f.wantSteps(cart, 1, 2)
}

func TestStopBeforeAnyReminderCoversLaterCarts(t *testing.T) {
	f := setUpWhatsApp(t)
	shopper := f.Consenting("Sara")
	f.CallBack(shop.WhatsApp, f.WhatsApp.Replied(shop.Address(shopper.Phone), "unsubscribe"))
	cart := f.abandonAs(shopper)
	f.wantSilence(cart)
	f.wantState(cart, "suppressed opted_out")
}

func TestRefusalForAnOptOutHasNoFallback(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.abandonOnWhatsApp()
	f.WhatsApp.Script(phoneOf(cart), fakeproviders.Behaviour{Reply: fakeproviders.OptedOut})
	f.wantSilence(cart)
	f.wantMessages(cart, "1 whatsapp failed")
	f.wantState(cart, "suppressed opted_out")
	if !f.ledger(phoneOf(cart)).OptedOut {
		t.Error("the ledger has no opt-out")
	}
}

func TestHardBounceSuppressesTheAddressButNotThePerson(t *testing.T) {
	t.Parallel()
	for name, bounce := range map[string]func(fixture, fakesalla.Cart){
		"at once": func(f fixture, cart fakesalla.Cart) {
			f.Email.Script(emailOf(cart), badNumber)
			f.w.Skip(time.Hour)
		},
		"by callback": func(f fixture, cart fakesalla.Cart) {
			f.use(f.w.Providers.OpenResend())
			f.w.Skip(time.Hour)
			f.receipts(f.Email, f.lastTo(cart), fakeproviders.Failed)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, twoSteps(""))
			shopper := f.Consenting("Sara")
			guest := fakesalla.Shopper{Email: shopper.Email}
			cart := f.abandonAs(guest)
			bounce(f, cart)
			f.wantState(cart, "suppressed undeliverable")
			if got := f.ledger(emailOf(cart)); !got.Bounced || got.OptedOut {
				t.Errorf("the ledger has %+v, want a bounce and no opt-out", got)
			}

			f.w.Skip(time.Minute)
			again := f.abandonAs(guest)
			f.w.Pass(2 * day)
			f.wantMessages(again)
			withPhone := f.abandonAs(shopper)
			f.w.Pass(2 * time.Hour)
			f.wantMessages(withPhone, "1 sms sent")
		})
	}
}

func TestUnreachablePhoneIsNoOptOut(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.abandonOnWhatsApp()
	f.WhatsApp.Script(phoneOf(cart), badNumber)
	f.w.Skip(time.Hour)
	f.wantMessages(cart, "1 whatsapp failed", "1 sms sent")
	next := f.abandonAs(cart.Shopper)
	f.w.Skip(time.Hour)
	f.wantMessages(next, "1 whatsapp sent")
}
