package workflow_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/shop"
)

// Meta's codes.
const (
	metaUnknownError   = 131000
	metaTemplatePaused = 132015
)

var (
	acceptedUnheard = fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndDrop}
	neverArrived    = fakeproviders.Behaviour{Reply: fakeproviders.LoseAndDrop}
)

// receipts has an account report on a message, one callback for each status.
func (f fixture) receipts(account *fakeproviders.Account, message fakeproviders.Attempt, statuses ...fakeproviders.Status) {
	f.t.Helper()
	receipts := sliceutil.Map(statuses, func(s fakeproviders.Status) fakeproviders.Callback { return account.Receipt(message, s) })
	f.CallBack(account.Channel, receipts...)
}

// wantStatuses checks every status that the cart's first message has had.
func (f fixture) wantStatuses(cart fakesalla.Cart, want ...string) {
	f.t.Helper()
	f.w.Settle()
	got := sliceutil.Map(f.View(cart).Messages[0].History, func(c world.ChangeView) string { return c.To })
	if !slices.Equal(got, want) {
		f.t.Fatalf("the message went %q, want %q", got, want)
	}
}

func TestDeliveryBeforeTheCallReturnsCountsOnce(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]fakeproviders.Reply{"answered": fakeproviders.Accept, "never answered": fakeproviders.AcceptAndDrop} {
		t.Run(name, func(t *testing.T) {
			f := setUpWhatsApp(t)
			cart := f.abandonOnWhatsApp()
			await, answer := f.pauseSend(f.WhatsApp, phoneOf(cart), reply)
			f.w.Clock.Skip(time.Hour)
			await()
			f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Delivered)
			f.awaitState(cart, "delivered")
			answer()
			f.w.Restart() // waits for the call's own report
			f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Sent, fakeproviders.Delivered, fakeproviders.Read)
			f.wantStatuses(cart, "pending", "sending", "delivered")
			f.wantState(cart, "delivered")
			f.w.Pass(2 * day)
			f.wantSteps(cart, 1, 2)
		})
	}
}

func TestFailureBeforeTheCallReturnsIsNotUndoneByIt(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.abandonOnWhatsApp()
	await, answer := f.pauseSend(f.WhatsApp, phoneOf(cart), fakeproviders.Accept)
	f.w.Clock.Skip(time.Hour)
	await()
	f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Failed)
	f.wantMessages(cart, "1 whatsapp failed", "1 sms sent")
	answer()
	f.w.Restart()
	f.wantMessages(cart, "1 whatsapp failed", "1 sms sent")
}

func TestAcceptedMessageThatFailsEndsAsFailed(t *testing.T) {
	f := setUpWhatsApp(t)
	f.w.Must(http.MethodDelete, f.Path("/channels/sms"), "")
	cart := f.abandonOnWhatsApp()
	f.w.Skip(time.Hour)
	f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Failed, fakeproviders.Sent)
	f.wantStatuses(cart, "pending", "sending", "sent", "failed")
	f.wantState(cart, "suppressed undeliverable")
}

func TestReceiptsInAnyOrderEndAlike(t *testing.T) {
	const sent, delivered, read, failed = fakeproviders.Sent, fakeproviders.Delivered, fakeproviders.Read, fakeproviders.Failed
	f := setUpWhatsApp(t)
	cases := []struct {
		statuses []fakeproviders.Status
		want     []string
	}{
		{[]fakeproviders.Status{sent, sent}, []string{"1 whatsapp sent"}},
		{[]fakeproviders.Status{read, delivered, sent}, []string{"1 whatsapp delivered"}},
		{[]fakeproviders.Status{delivered, failed}, []string{"1 whatsapp delivered"}},
		{[]fakeproviders.Status{failed, delivered}, []string{"1 whatsapp delivered"}},
		{[]fakeproviders.Status{failed, sent, failed}, []string{"1 whatsapp failed", "1 sms sent"}},
	}
	var carts []fakesalla.Cart
	for range cases {
		carts = append(carts, f.abandonOnWhatsApp())
	}
	f.w.Skip(time.Hour)
	batch := []fakeproviders.Callback{f.WhatsApp.Receipt(fakeproviders.Attempt{ID: "wamid.of-other-software", To: phoneOf(carts[0])}, failed)}
	for i, c := range cases {
		for _, status := range c.statuses {
			batch = append(batch, f.WhatsApp.Receipt(f.lastTo(carts[i]), status))
		}
	}
	f.CallBack(shop.WhatsApp, f.WhatsApp.Batch(batch...))
	f.w.Settle()
	f.CallBack(shop.WhatsApp, batch...)
	for i, c := range cases {
		f.wantMessages(carts[i], c.want...)
	}
	if got := f.SMS.Count(); got != 1 {
		t.Errorf("%d fallbacks, want 1", got)
	}
}

