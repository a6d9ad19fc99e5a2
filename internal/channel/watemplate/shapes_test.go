package watemplate_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

// pictured returns a policy whose one step goes after an hour, by WhatsApp alone and with the product's picture.
func pictured(step, wording string) string {
	const steps = `"steps": [{"after": "1h", %s "messages": [{"channel": "whatsapp", "picture": true, %s}]}]`
	return worldtest.Policy(fmt.Sprintf(steps, step, wording))
}

const greetingText = `"text": {"ar": "` + greeting + `"}`

func sell(s *world.Store, imageURL string) shop.ProductID {
	return s.PutProduct(fakesalla.Product{Name: "قهوة", ImageURL: imageURL}).ID
}

func sellCoffee(s *world.Store) shop.ProductID {
	return sell(s, s.World.Salla.PictureURL(fakesalla.Coffee))
}

// leave abandons a cart with a product, for someone who takes WhatsApp.
func leave(s *world.Store, product shop.ProductID) fakesalla.Cart {
	shopper := s.NewShopper("سارة")
	s.GrantWhatsApp(shopper)
	return s.Abandon(fakesalla.Cart{Shopper: shopper, Products: []shop.ProductID{product}})
}

func remindOf(s *world.Store, product shop.ProductID) fakesalla.Cart {
	cart := leave(s, product)
	s.World.Pass(61 * time.Minute)
	return cart
}

// recorded says of each of a cart's messages whether it had a picture, or why not, as the API has it.
func recorded(s *world.Store, cart fakesalla.Cart) []string {
	contents := worldtest.Get[struct{ Contents []message.Shown }](s, "/carts/"+string(cart.ID)+"/contents").Contents
	return sliceutil.Map(contents, func(m message.Shown) string {
		if m.Picture != "" {
			return "picture"
		}
		return string(m.NoPicture)
	})
}

// lastGot returns the template of the last message that reached a cart's shopper.
func lastGot(s *world.Store, cart fakesalla.Cart) (template fakeproviders.Template) {
	for _, received := range s.Received(cart.Shopper) {
		submitted := s.WhatsApp.Submitted()
		template = submitted[slices.IndexFunc(submitted, func(t fakeproviders.Template) bool { return t.Name == received.Template.Name })]
	}
	return template
}

func review(s *world.Store, status string, which func(fakeproviders.Template) bool) {
	chosen := sliceutil.WithoutFunc(s.WhatsApp.Submitted(), func(t fakeproviders.Template) bool { return !which(t) })
	s.CallBack(shop.WhatsApp, s.WhatsApp.Review(status, "NONE", chosen...))
	s.World.Settle()
}

func withPicture(t fakeproviders.Template) bool { return t.Picture }

func TestCartsThatShareTwentyProductsCostTwentyUploads(t *testing.T) {
	// Under the race detector, converting all of them can take as long as the default timeout.
	w := worldtest.New(t, func(c *app.Config) { c.CallTimeout, c.Lease = time.Minute, 4*time.Minute })
	s := w.LiveStore("دار الورد", "")
	s.ConnectWhatsApp()
	var products []shop.ProductID
	for range 20 {
		products = append(products, sellCoffee(s))
	}
	const carts = 80
	left := make([]fakesalla.Cart, carts)
	for i := range carts {
		left[i] = leave(s, products[i%len(products)])
	}
	w.Pass(26 * time.Hour)
	for _, cart := range left {
		assert.Equal(t, "what a cart's messages showed", recorded(s, cart), []string{"picture", "picture"})
	}
	sent := s.WhatsApp.Attempts()
	assert.Equal(t, "messages of two steps", len(sent), 2*carts)
	assert.Equal(t, "some had no picture", slices.ContainsFunc(sent, func(a fakeproviders.Attempt) bool { return a.Picture == nil }), false)
	assert.Equal(t, "uploads", s.WhatsApp.Uploads(), len(products))

	w.Must(http.MethodPost, s.Path("/channels/whatsapp/test"), `{"to": "0551234567"}`)
	assert.Equal(t, "a test message has a picture", s.WhatsApp.Received("+966551234567")[0].Picture != nil, true)
}

