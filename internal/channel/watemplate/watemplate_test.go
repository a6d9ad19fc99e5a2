package watemplate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const greeting = "أهلًا {{customer_name}}، سلتك في {{store_name}} بانتظارك."

// saying returns a policy whose one step is due at once: by WhatsApp, and else by SMS.
func saying(text string) string {
	return worldtest.Policy(fmt.Sprintf(`"steps": [{"after": "0s", "messages": [
		{"channel": "whatsapp", "text": {"ar": %q}}, {"channel": "sms", "text": {"ar": "{{cart_link}} {{unsubscribe_link}}"}}]}]`, text))
}

func connected(t *testing.T, policy string) (*world.World, *world.Store) {
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", policy)
	s.Connect(s.WhatsApp)
	w.Settle()
	return w, s
}

func approved(t *testing.T) (*world.World, *world.Store) {
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", saying(greeting))
	s.ConnectWhatsApp()
	return w, s
}

func statuses(s *world.Store) []string {
	return sliceutil.Map(worldtest.Get[watemplate.Reviews](s, "/whatsapp/templates").Templates, func(t watemplate.Review) string {
		return strings.TrimSpace(t.Status + " " + t.Reason)
	})
}

// remind abandons the cart of someone who takes every channel.
func remind(s *world.Store) fakesalla.Cart {
	shopper := s.Consenting("سارة")
	s.GrantWhatsApp(shopper)
	cart := s.Abandon(fakesalla.Cart{Shopper: shopper})
	s.World.Settle()
	return cart
}

func messages(s *world.Store, cart fakesalla.Cart) []string {
	return sliceutil.Map(s.View(cart).Messages, func(m world.MessageView) string { return m.Channel + " " + m.Status })
}

func TestDefaultTextsAreSubmittedOnceOnConnecting(t *testing.T) {
	w, s := connected(t, "")
	submitted := s.WhatsApp.Submitted()
	assert.Equal(t, "languages, and which have a picture",
		sliceutil.Map(submitted, func(t fakeproviders.Template) string { return fmt.Sprint(t.Language, " ", t.Picture) }),
		append(slices.Repeat([]string{"ar false", "en false"}, 3), slices.Repeat([]string{"ar true", "en true"}, 3)...))
	assert.Equal(t, "the button", submitted[0].ButtonURL, w.URL()+"/c/{{1}}")

	s.WhatsApp.ApproveAll() // whose callback is lost
	s.Connect(s.WhatsApp)
	w.Settle()
	assert.Equal(t, "templates after connecting again", len(s.WhatsApp.Submitted()), 12)
	assert.Equal(t, "their statuses", strings.Join(statuses(s), ""), strings.Repeat("approved", 6))
	report := world.Decode[struct{ OK bool }](w, w.Must(http.MethodPost, s.Path("/channels/whatsapp/test"), `{"to": "0551234567"}`))
	assert.Equal(t, "the channel's test", report.OK, true)

	for i, template := range submitted[:2] {
		phone := shop.Address(fmt.Sprint("+96655000000", i))
		s.CallBack(shop.WhatsApp, s.WhatsApp.Replied(phone, template.QuickReply))
	}
	w.Settle()
	assert.Equal(t, "opt-outs by the stop buttons", worldtest.Rows(w, "consents WHERE status = 'revoked'"), 2)
}

func TestStepUsesItsNextChannelUntilPollingFindsItsTemplateApproved(t *testing.T) {
	w, s := connected(t, saying(greeting))
	assert.Equal(t, "while in review", messages(s, remind(s)), []string{"sms sent"})
	shopper := s.NewShopper("هند")
	s.GrantWhatsApp(shopper)
	waiting := s.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Settle()
	assert.Equal(t, "a cart with no other channel", s.View(waiting).Reason, "no_channel")
	assert.Equal(t, "attempts", len(s.WhatsApp.Attempts()), 0)

	s.WhatsApp.ApproveAll()
	w.Pass(11 * time.Minute)
	assert.Equal(t, "what she gets", sliceutil.Map(s.Received(shopper), func(a fakeproviders.Attempt) string { return a.Text }),
		[]string{"أهلًا هند، سلتك في دار الورد بانتظارك."})
	assert.Equal(t, "the button's link",
		w.Fetch(http.MethodGet, w.CartLink(s.Received(shopper)[0]), "", "").Header.Get("Location") != "", true)
}

