package workflow_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

// wantNoSoonerThan checks each call against the earliest turn that it could have
// had, so that a slow machine cannot fail it.
func (f fixture) wantNoSoonerThan(calls []fakeproviders.Attempt, first time.Time, interval time.Duration) {
	f.t.Helper()
	for i, call := range calls {
		if early := first.Add(time.Duration(i) * interval).Sub(call.At); early > 0 {
			f.t.Errorf("call %d came %s before its turn", i+1, early)
		}
	}
}

func TestProcessesShareAnAccountsPublishedRate(t *testing.T) {
	f := setUp(t, oneStep(""))
	f.use(f.w.Providers.OpenResend())
	f.w.AddProcess()
	for range 5 {
		f.abandonByEmail()
	}
	began := time.Now()
	f.w.Skip(time.Hour)
	f.wantEmailCalls(5)
	f.wantNoSoonerThan(f.Email.Attempts(), began, time.Second/2)
}

func TestAccountWithoutARateSlowsOnlyWhenRefused(t *testing.T) {
	f := setUp(t, oneStep(""))
	f.abandonMany(3)
	f.w.Skip(time.Hour)
	if paced := f.count(`SELECT count(*) FROM paces`); paced != 0 {
		t.Fatal("the account was paced before any refusal")
	}

	refused := f.abandon()
	f.scriptSMS(refused, busy)
	f.w.Skip(time.Minute)
	rest := f.abandonMany(10)
	f.w.Skip(59 * time.Minute)
	before, began := len(f.SMS.Attempts()), time.Now()
	f.w.Skip(2 * time.Minute)
	f.wantNoSoonerThan(f.SMS.Attempts()[before:], began, 50*time.Millisecond)
	for _, cart := range append(rest, refused) {
		f.wantSteps(cart, 1)
	}
}

func TestRestrictedAccountRestsWithAnAlert(t *testing.T) {
	f := setUpWhatsApp(t)
	refused := f.abandonOnWhatsApp()
	f.WhatsApp.Script(phoneOf(refused), fakeproviders.Behaviour{Reply: fakeproviders.Restricted})
	f.w.Skip(10 * time.Minute)
	waiting, bySMS := f.abandonOnWhatsApp(), f.abandon()
	f.w.Pass(100 * time.Minute)
	f.wantAlerts("channel_limited")
	f.wantMessages(waiting, "1 whatsapp pending")
	f.wantMessages(bySMS, "1 sms sent")

	f.w.Pass(time.Hour)
	f.wantAlerts()
	f.wantMessages(refused, "1 whatsapp sent")
	f.wantMessages(waiting, "1 whatsapp sent")
}

func TestFaultOfTheAccountPausesItsChannelWithAnAlert(t *testing.T) {
	t.Parallel()
	paused := stepTemplate
	paused.Status = "PAUSED"
	for name, fault := range map[string]func(*fakeproviders.Account){
		"credential": (*fakeproviders.Account).Revoke,
		"template":   func(a *fakeproviders.Account) { a.PutTemplate(paused) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUpWhatsApp(t)
			carts := []fakesalla.Cart{f.abandonOnWhatsApp()}
			f.w.Skip(10 * time.Minute)
			carts = append(carts, f.abandonOnWhatsApp(), f.abandonOnWhatsApp())
			fault(f.WhatsApp)
			f.w.Pass(70 * time.Minute)
			f.wantAlerts("channel_paused")
			if calls, fallbacks := len(f.WhatsApp.Attempts()), len(f.SMS.Attempts()); calls != 4 || fallbacks != 0 {
				t.Errorf("%d calls and %d fallbacks, want one call, three probes and no fallback", calls, fallbacks)
			}

			f.use(f.w.Providers.OpenWhatsApp())
			f.wantAlerts()
			for _, cart := range carts {
				f.wantMessages(cart, "1 whatsapp sent")
			}
		})
	}
}

func TestTemplateErrorInAReceiptPausesOnlyTheAccountThatSent(t *testing.T) {
	f := setUpWhatsApp(t)
	old, ofOld := f.WhatsApp, f.abandonOnWhatsApp()
	f.w.Skip(time.Hour)
	oldMessage := f.lastTo(ofOld)
	f.use(f.w.Providers.OpenWhatsApp())
	f.CallBack(shop.WhatsApp, old.FailedWith(oldMessage, metaTemplatePaused))
	f.wantAlerts()

	cart := f.abandonOnWhatsApp()
	f.w.Skip(time.Hour)
	f.CallBack(shop.WhatsApp, f.WhatsApp.FailedWith(f.lastTo(cart), metaTemplatePaused))
	f.wantAlerts("channel_paused")
	f.wantMessages(cart, "1 whatsapp failed", "1 sms sent")
}