func TestAPictureThatCannotBeHadGivesThePlainMessageAndDelaysNoOther(t *testing.T) {
	w, s := connected(t, pictured("", greetingText))
	review(s, "APPROVED", func(t fakeproviders.Template) bool { return !t.Picture })
	coffee := sellCoffee(s)
	early := remindOf(s, coffee)
	assert.Equal(t, "while its template waits", recorded(s, early), []string{"unapproved"})
	assert.Equal(t, "uploads meanwhile", s.WhatsApp.Uploads(), 0)
	review(s, "APPROVED", withPicture)

	// The slow host answers only once the other carts' messages have gone, and then with a page.
	const others = 3
	slow := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		for s.WhatsApp.Count() < 1+others && r.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		_, _ = fmt.Fprint(rw, "<html></html>")
	}))
	defer slow.Close()
	carts := map[string]fakesalla.Cart{
		"not_a_picture": leave(s, sell(s, slow.URL)), "picture": leave(s, coffee),
		"absent": leave(s, sell(s, "")), "unreachable": leave(s, sell(s, w.Salla.PictureURL("gone.jpg"))),
	}
	w.Pass(61 * time.Minute)
	for want, cart := range carts {
		assert.Equal(t, want, append(messages(s, cart), recorded(s, cart)...), []string{"whatsapp sent", want})
		assert.Equal(t, want+": a picture arrived", s.Received(cart.Shopper)[0].Picture != nil, want == "picture")
	}
	console := w.SignIn(w.Config.AdminToken, "en")
	for name, words := range map[string]string{"picture": `<img class="picture"`, "unreachable": "it could not be downloaded"} {
		assert.Equal(t, "the page says "+words, strings.Contains(console.Get(s.Page("/carts/"+string(carts[name].ID))).Body, words), true)
	}

	review(s, "REJECTED", withPicture)
	assert.Equal(t, "once its template is rejected", recorded(s, remindOf(s, coffee)), []string{"unapproved"})
	assert.Equal(t, "alerts", s.Alerts(), []string{"template_rejected"})
	assert.Equal(t, "the API", worldtest.Get[watemplate.Reviews](s, "/whatsapp/templates").Templates[0].Shapes[0].Status, "rejected")
}

func TestAMessageRefusedForItsPictureOrShapeGoesOnceWithoutThem(t *testing.T) {
	w, s := connected(t, pictured("", greetingText))
	s.CallBack(shop.WhatsApp, s.WhatsApp.ApproveAll())
	wentPlain := func(what string, cart fakesalla.Cart) {
		t.Helper()
		assert.Equal(t, what, append(messages(s, cart), recorded(s, cart)...), []string{"whatsapp failed", "whatsapp sent", "picture", "refused"})
		assert.Equal(t, what+": the last had a picture", lastGot(s, cart).Picture, false)
		assert.Equal(t, what+": alerts", s.Alerts(), []string{})
	}

	var many []fakesalla.Cart // more than would pause an account
	for range 6 {
		cart := leave(s, sellCoffee(s))
		s.WhatsApp.Script(shop.Address(cart.Shopper.Phone), fakeproviders.Behaviour{Reply: fakeproviders.BadPicture})
		many = append(many, cart)
	}
	w.Pass(61 * time.Minute)
	for _, cart := range many {
		wentPlain("131053 in the answer", cart)
	}

	coffee := sellCoffee(s)
	late := remindOf(s, coffee)
	next := leave(s, coffee)
	w.Pass(30 * time.Minute)
	failure := s.WhatsApp.FailedWith(s.Received(late.Shopper)[0], 131053)
	s.CallBack(shop.WhatsApp, failure, failure)
	w.Pass(31 * time.Minute)
	wentPlain("131053 by callback", late)
	assert.Equal(t, "the next cart with that picture", recorded(s, next), []string{"refused"})
	assert.Equal(t, "one that comes later", recorded(s, remindOf(s, coffee)), []string{"picture"})

	for range 2 {
		got := s.Received(late.Shopper)
		s.CallBack(shop.WhatsApp, s.WhatsApp.FailedWith(got[len(got)-1], 131053))
		w.Settle()
	}
	assert.Equal(t, "if the plain one fails alike", messages(s, late), []string{"whatsapp failed", "whatsapp failed"})

	s.WhatsApp.ExpireMedia()
	wentPlain("an id that Meta has forgotten", remindOf(s, coffee))

	unwarned := leave(s, sellCoffee(s))
	w.Pass(59 * time.Minute)
	s.WhatsApp.Review("PAUSED", "NONE", s.WhatsApp.Submitted()[1]) // whose callback is lost
	w.Pass(2 * time.Minute)
	wentPlain("a template that Meta has paused", unwarned)
}

