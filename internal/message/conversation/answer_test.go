package conversation_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const yes = `{"text": "Yes."}`

func TestAnswerGoesOnceAndShowsWhatBecameOfIt(t *testing.T) {
	t.Parallel()
	f := setUp(t, worldtest.New(t), "")
	var clicked, dropped, busy, restricted, late, bought fakesalla.Cart
	all := []*fakesalla.Cart{&clicked, &dropped, &busy, &restricted, &late, &bought}
	f.remind(all...)
	for _, cart := range all {
		f.writes(*cart, "Is size 54 in stock?")
	}
	f.w.Skip(10 * time.Minute)

	for _, body := range []string{`{}`, `{"text": " \n"}`, `{"text": "` + strings.Repeat("ن", 4097) + `"}`, `{"coupon": 1}`} {
		f.wantAnswer(clicked, body, "422 invalid_fields")
	}
	var clicks sync.WaitGroup
	for range 3 {
		clicks.Go(func() { f.wantAnswer(clicked, `{"text": "<b>Yes</b> {{cart_link}}", "key": "k1", "seen": 1}`, "201") })
	}
	clicks.Wait()
	f.wantAnswer(clicked, `{"text": "A colleague's", "seen": 1}`, "409 conversation_moved_on")
	assert.Equal(t, "after three clicks", f.answers(clicked), []string{"<b>Yes</b> {{cart_link}}"})
	sent := f.got(clicked, true)[0]
	f.CallBack(shop.WhatsApp, f.WhatsApp.Receipt(sent, fakeproviders.Read), f.WhatsApp.Receipt(sent, fakeproviders.Sent))
	f.w.Settle()
	assert.Equal(t, "the thread", f.thread(clicked).outline(), []string{"reminder text sent", "shopper text", "team text delivered"})
	assert.Equal(t, "it was read, and waits",
		[]bool{!f.thread(clicked).last().ReadAt.IsZero(), f.thread(clicked).waits()}, []bool{true, false})

	f.WhatsApp.Script(phone(dropped), fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndDrop})
	f.wantAnswer(dropped, yes, "201")
	f.w.Pass(20 * time.Minute)
	assert.Equal(t, "after a lost reply",
		[]string{f.thread(dropped).last().Status, fmt.Sprint(f.answers(dropped))}, []string{"unknown", "[Yes.]"})
	f.WhatsApp.UseUpFreeAnswers()
	f.CallBack(shop.WhatsApp, f.WhatsApp.Receipt(f.got(dropped, true)[0], fakeproviders.Delivered))
	f.w.Settle()
	assert.Equal(t, "after its receipt", f.thread(dropped).last().Status, "delivered")

	f.WhatsApp.Script(phone(busy), fakeproviders.Behaviour{Reply: fakeproviders.Busy})
	f.wantAnswer(busy, yes, "201")
	f.wantAnswer(busy, `{"text": "And in blue."}`, "201")
	f.w.Pass(5 * time.Minute)
	assert.Equal(t, "after a refusal for now", f.answers(busy), []string{"Yes.", "And in blue."})

	f.WhatsApp.CloseWindow(phone(late))
	f.wantAnswer(late, yes, "201")
	f.w.Settle()
	f.w.Must(http.MethodPost, f.Path(f.route(late)+"/close"), "")
	attempts := f.WhatsApp.Attempts()
	f.CallBack(shop.WhatsApp, f.WhatsApp.FailedWith(attempts[len(attempts)-1], 131047))
	f.w.Settle()
	assert.Equal(t, "after 131047", f.thread(late).last(),
		entry{Number: 2, From: "team", Kind: "text", Text: "Yes.", Status: "failed", Refusal: "window_closed"})
	assert.Equal(t, "it waits again, although it was closed", f.thread(late).waits(), true)
	assert.Equal(t, "alerts", f.Alerts(), []string{})

	f.w.Deliver(f.CartPurchased(bought))
	f.w.Settle()
	reads := len(f.Calls())
	f.wantAnswer(bought, yes, "201")
	assert.Equal(t, "after a purchase", f.answers(bought), []string{"Yes."})
	assert.Equal(t, "calls to the store", len(f.Calls()), reads)

	f.WhatsApp.Script(phone(restricted), fakeproviders.Behaviour{Reply: fakeproviders.Restricted})
	f.wantAnswer(restricted, yes, "201")
	f.w.Settle()
	assert.Equal(t, "at a limit of an hour", f.thread(restricted).last().Status, "failed")
	f.wantAnswer(restricted, yes, "201")
	f.w.Pass(11 * time.Minute)
	assert.Equal(t, "behind that limit", f.thread(restricted).last().Refusal, "too_late")

	f.w.Must(http.MethodPut, f.Path("/prices"), `{"currency": "SAR", "whatsapp": "0.22", "whatsapp_answer": "0.04"}`)
	summary := worldtest.Get[report.Summary](f.Store, "/reports/summary")
	c := summary.Conversations
	assert.Equal(t, "reminders, opened, answered, orders, answers and free ones",
		[]int{summary.Totals.Sent, c.Opened, c.Answered, c.Orders.Count, c.Answers, c.FreeAnswers}, []int{6, 6, 4, 1, 5, 1})
	assert.Equal(t, "their cost", c.Cost.Total[0].Money(), shop.Money{Amount: "0.04", Currency: "SAR"})
	assert.Equal(t, "the first answer took", time.Duration(c.FirstAnswer).Round(10*time.Minute), 20*time.Minute)
	results := f.w.SignIn(f.Key("viewer"), "en").Get(f.Page("/reports")).Body
	assert.Equal(t, "Results shows them", regexp.MustCompile(`first answer \(median\)<b>\W?2\d\W? minutes`).MatchString(results), true)
}