func TestRejectedTemplateIsExplainedAndPausesNothing(t *testing.T) {
	w, s := connected(t, saying(greeting))
	s.CallBack(shop.WhatsApp, s.WhatsApp.Review("REJECTED", "ABUSIVE_CONTENT", s.WhatsApp.Submitted()...))
	w.Settle()
	assert.Equal(t, "the status", statuses(s), []string{"rejected abusive_content"})
	assert.Equal(t, "the reminder", messages(s, remind(s)), []string{"sms sent"})
	assert.Equal(t, "alerts", s.Alerts(), []string{"template_rejected"})

	s.Publish(saying("أهلًا {{customer_name}}{{store_name}} هنا."))
	w.Settle()
	assert.Equal(t, "a text refused at once", statuses(s), []string{"rejected (#100) Refused"})

	s.Publish(saying("سلتك بانتظارك."))
	w.Settle()
	s.CallBack(shop.WhatsApp, s.WhatsApp.Review("APPROVED", "NONE", s.WhatsApp.Submitted()[1]))
	w.Settle()
	assert.Equal(t, "the mended reminder", messages(s, remind(s)), []string{"whatsapp sent"})
	assert.Equal(t, "alerts afterwards", s.Alerts(), []string{})
}

func TestTheOldTextGoesOnUntilTheChangedOneIsApprovedAndARestoredVersionKeepsItsOwn(t *testing.T) {
	w, s := approved(t)
	first := s.WhatsApp.Submitted()[0]
	version := s.Publish(saying("يا {{customer_name}}، نص آخر."))
	w.Settle()
	assert.Equal(t, "the new text", statuses(s), []string{"pending"})
	assert.Equal(t, "the old template", s.WhatsApp.Submitted()[0], first)
	assert.Equal(t, "meanwhile", s.Received(remind(s).Shopper)[0].Template.Name, first.Name)
	assert.Equal(t, "what the API says of that", worldtest.Get[watemplate.Reviews](s, "/whatsapp/templates").Templates[0].Meanwhile, greeting)

	s.CallBack(shop.WhatsApp, s.WhatsApp.ApproveAll())
	second := s.WhatsApp.Submitted()[1]
	assert.Equal(t, "once it is approved", s.Received(remind(s).Shopper)[0].Template.Name, second.Name)
	s.CallBack(shop.WhatsApp, s.WhatsApp.Review("PAUSED", "NONE", second))
	assert.Equal(t, "and the old text does not come back", messages(s, remind(s)), []string{"sms sent"})

	w.Must(http.MethodPost, s.Path(fmt.Sprintf("/policies/%d/restore", version-1)), "")
	w.Settle()
	assert.Equal(t, "the template of the restored version", s.Received(remind(s).Shopper)[0].Template.Name, first.Name)
	assert.Equal(t, "templates", len(s.WhatsApp.Submitted()), 2)
}

func TestOneApprovedLanguageIsEnoughForThoseWhoReadIt(t *testing.T) {
	w, s := connected(t, "")
	s.Patch(`{"language": "en"}`)
	inBoth := strings.Replace(saying(greeting), `"text":{"ar"`, `"text":{"en":"Your cart waits.","ar"`, 1)
	s.Publish(strings.Replace(inBoth, `"after":"0s"`, `"after":"1h"`, 1))
	w.Settle()
	submitted := s.WhatsApp.Submitted()
	arabic := slices.IndexFunc(submitted, func(t fakeproviders.Template) bool { return strings.HasSuffix(t.Body, "بانتظارك.") })
	s.CallBack(shop.WhatsApp, s.WhatsApp.Review("APPROVED", "NONE", submitted[arabic]))
	w.Settle()
	assert.Equal(t, "the statuses", statuses(s), []string{"approved", "pending"})

	carts := map[shop.Language]fakesalla.Cart{}
	for _, language := range []shop.Language{shop.Arabic, shop.English} {
		shopper := s.Consenting("سارة")
		s.GrantWhatsApp(shopper)
		s.PutCustomer(fakesalla.Customer{Shopper: shopper, Language: language})
		carts[language] = s.Abandon(fakesalla.Cart{Shopper: shopper})
	}
	w.Pass(2 * time.Hour)
	assert.Equal(t, "in Arabic", s.Received(carts[shop.Arabic].Shopper)[0].Text, "أهلًا سارة، سلتك في دار الورد بانتظارك.")
	assert.Equal(t, "in English", messages(s, carts[shop.English]), []string{"sms sent"})
}

func TestTemplateWithdrawnWithoutNoticeFailsOverAndPausesNothing(t *testing.T) {
	w, s := approved(t)
	taken := remind(s)
	stale := s.WhatsApp.ApproveAll()
	s.WhatsApp.Review("PAUSED", "NONE", s.WhatsApp.Submitted()...)
	s.CallBack(shop.WhatsApp, s.WhatsApp.FailedWith(s.Received(taken.Shopper)[0], 132015))
	refused := remind(s)
	for _, cart := range []fakesalla.Cart{taken, refused} {
		assert.Equal(t, "messages", messages(s, cart), []string{"whatsapp failed", "sms sent"})
	}
	assert.Equal(t, "alerts", s.Alerts(), []string{})

	s.CallBack(shop.WhatsApp, stale)
	w.Settle()
	assert.Equal(t, "the status after a late approval", statuses(s), []string{"paused"})
}