func TestReceiptWithoutOurReferenceIsMatchedByTheProvidersID(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.abandonOnWhatsApp()
	f.w.Skip(time.Hour)
	message := f.lastTo(cart)
	message.Reference = ""
	f.receipts(f.WhatsApp, message, fakeproviders.Failed)
	f.w.Pass(2 * day)
	f.wantMessages(cart, "1 whatsapp failed", "1 sms sent", "2 sms sent")
}

func TestDeliveryThatWaitsInTheInboxStopsTheFallback(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.abandonOnWhatsApp()
	f.w.Skip(time.Hour)
	message := f.lastTo(cart)
	await, answer := f.pauseAt(fakesalla.OrderList)
	f.receipts(f.WhatsApp, message, fakeproviders.Failed)
	await()
	releaseInbox := f.holdInbox()
	message.To = "" // as for a shopper who goes by a username
	f.receipts(f.WhatsApp, message, fakeproviders.Delivered)
	answer()
	f.awaitRefusal(cart)
	releaseInbox()
	f.w.Pass(2 * time.Hour)
	f.wantMessages(cart, "1 whatsapp delivered")
	f.wantState(cart, "delivered")
}

func TestFailureAfterAPurchaseHasNoFallback(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.abandonOnWhatsApp()
	f.w.Skip(time.Hour)
	f.w.Deliver(f.CartPurchased(cart))
	f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Failed)
	f.w.Pass(2 * day)
	f.wantMessages(cart, "1 whatsapp failed")
}

func TestCallbackSettlesAnUnknownOutcome(t *testing.T) {
	f := setUpWhatsApp(t)
	early, late, failed, silent := f.abandonOnWhatsApp(), f.abandonOnWhatsApp(), f.abandonOnWhatsApp(), f.abandonOnWhatsApp()
	f.WhatsApp.OnAttempt(func(fakeproviders.Attempt) fakeproviders.Behaviour { return acceptedUnheard })
	f.w.Skip(time.Hour)
	f.WhatsApp.OnAttempt(nil)
	f.wantMessages(early, "1 whatsapp unknown")
	f.receipts(f.WhatsApp, f.lastTo(early), fakeproviders.Sent)
	f.w.Pass(2 * time.Hour)
	f.wantState(early, "dispatched")
	f.wantState(late, "review_required unknown_outcome")

	f.receipts(f.WhatsApp, f.lastTo(late), fakeproviders.Read)
	f.receipts(f.WhatsApp, f.lastTo(failed), fakeproviders.Failed)
	f.w.Pass(2 * day)
	f.wantMessages(early, "1 whatsapp sent", "2 whatsapp sent")
	f.wantMessages(late, "1 whatsapp delivered", "2 whatsapp sent")
	f.wantMessages(failed, "1 whatsapp failed", "1 sms sent", "2 sms sent")
	f.wantMessages(silent, "1 whatsapp unknown")
	f.wantSteps(silent, 1)
}

