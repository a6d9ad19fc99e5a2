package workflow_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const (
	unlistedCode     = 39999
	metaMarketingCap = 131049
	metaOverLimit    = 131048

	firstProbe = 2 * time.Minute
)

var unlisted = fakeproviders.Behaviour{Reply: fakeproviders.Unlisted}

// everyProvider opens an account of each, by the code of its unlisted refusal.
var everyProvider = map[string]func(*fakeproviders.Providers) *fakeproviders.Account{
	"unifonic 400 ER-98":        (*fakeproviders.Providers).OpenUnifonic,
	"taqnyat 400":               (*fakeproviders.Providers).OpenTaqnyat,
	"twilio 21999":              (*fakeproviders.Providers).OpenTwilio,
	"whatsapp 131999":           (*fakeproviders.Providers).OpenWhatsApp,
	"resend 451 security_error": (*fakeproviders.Providers).OpenResend,
	"smtp final dot 550":        (*fakeproviders.Providers).OpenSMTP,
}

// onlyBy returns a store whose one step, which is due at once, has only the account's channel.
func onlyBy(t *testing.T, open func(*fakeproviders.Providers) *fakeproviders.Account,
	tune ...func(*app.Config),
) (fixture, *fakeproviders.Account) {
	t.Helper()
	f := setUp(t, "", tune...)
	account := open(f.w.Providers)
	f.use(account)
	const text = `"text": {"ar": "[step 1] {{cart_link}} {{unsubscribe_link}}"}`
	wording := map[shop.Channel]string{
		shop.WhatsApp: `"template": {"ar": "step"}, "parameters": ["1"]`, shop.SMS: text, shop.Email: `"subject": {"ar": "Hi"}, ` + text,
	}[account.Channel]
	f.Publish(worldtest.Policy(fmt.Sprintf(`"steps": [{"after": "0s", "messages": [{"channel": %q, %s}]}]`, account.Channel, wording)))
	f.w.Settle()
	return f, account
}

// abandonInTurn has shoppers leave carts, each dealt with before the next.
func (f fixture) abandonInTurn(shoppers int) (carts []fakesalla.Cart) {
	f.t.Helper()
	for range shoppers {
		carts = append(carts, f.abandonOnWhatsApp())
	}
	return carts
}

func (f fixture) wantOneEach(carts []fakesalla.Cart) {
	f.t.Helper()
	for _, cart := range carts {
		f.wantSteps(cart, 1)
	}
}

// wantCause checks that the channel and its alert both give the provider's cause.
func (f fixture) wantCause(cause string) {
	f.t.Helper()
	for _, path := range []string{"/channels", "/alerts?open=true"} {
		if body := f.w.Must(http.MethodGet, f.Path(path), "").Body; !strings.Contains(body, cause) {
			f.t.Errorf("%s does not say %q: %s", path, cause, body)
		}
	}
}

func TestAccountThatRefusesEverythingPausesAndLosesNoCart(t *testing.T) {
	t.Parallel()
	for cause, open := range everyProvider {
		t.Run(cause, func(t *testing.T) {
			f, account := onlyBy(t, open)
			account.RefuseAll(fakeproviders.Unlisted)
			carts := f.abandonInTurn(4)
			f.wantAlerts()
			f.wantState(carts[0], "suppressed undeliverable")

			f.w.Restart()
			carts = append(carts, f.abandonInTurn(2)...)
			f.wantAlerts("channel_paused")
			f.wantCause(cause)
			for _, cart := range carts {
				f.wantState(cart, "scheduled")
			}

			account.Recover()
			f.w.Pass(10 * time.Minute)
			f.wantAlerts()
			f.wantOneEach(carts)
		})
	}
}

func TestProbeWhoseAnswerIsLostIsNotSentAgain(t *testing.T) {
	t.Parallel()
	for name, open := range everyProvider {
		t.Run(name, func(t *testing.T) {
			f, account := onlyBy(t, open)
			account.RefuseAll(fakeproviders.Unlisted)
			carts := f.abandonInTurn(5)
			f.wantAlerts("channel_paused")
			var answered atomic.Bool
			account.OnAttempt(func(fakeproviders.Attempt) fakeproviders.Behaviour {
				if answered.Swap(true) {
					return fakeproviders.Behaviour{}
				}
				return lost
			})
			account.Recover()
			for range 3 {
				f.w.Skip(40 * time.Minute)
			}
			f.wantOneEach(carts)
		})
	}
}

