package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/message/picture"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

// asker is a shopper who has had her first reminder on WhatsApp.
type asker struct {
	*world.Store
	cart  fakesalla.Cart
	phone shop.Address
}

func remindOnWhatsApp(s *world.Store) asker {
	shopper := s.NewShopper("نورة")
	s.GrantWhatsApp(shopper)
	s.PutProduct(fakesalla.Product{ID: fakesalla.DefaultProduct, Name: "عباية كريب سوداء"})
	a := asker{Store: s, cart: s.Abandon(fakesalla.Cart{Shopper: shopper}), phone: shop.Address(shopper.Phone)}
	s.World.Pass(time.Hour + time.Minute)
	return a
}

func (a asker) writes(contents ...fakeproviders.Content) {
	for _, content := range contents {
		a.CallBack(shop.WhatsApp, a.WhatsApp.Wrote(a.phone, content))
	}
	a.World.Settle()
}

// answers returns what has reached her phone since the reminder.
func (a asker) answers() []fakeproviders.Attempt {
	a.World.Settle()
	return a.WhatsApp.Received(a.phone)[1:]
}

func firstConversation(s *world.Store) string {
	return get[struct{ Conversations []struct{ ID string } }](s, "/conversations").Conversations[0].ID
}

// populateConversation gives a store a conversation with every look of an entry, and returns its id.
func populateConversation(s *world.Store) string {
	a := remindOnWhatsApp(s)
	a.writes(fakeproviders.Text(markup), fakeproviders.VoiceNote([]byte("OggS")), fakeproviders.Other("location"))
	id := firstConversation(s)
	s.CallBack(shop.WhatsApp, s.WhatsApp.Echoed(a.phone, fakeproviders.Text("Yes, in black")))
	s.World.Must(http.MethodPost, s.Path("/saved-replies"), `{"text": "`+markup+`"}`)
	s.World.Must(http.MethodPost, s.Path("/conversations/"+id+"/messages"), `{"text": "متوفر، ونوصله خلال يومين", "link": true}`)
	s.CallBack(shop.WhatsApp, s.WhatsApp.FailedWith(a.answers()[0], 131047))
	return id
}

func TestQuestionIsAnsweredFromAPhoneAndEndsInAnOrder(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", "")
	s.ConnectWhatsApp()
	her, colleague := remindOnWhatsApp(s), w.SignIn(s.Key("marketer"), "ar")
	b := signIn(t, w, s.Key("operator"))
	b.Resize(phone)
	b.Click("[name=lang][value=ar]")
	b.Click(menu("/conversations"))
	b.Click(`.tabs [href$="/saved"]`)
	b.Fill("text", "ونوصله خلال يومين.")
	b.Click("#save-reply")
	b.Click(`.tabs [href$="/conversations"]`)

	her.writes(fakeproviders.File("image", "image/jpeg", picture.Example, "المقاس 54 متوفر؟"))
	b.Sees("#waiting", "1")
	b.Screenshot("conversations")
	b.Click(".chat")
	b.Sees(".from-reminder", "دار الورد")
	b.Sees("#window", "23 ساعة")
	b.Sees("#her-cart", "متوفر")
	b.Click("[data-media]")
	const pictureShown = `document.querySelector(".file img")?.naturalWidth > 0`
	b.Await(pictureShown)

	const draft = "نعم متوفر، "
	b.Fill("text", draft)
	thread := s.Page("/conversations/" + firstConversation(s))
	w.Await("the colleague's warning", func() bool { return strings.Contains(colleague.Get(thread).Body, "يكتب ردًا") })
	colleague.Post(thread+"/messages", url.Values{"text": {"لحظة من فضلك"}})
	her.writes(fakeproviders.Text(markup))
	b.Sees(".from-shopper", markup)
	b.Sees(".from-team", "لحظة من فضلك")
	assert.Equal(t, "the draft after the news", b.Value("text"), draft)
	assert.Equal(t, "the focus and the picture", browsertest.Eval[bool](b, `document.activeElement.name === "text" && `+pictureShown), true)

	b.Click(".saved summary")
	b.Click("[data-saved]")
	b.Click("[name=link]")
	b.Screenshot("conversation")
	b.Click("#send")
	b.Sees("[role=alert]", "جديد")
	assert.Equal(t, "answers before the colleague's was read", len(her.answers()), 1)
	browsertest.Eval[bool](b, `send.click(), send.click(), true`)
	b.Sees(".from-team", draft+"ونوصله خلال يومين.")
	answers := her.answers()
	if len(answers) != 2 || !strings.HasPrefix(answers[1].Text, draft+"ونوصله") {
		t.Fatalf("her phone has %+v", answers)
	}
	s.CallBack(shop.WhatsApp, s.WhatsApp.Receipt(answers[1], fakeproviders.Read))
	b.Sees(".receipt", "قُرئت")
	b.Screenshot("conversation-answered")

	assert.Equal(t, "her link", w.Fetch(http.MethodGet, w.CartLink(answers[1]), "", "").Header.Get("Location"), her.cart.CheckoutURL)
	w.Skip(5 * time.Minute)
	w.Deliver(s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: her.cart.Shopper, Cart: her.cart.ID, Total: "240.00", Status: "completed"})))
	w.Settle()
	b.Click("#cart-link")
	b.Click("#conversation")
	b.Click("#close")
	b.Sees("main", "لا أحد ينتظر")
	b.Click(menu("/reports"))
	b.Sees("#conversation-orders", "240")
}

