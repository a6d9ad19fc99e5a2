package conversation_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// The default policy's second step is due at 10:00 on Tuesday, and its third at 10:00 on Thursday.
func TestQuestionHoldsTheDefaultSequence(t *testing.T) {
	t.Parallel()
	f := setUp(t, worldtest.New(t), "")
	var closed, silent, night, thanking, unrecognised, returning fakesalla.Cart
	f.remind(&closed, &silent, &night, &thanking, &unrecognised, &returning)
	for _, cart := range []fakesalla.Cart{closed, silent, night, returning} {
		f.writes(cart, "المقاس 54 متوفر؟")
	}
	f.writes(unrecognised, "I have had my fill of these")
	f.writes(thanking, "شكرًا 🌹")
	f.CallBack(shop.WhatsApp, f.WhatsApp.Wrote(phone(thanking), fakeproviders.Reaction(f.got(thanking, false)[0].ID, "👍")))
	assert.Equal(t, "what must end first",
		worldtest.Get[struct {
			By string `json:"blocked_by"`
		}](f.Store, "/carts/"+string(closed.ID)).By, "conversation")
	second := f.Abandon(fakesalla.Cart{Shopper: returning.Shopper})
	f.w.Must(http.MethodPost, f.Path(f.route(unrecognised)+"/opt-out"), "")

	f.w.Pass(25 * time.Hour) // noon on Tuesday
	all := []fakesalla.Cart{closed, silent, night, thanking, unrecognised, returning}
	assert.Equal(t, "reminders while they talk", sliceutil.Map(all, f.reminders), []int{1, 1, 1, 2, 1, 1})
	assert.Equal(t, "what it waits for", f.View(closed).WaitingFor, shop.WaitConversation)
	assert.Equal(t, "her other cart", []string{string(f.View(second).WaitingFor), f.View(second).Arm}, []string{"conversation", "reminded"})
	assert.Equal(t, "after the opt-out", f.View(unrecognised).Reason, "opted_out")
	assert.Equal(t, "open ones", len(worldtest.Get[page](f.Store, "/conversations").Conversations), 4)
	f.w.Must(http.MethodPost, f.Path(f.route(closed)+"/close"), "")
	assert.Equal(t, "reminders once it is closed", f.reminders(closed), 2)

	f.w.Pass(11 * time.Hour) // 23:00
	f.writes(night, "Hello?")
	f.wantAnswer(night, `{"text": "Yes, it is."}`, "201")
	assert.Equal(t, "answers in quiet hours", f.answers(night), []string{"Yes, it is."})
	f.w.Must(http.MethodPost, f.Path(f.route(night)+"/close"), "")
	assert.Equal(t, "reminders when it is closed at night", f.reminders(night), 1)
	assert.Equal(t, "what it waits for then", f.View(night).WaitingFor, shop.WaitQuietHours)

	f.w.Pass(11*time.Hour + 50*time.Minute) // ten minutes short of 48 hours
	assert.Equal(t, "reminders in the morning", sliceutil.Map(all, f.reminders), []int{2, 1, 2, 2, 1, 1})
	f.w.Pass(20 * time.Minute)
	assert.Equal(t, "reminders after the silence", sliceutil.Map(all, f.reminders), []int{2, 2, 2, 2, 1, 2})
	assert.Equal(t, "open ones at the end", worldtest.Get[page](f.Store, "/conversations").carts(), []shop.CartID{})
	assert.Equal(t, "unanswered, if closed and if silent",
		[]bool{f.thread(closed).Unanswered, f.thread(silent).Unanswered}, []bool{false, true})
}

func TestStepThatAConversationHeldTooLongSaysSo(t *testing.T) {
	t.Parallel()
	const step = `"messages": [{"channel": "whatsapp", "text": {"ar": "أهلًا {{customer_name}}، سلتك في {{store_name}} بانتظارك."}}]`
	f := setUp(t, worldtest.New(t), worldtest.Policy(
		`"max_cart_age": "30h", "steps": [{"after": "1h", `+step+`}, {"after": "2h", `+step+`}, {"after": "3h", `+step+`}]`))
	var lost, saved fakesalla.Cart
	f.remind(&lost, &saved)
	f.writes(lost, "Do you deliver to Abha?")
	f.writes(saved, "Do you deliver to Abha?")
	f.w.Pass(20 * time.Hour)
	f.w.Must(http.MethodPost, f.Path(f.route(saved)+"/close"), "")
	f.w.Pass(day)
	assert.Equal(t, "reminders", []int{f.reminders(lost), f.reminders(saved)}, []int{1, 3})
	assert.Equal(t, "lost to", f.View(lost).LostTo, shop.WaitConversation)
	assert.Equal(t, "passed steps", f.View(lost).Passed, []cartview.PassedStep{
		{Step: 2, Reason: policy.TooOld, HeldBy: shop.WaitConversation}, {Step: 3, Reason: policy.TooOld, HeldBy: shop.WaitConversation},
	})
}