func TestProcessesThatFailTogetherPauseTheAccount(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenUnifonic)
	f.w.AddProcess()
	f.Patch(`{"paused": true}`)
	carts := f.abandonMany(20)
	account.RefuseAll(fakeproviders.Unlisted)
	f.Patch(`{"paused": false}`)
	f.wantAlerts("channel_paused")
	account.Recover()
	f.w.Pass(10 * time.Minute)
	f.wantOneEach(carts)
}

func TestEmptyBalanceIsProbedWithBackoffUntilATopUp(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenTaqnyat)
	f.w.AddProcess()
	account.RefuseAll(fakeproviders.NoBalance)
	carts := f.abandonInTurn(3)
	f.wantCause("taqnyat 400 no_balance")
	f.w.Pass(20 * time.Minute)
	if calls := len(account.Attempts()); calls != 4 {
		t.Errorf("%d calls, want the first and probes after 2, 6 and 14 minutes", calls)
	}

	bought := carts[1] // no event says so, and only the gate's read can
	bought.Status = shop.CartPurchased
	f.PutCart(bought)
	account.Recover()
	f.w.Pass(15 * time.Minute)
	f.wantAlerts()
	f.wantSteps(bought)
	f.wantOneEach([]fakesalla.Cart{carts[0], carts[2]})
}

func TestAnEmptyBalanceCostsNoReminderThatEmailCanCarry(t *testing.T) {
	for name, start := range map[string]time.Time{"at noon": worldtest.Monday, "at night": worldtest.Monday.Add(13 * time.Hour)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := storeIn(t, worldtest.NewAt(t, start), "")
			f.use(f.w.Providers.OpenTaqnyat())
			f.SMS.RefuseAll(fakeproviders.NoBalance)
			bySMSOnly := f.Consenting("Hind")
			bySMSOnly.Email = ""
			carts := []fakesalla.Cart{f.abandon(), f.abandon(), f.abandonAs(bySMSOnly)}
			f.w.Pass(12 * time.Hour)
			f.wantMessages(carts[0], "1 email sent")
			f.wantMessages(carts[1], "1 email sent")
			f.wantMessages(carts[2], "1 sms pending")

			f.SMS.Recover()
			f.w.Pass(11*time.Hour + 30*time.Minute) // past any quiet hours, and short of the second step
			f.wantAlerts()
			for _, cart := range carts {
				assert.Equal(t, "reminders", len(f.Received(cart.Shopper)), 1)
			}
		})
	}
}

func TestAStepWhoseNextChannelFailsGoesBackToItsPausedOne(t *testing.T) {
	f := setUp(t, oneStep(""))
	f.use(f.w.Providers.OpenTaqnyat())
	f.SMS.RefuseAll(fakeproviders.NoBalance)
	cart := f.abandon()
	f.Email.Script(emailOf(cart), unlisted)
	f.w.Pass(4 * time.Hour)
	f.wantMessages(cart, "1 email failed", "1 sms pending")
	f.SMS.Recover()
	f.w.Pass(time.Hour)
	f.wantSteps(cart, 1)
}

func TestProbeThatTheGateRefusesIsLeftToTheNextCart(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenTaqnyat)
	account.RefuseAll(fakeproviders.NoBalance)
	carts := f.abandonInTurn(2)
	carts[1].Status = shop.CartPurchased
	f.PutCart(carts[1])
	account.Recover()
	f.w.Skip(firstProbe)
	f.w.Await("the probe", func() bool { return account.Count() > 0 })
	f.wantSteps(carts[0], 1)
	f.wantSteps(carts[1])
}

func TestPassedTestBringsTheProbeForward(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenTaqnyat)
	account.RefuseAll(fakeproviders.NoBalance)
	carts := f.abandonInTurn(1)
	f.w.Pass(time.Hour + 5*time.Minute)
	account.Recover()
	f.w.Must(http.MethodPost, f.Path("/channels/sms/test"), "")
	f.wantOneEach(carts)
	f.wantAlerts()
}

func TestCartThatExpiresOnAPausedChannelSaysSo(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenTaqnyat)
	account.RefuseAll(fakeproviders.NoBalance)
	cart := f.abandonInTurn(2)[1]
	f.w.Skip(8 * day)
	f.wantState(cart, "expired too_old")
	history := fmt.Sprint(f.View(cart).Messages[0].History)
	if !strings.Contains(history, "channel_paused") && !strings.Contains(history, "no_balance") {
		t.Errorf("the history does not say what held the message: %s", history)
	}
}