func TestConversationFormsAndRoles(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", `{"steps": [{"after": "1h", "coupon": {"kind": "percentage", "percent": 10, "max_amount": "50.00"},
		"messages": [{"channel": "email", "subject": {"en": "Hi"}, "text": {"en": "{{cart_link}} {{unsubscribe_link}}"},
			"with_coupon": {"subject": {"en": "Hi"}, "text": {"en": "{{coupon_code}} {{coupon_expiry}} {{cart_link}} {{unsubscribe_link}}"}}},
		{"channel": "whatsapp", "template": {"ar": "cart_reminder"}, "parameters": ["{{customer_name}}"], "link_button": true}]}]}`)
	s.ConnectWhatsApp()
	her, operator, viewer := remindOnWhatsApp(s), w.SignIn(s.Key("operator"), "en"), w.SignIn(s.Key("viewer"), "en")
	her.writes(fakeproviders.File("document", "text/html", []byte(markup), "Any discount?"))
	thread := s.Page("/conversations/" + firstConversation(s))

	for _, path := range []string{s.Page("/conversations"), thread} {
		if page := viewer.Get(path).Body; strings.Contains(page, "discount") || strings.Contains(page, string(her.phone)) {
			t.Errorf("%s shows a viewer her words or her number", path)
		}
	}
	expectPage(t, operator.Get(thread), http.StatusOK, "Any discount?", "10% off")
	assert.Equal(t, "her page of HTML", operator.Get(thread+"/messages/1/media").Header.Get("Content-Type"), "application/octet-stream")

	expectPage(t, operator.Post(thread+"/messages", nil), http.StatusUnprocessableEntity)
	for range 2 { // as after a timeout
		operator.Post(thread+"/messages", url.Values{"text": {"Here you are"}, "coupon": {"1"}, "key": {"a"}, "seen": {"1"}})
	}
	if answers := her.answers(); len(answers) != 1 || !strings.Contains(answers[0].Text, s.Coupons()[0].Code) {
		t.Errorf("her phone has %+v, want one answer with the coupon", answers)
	}

	s.CallBack(shop.WhatsApp, s.WhatsApp.FailedWith(her.answers()[0], 131047))
	w.Settle()
	expectPage(t, operator.Get(thread), http.StatusOK, "It did not reach the shopper. WhatsApp refused the answer")

	w.Skip(24 * time.Hour)
	expectPage(t, operator.Post(thread+"/messages", url.Values{"text": {"Still there?"}}), http.StatusConflict,
		"The time for answering is over", "Still there?")
	operator.Post(thread+"/opt-out", nil)
	expectPage(t, operator.Get(thread), http.StatusOK, "The shopper has opted out")

	w.Must(http.MethodPost, s.Path("/saved-replies"), `{"text": "Welcome"}`)
	saved := func() []struct{ ID string } {
		return get[struct {
			Replies []struct{ ID string } `json:"saved_replies"`
		}](s, "/saved-replies").Replies
	}
	operator.Post(s.Page(fmt.Sprintf("/conversations/saved/%s/delete", saved()[0].ID)), nil)
	assert.Equal(t, "saved replies", len(saved()), 0)
}