func TestConversationBySMS(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	f := fixture{w.LiveStore("Store", ""), t, w}
	f.SMS = w.Providers.OpenTwilio()
	f.Connect(f.SMS)
	cart := f.Abandon(fakesalla.Cart{Shopper: f.Consenting("Sara")})
	w.Pass(2 * time.Hour)
	f.CallBack(shop.SMS, f.SMS.Replied(phone(cart), "Is size 54 in stock?"))
	w.Pass(30 * time.Hour)
	f.wantAnswer(cart, `{"text": "`+strings.Repeat("a", 1601)+`"}`, "422 invalid_fields")
	f.SMS.Script(phone(cart), fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndDrop})
	f.wantAnswer(cart, yes, "201")
	w.Pass(time.Hour)
	assert.Equal(t, "messages to her", len(f.SMS.Received(phone(cart))), 2)
	assert.Equal(t, "while its outcome is not known", f.thread(cart).last().Status, "unknown")
	f.CallBack(shop.SMS, f.SMS.Receipt(f.SMS.Received(phone(cart))[1], fakeproviders.Sent))
	w.Settle()
	assert.Equal(t, "after its receipt", f.thread(cart).outline(), []string{"reminder text sent", "shopper text", "team text sent"})
}

func TestWhatStopsAnAnswer(t *testing.T) {
	t.Parallel()
	f := setUp(t, worldtest.New(t), "")
	var stopping, paused, slow, left fakesalla.Cart
	f.remind(&stopping, &paused, &slow, &left)
	for _, cart := range []fakesalla.Cart{stopping, paused, slow} {
		f.writes(cart, "Is size 54 in stock?")
	}

	release := f.holdInbox()
	f.CallBack(shop.WhatsApp, f.WhatsApp.Replied(phone(stopping), "STOP"))
	f.wantAnswer(stopping, yes, "201")
	f.awaitGate()
	release()
	f.w.Pass(time.Minute)
	assert.Equal(t, "with a stop in the inbox", f.thread(stopping).outline()[2:], []string{"team text cancelled", "shopper stop"})
	f.wantAnswer(stopping, yes, "409 opted_out")
	f.writes(stopping, "Where is my earlier order?")
	for _, body := range []string{`{"text": "Here", "link": true}`, `{"text": "See rose.sa/sale"}`, `{"coupon": 1}`} {
		f.wantAnswer(stopping, body, "409 text_only")
	}
	f.wantAnswer(stopping, `{"text": "On its way."}`, "201")
	assert.Equal(t, "after she wrote again", f.answers(stopping), []string{"On its way."})
	f.writes(stopping, "STOP")
	f.wantAnswer(stopping, yes, "409 opted_out")

	release = f.holdInbox()
	f.CallBack(shop.WhatsApp, f.WhatsApp.Replied(phone(paused), "Hello?"))
	f.wantAnswer(paused, yes, "201")
	f.awaitGate()
	f.Patch(`{"paused": true}`)
	release()
	f.w.Pass(time.Minute)
	f.wantAnswer(paused, yes, "409 paused")
	f.Patch(`{"paused": false}`)
	f.w.Pass(time.Minute)
	assert.Equal(t, "one that met a pause",
		[]string{f.thread(paused).Entries[2].Refusal, fmt.Sprint(f.answers(paused))}, []string{"paused", "[]"})

	end := f.thread(slow).WindowEndsAt
	f.w.Pass(end.Sub(f.w.Clock.Now()) - time.Minute)
	f.wantAnswer(slow, yes, "201")
	assert.Equal(t, "in the window's last minute", f.answers(slow), []string{"Yes."})
	f.w.Clock.SkipTo(end)
	f.wantAnswer(slow, yes, "409 window_closed")

	f.writes(left, "Is size 54 in stock?")
	release = f.holdInbox()
	f.w.Deliver(f.Uninstalled())
	f.wantAnswer(left, yes, "201")
	f.awaitGate()
	release()
	f.w.Pass(time.Minute)
	assert.Equal(t, "with an uninstall in the inbox", f.answers(left), []string{})
}