func TestFailuresThatDoNotShowAFaultOfTheAccount(t *testing.T) {
	t.Parallel()
	for name, replies := range map[string][]fakeproviders.Behaviour{
		"bad numbers":       slices.Repeat([]fakeproviders.Behaviour{badNumber}, 5),
		"a busy minute":     slices.Repeat([]fakeproviders.Behaviour{busy}, 5),
		"lost replies":      slices.Repeat([]fakeproviders.Behaviour{lost}, 5),
		"a success between": {unlisted, unlisted, unlisted, unlisted, {}, unlisted},
	} {
		t.Run(name, func(t *testing.T) {
			f, account := onlyBy(t, (*fakeproviders.Providers).OpenUnifonic)
			for _, reply := range replies {
				shopper := f.Consenting("Sara")
				account.Script(shop.Address(shopper.Phone), reply)
				f.abandonAs(shopper)
				f.w.Skip(2 * time.Second)
			}
			f.wantAlerts()
		})
	}
	t.Run("one person", func(t *testing.T) {
		f, account := onlyBy(t, (*fakeproviders.Providers).OpenUnifonic)
		account.RefuseAll(fakeproviders.Unlisted)
		shopper := f.Consenting("Sara")
		for range 5 {
			f.abandonAs(shopper)
			f.w.Skip(time.Minute)
		}
		if calls := len(account.Attempts()); calls != 5 {
			t.Fatalf("%d calls, want 5", calls)
		}
		f.wantAlerts()
	})
}

func TestCartsWithFaultsOfTheirOwnPauseTheAccountOnlyOnce(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenUnifonic)
	account.OnAttempt(func(fakeproviders.Attempt) fakeproviders.Behaviour { return unlisted })
	refused := f.abandonInTurn(5)
	f.wantAlerts("channel_paused")
	f.w.Pass(20 * time.Minute)

	shopper := f.Consenting("Sara")
	account.Script(shop.Address(shopper.Phone), fakeproviders.Behaviour{})
	sound := f.abandonAs(shopper)
	f.w.Pass(time.Hour)
	f.wantSteps(sound, 1)
	f.wantAlerts()
	for _, cart := range refused {
		f.wantState(cart, "suppressed undeliverable")
	}
}

func TestCartsThatFailedBeforeThePauseKeepTheirNextChannel(t *testing.T) {
	f := setUp(t, worldtest.Policy("", "0s"))
	f.SMS.RefuseAll(fakeproviders.Unlisted)
	carts := f.abandonInTurn(6)
	f.SMS.Recover()
	f.w.Pass(10 * time.Minute)
	for _, cart := range carts[:5] {
		f.wantMessages(cart, "1 sms failed", "1 email sent")
	}
	f.wantMessages(carts[5], "1 sms sent")
	f.wantOneEach(carts)
}

func TestLoneCartThatUsesAllItsTriesPausesTheAccount(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenSMTP)
	account.RefuseAll(fakeproviders.NoBalance)
	carts := f.abandonInTurn(1)
	f.w.Pass(80 * time.Minute)
	f.wantAlerts("channel_paused")
	f.wantCause("quota_exceeded")
	account.Recover()
	f.w.Pass(30 * time.Minute)
	f.wantAlerts()
	f.wantOneEach(carts)
}

