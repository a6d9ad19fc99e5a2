package demo

import (
	"net/http"
	"strings"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

// firstStep is when the default policy first reminds, and lastStep when it last does.
const firstStep, lastStep = time.Hour, 3 * day

const nothing, oneSMS = "0 SMS, 0 emails", "1 SMS, 0 emails"

var scenes = []struct {
	title string
	play  func(*story)
}{
	{"A store installs Awda", goLive},
	{"A cart is reminded and recovered", recovery},
	{"A purchase comes a moment before the send", lastMomentPurchase},
	{"Salla repeats a webhook", repeatedWebhook},
	{"The SMS provider times out", providerTimeout},
	{"A shopper has not consented", noConsent},
	{"A shopper opts out", optOut},
	{"A webhook is lost, and a sweep repairs it", lostWebhook},
	{"A WhatsApp reminder is delivered", whatsAppReceipt},
	{"WhatsApp fails, and SMS takes over", fallback},
	{"A reminder brings a coupon", coupon},
	{"An order waits for payment", unpaidOrder},
}

func goLive(s *story) {
	s.say("The merchant authorises the app. A new store only watches, and sends nothing.")
	s.store.Install()
	s.expect("Mode", s.mode(), "shadow")

	s.say("They connect SMS and email, and go live. The default policy reminds at 1, 24 and 72 h.")
	s.store.Connect(s.store.SMS)
	s.store.Connect(s.store.Email)
	s.store.Patch(`{"mode": "live"}`)
	s.expect("Mode", s.mode(), "live")
}

func recovery(s *story) {
	cart := s.leaveCart()
	s.pass(firstStep)
	s.expect("The shopper got", s.received(cart), oneSMS)
	reminder := s.reminder(cart)
	s.out.quote(reminder.Text)

	s.say("Ten minutes later they follow the link, and place an order.")
	s.pass(10 * time.Minute) // a click or a purchase in the second of the send would count as a scanner's, or as stale
	s.expect("The link leads to", s.world.Fetch(http.MethodGet, s.world.CartLink(reminder), "", "").Header.Get("Location"), cart.CheckoutURL)
	s.world.Deliver(s.store.OrderCreated(s.store.PutOrder(fakesalla.Order{Shopper: cart.Shopper, Cart: cart.ID})))
	s.world.Settle()
	s.expect("Cart", s.state(cart), "converted (ordered)")

	s.pass(lastStep)
	s.expect("In all, with steps 2 and 3 past, the shopper got", s.received(cart), oneSMS)
	s.suggestCall("The recovered cart, and why each change was made", s.store.Path("/carts/"+string(cart.ID)))
	s.suggest("An unsubscribe page, to open in a browser", s.world.UnsubscribeLink(reminder))
}

func lastMomentPurchase(s *story) {
	cart := s.leaveCart()
	answers := make(chan string, 1)
	s.store.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if call.Cart == cart.ID && call.At.Sub(cart.UpdatedAt) >= firstStep {
			s.store.OnCall(nil)
			answers <- s.postFromSalla(s.store.CartPurchased(cart))
		}
		return nil
	})
	s.pass(firstStep)

	s.say("The reminder is due, so Awda reads the cart once more. During that read, they pay.")
	answer := "never sent"
	if len(answers) > 0 {
		answer = <-answers
	}
	s.expect("The purchase's webhook, in mid-read", answer, "200 OK")
	s.expect("Salla's API lags behind, and calls the cart", s.statusInSalla(cart), "active")
	s.expect("Cart", s.state(cart), "converted (purchased)")
	s.expect("Messages", s.messages(cart), "step 1 by sms, cancelled")
	s.expect("The shopper got", s.received(cart), nothing)
}

// postFromSalla posts a webhook, and returns the answer in words. It does not end the story
// if it fails, so it is safe to call from a stand-in's hook, which runs in another goroutine.
func (s *story) postFromSalla(webhook fakesalla.Webhook) string {
	status, err := webhook.Post(s.world.Host.Context(), s.world.Client, s.world.URL()+"/webhooks/salla")
	if err != nil {
		return err.Error()
	}
	return httpStatus(status)
}

func repeatedWebhook(s *story) {
	shopper, name := s.shopper()
	s.store.Grant(shopper)
	cart := s.store.PutCart(fakesalla.Cart{Shopper: shopper})
	webhook := s.store.CartAbandoned(cart)

	s.say(name + " agrees to reminders and leaves a cart. Its webhook comes three times.")
	answers := []string{s.postFromSalla(webhook), s.postFromSalla(webhook), s.postFromSalla(webhook)}
	s.expect("Answers", strings.Join(answers, ", "), "200 OK, 200 OK, 200 OK")
	s.expect("Recognised as repeats", s.metric("awda_duplicate_events_total"), "2")
	s.pass(firstStep)
	s.expect("The shopper got", s.received(cart), oneSMS)
}