func TestTwilioSettlesAnUnknownOutcomeByLookupOrCallback(t *testing.T) {
	f := setUp(t, oneStep(""))
	f.use(f.w.Providers.OpenTwilio())
	listed, reported := f.abandon(), f.abandon()
	f.scriptSMS(listed, acceptedUnheard)
	f.scriptSMS(reported, lost)
	f.w.Pass(time.Hour + 10*time.Minute)
	f.wantStatuses(listed, "pending", "sending", "unknown", "sent")
	f.wantMessages(reported, "1 sms unknown")
	f.receipts(f.SMS, f.lastTo(reported), fakeproviders.Delivered)
	f.wantMessages(reported, "1 sms delivered")
	if calls := len(f.SMS.Attempts()); calls != 2 {
		t.Errorf("%d sends, want 2", calls)
	}
}

func TestUnsignedCallbackOnlyPromptsALookup(t *testing.T) {
	f := setUp(t, oneStep(""))
	delivered, failed, slandered, unlisted := f.abandon(), f.abandon(), f.abandon(), f.abandon()
	f.scriptSMS(unlisted, fakeproviders.Behaviour{Hidden: true})
	f.w.Pass(2 * time.Hour)
	if got := f.SMS.Lookups(); got != 0 {
		t.Fatalf("%d lookups before any hint", got)
	}
	f.SMS.Reveal(phoneOf(delivered), fakeproviders.Delivered)
	f.SMS.Reveal(phoneOf(failed), fakeproviders.Failed)
	for _, cart := range []fakesalla.Cart{delivered, failed, slandered, unlisted} {
		f.receipts(f.SMS, f.lastTo(cart), fakeproviders.Failed)
	}
	f.w.Pass(day)
	f.wantMessages(delivered, "1 sms delivered")
	f.wantMessages(failed, "1 sms failed", "1 email sent")
	f.wantMessages(slandered, "1 sms sent")
	f.wantMessages(unlisted, "1 sms sent")
	if got := f.SMS.Lookups(); got != 6 {
		t.Errorf("%d lookups, want one for each that is listed and three for the other", got)
	}
}

func TestHintDuringTheCallIsFollowedAfterIt(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	await, answer := f.pauseSMS(cart, fakeproviders.Accept)
	f.w.Clock.Skip(time.Hour)
	await()
	f.SMS.Reveal(phoneOf(cart), fakeproviders.Delivered)
	f.receipts(f.SMS, f.lastTo(cart), fakeproviders.Delivered)
	f.w.Await("the hint to be applied", func() bool { return f.count(`SELECT count(*) FROM inbox_queue`) == 0 })
	answer()
	f.wantMessages(cart, "1 sms delivered")
}

func TestFailureWithAnUnlistedCodeOutlastsALateAcceptance(t *testing.T) {
	f := setUp(t, oneStep(""))
	f.use(f.w.Providers.OpenTwilio())
	cart := f.abandon()
	f.w.Skip(time.Hour)
	releaseInbox := f.holdInbox()
	f.CallBack(shop.SMS, f.SMS.FailedWith(f.lastTo(cart), unlistedCode), f.SMS.Receipt(f.lastTo(cart), fakeproviders.Sent))
	releaseInbox()
	f.wantMessages(cart, "1 sms failed", "1 email sent")
}

// WhatsApp has no lookup, and a failure that Meta calls an unknown error proves nothing.
func TestHintWithoutALookupChangesNothing(t *testing.T) {
	f := setUpWhatsApp(t)
	sent, unknown := f.abandonOnWhatsApp(), f.abandonOnWhatsApp()
	f.WhatsApp.Script(phoneOf(unknown), acceptedUnheard)
	f.w.Skip(time.Hour)
	f.CallBack(shop.WhatsApp,
		f.WhatsApp.FailedWith(f.lastTo(sent), metaUnknownError), f.WhatsApp.FailedWith(f.lastTo(unknown), metaUnknownError))
	f.wantStatuses(sent, "pending", "sending", "sent")
	f.wantStatuses(unknown, "pending", "sending", "unknown")
	if due := f.count(`SELECT count(due_at) FROM outbox`); due != 0 {
		t.Errorf("%d messages still wait for a lookup", due)
	}
	f.w.Pass(2 * day)
	f.wantSteps(sent, 1, 2)
	f.wantSteps(unknown, 1)
	f.wantState(unknown, "review_required unknown_outcome")
}