// The provider accepts each message before it fails it, so acceptance must neither end
// the run of failures nor lift the pause.
func TestFailuresByCallbackPauseTheAccount(t *testing.T) {
	t.Parallel()
	for name, prove := range map[string]func(fixture, fakeproviders.Attempt){
		"until a delivery": func(f fixture, probe fakeproviders.Attempt) {
			f.CallBack(shop.WhatsApp, f.WhatsApp.Receipt(probe, fakeproviders.Delivered))
		},
		"until a probe stays accepted": func(f fixture, _ fakeproviders.Attempt) { f.w.Pass(firstProbe) },
	} {
		t.Run(name, func(t *testing.T) {
			f, account := onlyBy(t, (*fakeproviders.Providers).OpenWhatsApp)
			nthCall := func(n int) fakeproviders.Attempt {
				t.Helper()
				f.w.Settle()
				if calls := len(account.Attempts()); calls != n {
					t.Fatalf("%d calls, want %d", calls, n)
				}
				return account.Attempts()[n-1]
			}
			carts := f.abandonInTurn(1)
			for n := range 5 { // each failure comes after the next acceptance
				carts = append(carts, f.abandonOnWhatsApp())
				f.CallBack(shop.WhatsApp, account.FailedWith(account.Attempts()[n], unlistedCode))
				f.w.Settle()
			}
			f.wantAlerts("channel_paused")

			f.w.Skip(firstProbe)
			f.CallBack(shop.WhatsApp, account.FailedWith(nthCall(7), unlistedCode))
			f.w.Skip(2 * firstProbe)
			f.wantAlerts("channel_paused")
			prove(f, nthCall(8))
			f.wantAlerts()
			for _, cart := range carts {
				statuses := messages(f.View(cart))
				standing := slices.DeleteFunc(slices.Clone(statuses), func(m string) bool { return strings.HasSuffix(m, "failed") })
				if len(standing) != 1 || strings.HasSuffix(standing[0], "pending") {
					t.Errorf("messages are %q, want one that went out", statuses)
				}
			}
		})
	}
}

func TestCapOnOnePersonByCallbackPausesNothing(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenWhatsApp)
	f.abandonInTurn(5)
	f.CallBack(shop.WhatsApp, sliceutil.Map(account.Attempts(), func(a fakeproviders.Attempt) fakeproviders.Callback {
		return account.FailedWith(a, metaMarketingCap)
	})...)
	f.wantAlerts()
}

func TestLimitByCallbackRestsTheAccountAndKeepsTheStep(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenWhatsApp)
	failed := f.abandonOnWhatsApp()
	f.CallBack(shop.WhatsApp, account.FailedWith(account.Attempts()[0], metaOverLimit))
	f.wantAlerts("channel_limited")
	waiting := f.abandonOnWhatsApp()
	f.w.Pass(50 * time.Minute)
	f.wantMessages(failed, "1 whatsapp failed", "1 whatsapp pending")
	f.wantMessages(waiting, "1 whatsapp pending")
	f.w.Pass(20 * time.Minute)
	f.wantMessages(failed, "1 whatsapp failed", "1 whatsapp sent")
	f.wantMessages(waiting, "1 whatsapp sent")
	f.wantAlerts()
}

func TestLongLimitUsesNoTries(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenResend)
	account.RefuseAll(fakeproviders.NoBalance)
	cart := f.abandon()
	for range 9 {
		f.w.Skip(time.Hour)
	}
	f.wantAlerts("channel_limited")
	account.Recover()
	f.w.Skip(time.Hour)
	f.wantMessages(cart, "1 email sent")
}

// Field case: the sender's own limit is recorded as a dead mailbox.
func TestSendersLimitIsNoBounce(t *testing.T) {
	f, account := onlyBy(t, (*fakeproviders.Providers).OpenSMTP)
	account.RefuseAll(fakeproviders.NoBalance) // "550 Hourly limit exceeded"
	first := f.abandon()
	if bounces := f.count(`SELECT count(*) FROM consents WHERE status = 'bounced'`); bounces != 0 || len(account.Attempts()) != 1 {
		t.Fatalf("%d bounces after %d calls", bounces, len(account.Attempts()))
	}
	account.Recover()
	f.w.Clock.Skip(2 * time.Second)
	next := f.abandonAs(first.Shopper)
	f.w.Pass(10 * time.Minute)
	f.wantMessages(next, "1 email sent")
}

// Field case: a plain refusal is taken for an unknown outcome.
func TestPlainRefusalAsksNobodyWhetherItWentOut(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*fakeproviders.Providers) *fakeproviders.Account{
		"whatsapp 131030": (*fakeproviders.Providers).OpenWhatsApp,
		"twilio 21606":    (*fakeproviders.Providers).OpenTwilio,
	} {
		t.Run(name, func(t *testing.T) {
			origin := providertest.Answering(t, http.StatusBadRequest, `{"error": {"code": 131030}, "code": 21606}`)
			f, _ := onlyBy(t, open, func(c *app.Config) { c.WhatsAppAPIURL, c.TwilioAPIURL = origin, origin })
			cart := f.abandonOnWhatsApp()
			f.w.Skip(2 * time.Hour)
			f.wantState(cart, "scheduled")
			if alerts := f.Alerts(); !slices.Contains(alerts, "channel_paused") {
				t.Errorf("the open alerts are %q", alerts)
			}
			f.wantCause(name)
		})
	}
}