func providerTimeout(s *story) {
	cart := s.leaveCart()
	s.store.SMS.Script(shop.Address(cart.Shopper.Phone), fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndHang, Hidden: true})
	s.say("The provider will take their SMS, never answer, and find no trace of it when asked.")
	s.pass(firstStep)
	s.expect("Messages", s.messages(cart), "step 1 by sms, unknown")

	s.pass(time.Hour)
	s.expect("Cart", s.state(cart), "review_required (unknown_outcome)")
	s.expect("With no retry and no fallback to email, the shopper got", s.received(cart), oneSMS)
	s.out.note("An operator now asks the provider, and chooses mark_sent, send_again, resume or stop.")

	path := s.store.Path("/carts/" + string(cart.ID))
	s.suggestCall("The cart that waits for review", path)
	s.suggestCall("Decide it: the SMS did go out", path+`/decisions \`+"\n"+
		`    -H 'Content-Type: application/json' -d '{"action": "mark_sent", "note": "It was sent"}'`)
}

func noConsent(s *story) {
	shopper, name := s.shopper()
	cart := s.store.Abandon(fakesalla.Cart{Shopper: shopper})
	s.say(name + " leaves a cart. The store has their phone and email, but no consent.")
	s.pass(firstStep)
	s.expect("Cart", s.state(cart), "suppressed (no_consent)")
	s.expect("The shopper got", s.received(cart), nothing)
}

func optOut(s *story) {
	cart := s.leaveCart()
	s.pass(firstStep)
	link := s.world.UnsubscribeLink(s.reminder(cart))
	visit := func(method string) string {
		status := s.world.Fetch(method, link, "", "").Status
		s.world.Settle()
		return httpStatus(status) + ", and the cart is " + s.state(cart)
	}

	s.say("They open the SMS's unsubscribe link, which changes nothing, and then confirm.")
	s.expect("Opening it (GET)", visit(http.MethodGet), "200 OK, and the cart is dispatched")
	s.expect("Confirming (POST)", visit(http.MethodPost), "200 OK, and the cart is suppressed (opted_out)")
	s.pass(lastStep)
	s.expect("In all, with steps 2 and 3 past, the shopper got", s.received(cart), oneSMS)
}

func lostWebhook(s *story) {
	shopper, name := s.shopper()
	s.store.Grant(shopper)
	cart := s.store.PutCart(fakesalla.Cart{Shopper: shopper})
	s.say(name + " agrees to reminders and leaves a cart. Its webhook never comes.")
	s.pass(firstStep)
	s.expect("Cart", s.state(cart), "not found")

	s.say("A sweep compares Salla's list of carts with Awda's.")
	s.store.Sweep()
	s.expect("The finding that the cart's history begins with", s.firstTrigger(cart), "missing_locally")
	s.pass(time.Hour)
	s.expect("The shopper got", s.received(cart), oneSMS)
}

func whatsAppReceipt(s *story) {
	s.say("The merchant connects WhatsApp, and Meta approves the default texts.")
	s.store.ConnectWhatsApp()
	cart := s.leaveCart()
	s.store.GrantWhatsApp(cart.Shopper)
	s.pass(firstStep)
	s.expect("Messages", s.messages(cart), "step 1 by whatsapp, sent")
	reminder := s.reminder(cart)
	s.out.quote(reminder.Text)

	delivered := s.store.WhatsApp.Receipt(reminder, fakeproviders.Delivered)
	s.say("Someone forges a receipt, and then Meta sends the real one.")
	s.expect("The forged one", s.postFromMeta(delivered.Forged()), "401 Unauthorized")
	s.expect("The real one", s.postFromMeta(delivered), "200 OK")
	s.expect("Cart", s.state(cart), "delivered")
}

// postFromMeta posts a WhatsApp callback, waits until Awda has acted on it, and returns the answer in words.
func (s *story) postFromMeta(callback fakeproviders.Callback) string {
	status := s.world.PostCallback(s.store.CallbackURL(shop.WhatsApp), callback)
	s.world.Settle()
	return httpStatus(status)
}

func fallback(s *story) {
	cart := s.leaveCart()
	s.store.GrantWhatsApp(cart.Shopper)
	s.pass(firstStep)
	s.expect("Messages", s.messages(cart), "step 1 by whatsapp, sent")

	s.say("Meta reports, twice, that the number is not on WhatsApp. That proves the failure.")
	failed := s.store.WhatsApp.Receipt(s.reminder(cart), fakeproviders.Failed)
	s.expect("Answers", s.postFromMeta(failed)+", "+s.postFromMeta(failed), "200 OK, 200 OK")
	s.expect("Messages", s.messages(cart), "step 1 by whatsapp, failed; step 1 by sms, sent")
	s.expect("The shopper got", s.received(cart), oneSMS)
}

const couponPolicy = `{"steps": [{
	"after": "1h",
	"coupon": {"kind": "percentage", "percent": 10, "max_amount": "50.00"},
	"messages": [{
		"channel": "sms",
		"text": {"ar": "سلتك بانتظارك:\n{{cart_link}}\nلإيقاف الرسائل:\n{{unsubscribe_link}}"},
		"with_coupon": {"text": {
			"ar": "خصم 10% على سلتك حتى {{coupon_expiry}} بالرمز\n{{coupon_code}}\n{{cart_link}}\nلإيقاف الرسائل:\n{{unsubscribe_link}}"
		}}
	}]
}]}`

func coupon(s *story) {
	s.say("The merchant publishes a policy whose reminder offers 10% off.")
	s.store.Publish(couponPolicy)
	cart := s.leaveCart()
	s.pass(firstStep)
	s.out.quote(s.reminder(cart).Text)
	s.expect("Coupons in Salla", s.coupons(), "10% off, for 1 use")
	s.expect("The shopper got", s.offers(cart), "an SMS with the code")

	s.pass(day)
	s.store.Abandon(fakesalla.Cart{Shopper: cart.Shopper})
	s.say("They leave another cart. A person gets one coupon in 30 days.")
	s.pass(firstStep)
	s.expect("In all, the shopper got", s.offers(cart), "an SMS with the code, an SMS without")
	s.expect("Coupons in Salla", s.coupons(), "10% off, for 1 use")
}