func TestButtonsFollowTheCouponAndTheLinkHostWithoutAGap(t *testing.T) {
	w, s := connected(t, pictured(`"coupon": {"kind": "percentage", "percent": 10, "max_amount": "50"},`,
		greetingText+`, "with_coupon": {"text": {"ar": "رمزك {{coupon_code}} ينتظرك."}}`))
	coffee := sellCoffee(s)
	type shape struct {
		Picture, CopyCode bool
		Origin            string
	}
	goes := func(when string, product shop.ProductID, want shape) fakeproviders.Attempt {
		t.Helper()
		cart := remindOf(s, product)
		got := lastGot(s, cart)
		assert.Equal(t, when, shape{got.Picture, got.CopyCode, strings.TrimSuffix(got.ButtonURL, "/c/{{1}}")}, want)
		return s.Received(cart.Shopper)[0]
	}
	review(s, "APPROVED", func(t fakeproviders.Template) bool { return !t.Picture && !t.CopyCode })
	goes("with only what an earlier release submitted", coffee, shape{false, false, w.URL()})
	s.CallBack(shop.WhatsApp, s.WhatsApp.ApproveAll())
	got := goes("with all approved", coffee, shape{true, true, w.URL()})
	assert.Equal(t, "the code in the text", got.Text, "رمزك "+got.Template.CopyCode+" ينتظرك.")
	goes("with no picture", sell(s, ""), shape{false, true, w.URL()})

	front := httptest.NewServer(httputil.NewSingleHostReverseProxy(assert.Must(url.Parse(w.URL()))))
	defer front.Close()
	w.Must(http.MethodPut, s.Path("/link-host"), `{"host": "`+front.Listener.Addr().String()+`"}`)
	goes("while the link host's templates wait", coffee, shape{true, true, w.URL()})
	s.CallBack(shop.WhatsApp, s.WhatsApp.ApproveAll())
	got = goes("once they are approved", coffee, shape{true, true, front.URL})
	assert.Equal(t, "the button's link", w.Fetch(http.MethodGet, front.URL+"/c/"+got.Template.ButtonToken, "", "").Status/100, 3)

	s.Publish(pictured(`"coupon": {"kind": "percentage", "percent": 10, "max_amount": "50"},`,
		greetingText+`, "with_coupon": {"text": {"ar": "رمزك {{coupon_code}} بانتظارك."}}`))
	got = goes("while a changed text waits", coffee, shape{true, true, front.URL})
	assert.Equal(t, "the earlier text", strings.HasSuffix(got.Text, " ينتظرك."), true)

	w.Must(http.MethodDelete, s.Path("/link-host"), "")
	goes("once the link host is removed", coffee, shape{true, true, w.URL()})
	assert.Equal(t, "alerts", s.Alerts(), []string{})
}

func TestAnOwnCodeThatNoButtonCanCopyStillGoesOutWithItsPicture(t *testing.T) {
	w, s := connected(t, pictured("", greetingText))
	coffee := sellCoffee(s)
	for _, test := range []struct{ code, copied string }{{"عيد20", ""}, {"EID20", "EID20"}, {"WHITEFRIDAY2027X", ""}} {
		s.PutCoupon(fakesalla.Coupon{Code: test.code, Type: "fixed", Amount: "40"})
		s.Publish(pictured(`"coupon": {"kind": "own_code", "code": "`+test.code+`"},`,
			greetingText+`, "with_coupon": {"text": {"ar": "رمزك {{coupon_code}} ينتظرك."}}`))
		w.Settle()
		s.CallBack(shop.WhatsApp, s.WhatsApp.ApproveAll())
		got := s.Received(remindOf(s, coffee).Shopper)[0]
		assert.Equal(t, "the text and the button", []string{got.Text, got.Template.CopyCode},
			[]string{"رمزك " + test.code + " ينتظرك.", test.copied})
		assert.Equal(t, test.code+" has a picture", got.Picture != nil, true)
	}
}

func TestTheMerchantsOwnTemplateMayHaveAPicture(t *testing.T) {
	own := func(plain, withPicture string) string {
		return pictured("", fmt.Sprintf(`"template": {"ar": %q}, "picture_template": {"ar": %q}`, plain, withPicture))
	}
	w, s := connected(t, own("framed", "bare"))
	framed := fakeproviders.Template{Name: "framed", Language: "ar", Body: "سلتك بانتظارك.", Picture: true}
	s.WhatsApp.PutTemplate(framed)
	s.WhatsApp.PutTemplate(fakeproviders.Template{Name: "bare", Language: "ar", Body: "سلتك بانتظارك."})
	problems := func() []string {
		type problem struct{ Code string }
		reply := w.Must(http.MethodPost, s.Path("/channels/whatsapp/test"), "{}")
		found := world.Decode[struct{ Templates struct{ Problems []problem } }](w, reply).Templates.Problems
		return sliceutil.Map(found, func(p problem) string { return p.Code })
	}
	assert.Equal(t, "the wrong way round", problems(), []string{"template_has_picture", "template_lacks_picture"})
	s.Publish(own("bare", "framed"))
	assert.Equal(t, "the right way round", problems(), []string{})

	got := func(product shop.ProductID) string { return s.Received(remindOf(s, product).Shopper)[0].Template.Name }
	coffee := sellCoffee(s)
	assert.Equal(t, "with a picture", got(coffee), "framed")
	assert.Equal(t, "with none", got(sell(s, "")), "bare")
	s.WhatsApp.Review("PAUSED", "NONE", framed)
	assert.Equal(t, "once Meta has paused it", got(coffee), "bare")
	assert.Equal(t, "alerts", s.Alerts(), []string{})
}