func TestAnswerWithTheCartsLinkAndThePolicysCoupon(t *testing.T) {
	t.Parallel()
	const plain = `{"channel": "whatsapp", "text": {"ar": "أهلًا {{customer_name}}، سلتك في {{store_name}} بانتظارك."}}`
	offer := func(after, coupon string) string {
		return `{"after": "` + after + `", "coupon": ` + coupon + `, "messages": [{"channel": "sms",
			"text": {"ar": "{{cart_link}} {{unsubscribe_link}}"},
			"with_coupon": {"text": {"ar": "{{coupon_code}} {{cart_link}} {{unsubscribe_link}}"}}}]}`
	}
	f := setUp(t, worldtest.New(t), worldtest.Policy(`"steps": [{"after": "1h", "messages": [`+plain+`]}, `+
		offer("24h", `{"kind": "percentage", "percent": 10, "max_amount": "50.00"}`)+`, `+offer("72h", `{"kind": "free_shipping"}`)+`]`))
	var cart fakesalla.Cart
	f.remind(&cart)
	f.writes(cart, "السعر غالي")

	f.wantAnswer(cart, `{"coupon": 2, "seen": 9}`, "409 conversation_moved_on")
	assert.Equal(t, "coupons for a refused answer", len(f.Coupons()), 0)
	f.wantAnswer(cart, `{"text": "هدية لك", "coupon": 2, "link": true}`, "201")
	f.wantAnswer(cart, `{"coupon": 3}`, "422 invalid_fields")
	f.wantAnswer(cart, `{"coupon": 2}`, "201")
	f.w.Pass(time.Minute)
	coupons, sent := f.Coupons(), f.got(cart, true)
	if len(coupons) != 1 || len(sent) != 2 || !strings.HasPrefix(sent[0].Text, "هدية لك\n\nخصم 10%") ||
		!strings.Contains(sent[1].Text, coupons[0].Code) {
		t.Fatalf("the store has %+v, and she got %+v", coupons, sent)
	}
	link := f.w.CartLink(sent[0])
	assert.Equal(t, "the link's status", f.w.Fetch(http.MethodGet, link, "", "").Status, http.StatusFound)
	assert.Equal(t, "the reminders' clicks", len(f.View(cart).Clicks), 0)
	assert.Equal(t, "the thread shows the link", strings.Contains(f.w.Must(http.MethodGet, f.Path(f.route(cart)), "").Body, link), false)

	f.writes(cart, "إيقاف")
	f.w.Skip(time.Minute)
	f.writes(cart, "ما هو الكود؟")
	f.wantAnswer(cart, `{"text": "`+strings.ToLower(coupons[0].Code)+`"}`, "409 text_only")
}

func TestSavedReplies(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s, other := w.LiveStore("Ours", ""), w.LiveStore("Theirs", "")
	type saved struct{ ID, Text string }
	type list struct {
		Saved []saved `json:"saved_replies"`
	}
	first := world.Decode[saved](w, w.Must(http.MethodPost, s.Path("/saved-replies"), `{"text": " نوصّل خلال يومين "}`))
	assert.Equal(t, "the list", worldtest.Get[list](s, "/saved-replies").Saved, []saved{{first.ID, "نوصّل خلال يومين"}})
	assert.Equal(t, "an empty one", w.Call(http.MethodPost, s.Path("/saved-replies"), `{"text": " "}`).Status, http.StatusUnprocessableEntity)
	assert.Equal(t, "another store's", w.Call(http.MethodDelete, other.Path("/saved-replies/"+first.ID), "").Status, http.StatusNotFound)
	w.Must(http.MethodDelete, s.Path("/saved-replies/"+first.ID), "")
	assert.Equal(t, "afterwards", worldtest.Get[list](s, "/saved-replies").Saved, []saved{})
}