func TestRemindersThatWaitedForANewSecretStayOnWhatsApp(t *testing.T) {
	w, s := approved(t)
	s.Patch(`{"paused": true}`)
	cart := remind(s)
	s.Connect(s.WhatsApp)
	s.Patch(`{"paused": false}`)
	w.Settle()
	assert.Equal(t, "messages", messages(s, cart), []string{"whatsapp sent"})
}

func TestVariantWaitsOnlyForItsOwnTexts(t *testing.T) {
	w, s := approved(t)
	s.Publish(strings.Replace(saying(greeting), "{", `{"variants": [{"name": "B", "percent": 50, "steps": [{"after": "0s", "messages": [
		{"channel": "whatsapp", "text": {"ar": "نص آخر."}}, {"channel": "sms", "text": {"ar": "B {{unsubscribe_link}}"}}]}]}],`, 1))
	w.Settle()
	assert.Equal(t, "the statuses", statuses(s), []string{"approved", "pending"})
	for range 8 {
		got := s.Received(remind(s).Shopper)
		if len(got) != 1 || got[0].Template.Name == "" && !strings.HasPrefix(got[0].Text, "B ") {
			t.Errorf("got %+v, want the control by WhatsApp or the variant by SMS", got)
		}
	}
}

func TestStoredTextThatCouldNoLongerBePublishedStillRuns(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", saying("Hello {{customer_name}} again."))
	_, err := w.Pool.Exec(t.Context(), `
		INSERT INTO policies (store_id, version, document, author, note, published_at)
		SELECT store_id, version + 1, replace(document::text, '}} again.', '}}.')::jsonb, author, note, published_at
		FROM policies ORDER BY version DESC LIMIT 1`)
	if err != nil {
		t.Fatal(err)
	}
	s.Connect(s.WhatsApp)
	assert.Equal(t, "the reminder", messages(s, remind(s)), []string{"sms sent"})
	assert.Equal(t, "alerts", s.Alerts(), []string{"template_rejected"})
	w.Must(http.MethodPost, s.Path("/policies/previews"), "")
}

func TestAccountThatCannotTakeTemplatesRaisesAnAlert(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", saying(greeting))
	var settings map[string]string
	_ = json.Unmarshal(s.WhatsApp.Settings(), &settings)
	delete(settings, "business_account_id")
	body, _ := json.Marshal(map[string]any{"provider": "whatsapp", "settings": settings})
	w.Must(http.MethodPut, s.Path("/channels/whatsapp"), string(body))
	assert.Equal(t, "the reminder", messages(s, remind(s)), []string{"sms sent"})
	assert.Equal(t, "alerts", slices.Sorted(slices.Values(s.Alerts())), []string{"account_check_failed", "templates_stuck"})

	s.Connect(s.WhatsApp)
	w.Settle()
	assert.Equal(t, "alerts with a whole account", s.Alerts(), []string{})
	s.WhatsApp.Revoke()
	w.Pass(time.Hour)
	assert.Equal(t, "alerts with a dead token", s.Alerts(), []string{"templates_stuck"})
}

func TestRepliesOtherThanAStopAreKeptWithTheirCart(t *testing.T) {
	w, s := approved(t)
	cart, other := remind(s), remind(s)
	phone := shop.Address(cart.Shopper.Phone)
	question := s.WhatsApp.Replied(phone, "متى يصل الطلب؟")
	s.CallBack(shop.WhatsApp, question, question, s.WhatsApp.Quoted(s.Received(cart.Shopper)[0], "شكرًا"),
		s.WhatsApp.Replied("+966559999999", "من غريب"), s.WhatsApp.Replied(phone, "إيقاف"))
	w.Settle()
	type replies struct{ Replies []struct{ Text string } }
	texts := func(key string, cart fakesalla.Cart) []string {
		reply := w.Fetch(http.MethodGet, w.URL()+"/api/v1"+s.Path("/carts/"+string(cart.ID)), key, "")
		return sliceutil.Map(world.Decode[replies](w, reply).Replies, func(r struct{ Text string }) string { return r.Text })
	}
	operator, viewer := s.Key("operator"), s.Key("viewer")
	assert.Equal(t, "hers", texts(operator, cart), []string{"متى يصل الطلب؟", "شكرًا"})
	assert.Equal(t, "another's", texts(operator, other), []string{})
	assert.Equal(t, "as a viewer sees them", texts(viewer, cart), []string{"", ""})
	for key, shown := range map[string]bool{operator: true, viewer: false} {
		page := w.SignIn(key, "en").Get(s.Page("/carts/" + string(cart.ID))).Body
		assert.Equal(t, "the timeline",
			[]bool{strings.Contains(page, "The shopper replied"), strings.Contains(page, "متى يصل الطلب؟")}, []bool{true, shown})
	}
}
