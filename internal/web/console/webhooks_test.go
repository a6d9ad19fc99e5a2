package console_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

const senderSecret = "whsec_dGhlIHNlbmRlcidzIG93biBzZWNyZXQga2V5"

// postSourceEvent sends a store's only source an event, signed by Standard Webhooks.
func postSourceEvent(s *world.Store, id, body string) {
	signer, _ := standardwebhooks.NewWebhook(senderSecret) // the secret is valid
	now := time.Now()
	signature, _ := signer.Sign(id, now, []byte(body))
	s.World.Send(http.MethodPost, get[struct{ Sources []struct{ URL string } }](s, "/sources").Sources[0].URL,
		http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature}}, body)
	s.World.Settle()
}

// populateWebhooks gives a store endpoints, deliveries and a source with events, and returns their ids.
func populateWebhooks(s *world.Store) map[string]string {
	w := s.World
	e := s.OpenEndpoint(`"events": ["consent.granted", "cart.converted"], "description": "نظام العملاء"`)
	e.Answer(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, markup, http.StatusBadGateway) })
	s.OpenEndpoint(`"events": ["consent.granted"], "description": "` + markup + `"`).AnswerStatus(http.StatusGone)
	s.Consenting("لمى")
	w.Pass(3 * time.Minute)
	w.Must(http.MethodPost, s.Path("/sources"), `{"preset": "standard", "secret": "`+senderSecret+`", "description": "نقاط البيع",
		"mapping": [{"event": "sale.closed", "action": "order", "phone": "data.mobile", "email": "data.email", "order": "data.receipt"}]}`)
	postSourceEvent(s, "msg_1", `{"type": "sale.closed", "data": {"receipt": 7001, "mobile": "0551234567", "note": "`+markup+`"}}`)
	postSourceEvent(s, "msg_2", `{"type": "`+markup+`"}`)
	delivery := get[struct{ Deliveries []struct{ ID string } }](s, "/webhook-deliveries?endpoint="+e.ID).Deliveries[0].ID
	return map[string]string{"/endpoints/": e.ID, "/deliveries/": delivery, "/sources/": "1", "/events/": "1"}
}

func TestOwnerAddsAnEndpointTestsItAndMendsIt(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	server := s.OpenEndpoint(`"events": ["cart.expired"]`)
	b := signIn(t, w, s.Key("owner"))
	b.Click(menu("/webhooks"))
	b.Fill("url", server.URL())
	b.Click("#add")
	b.Sees(".problem", "Choose at least one event")
	b.Click(`[value="consent.granted"]`)
	b.Click("#add")
	signer, err := standardwebhooks.NewWebhook(b.Text("#secret code"))
	if err != nil {
		t.Fatal(err)
	}

	server.Answer(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, markup) })
	b.Click("#ping")
	b.Sees("#attempts", markup)
	ping := server.Received()[0]
	assert.Equal(t, "the secret that was shown verifies the ping", signer.Verify([]byte(ping.Body), ping.Header), nil)
	server.AnswerStatus(http.StatusGone)
	b.Click("#resend")
	b.Sees("#attempts", "HTTP 410")
	s.Consenting("Sara")
	w.Settle()

	b.Click(".head .muted a")
	b.Sees("#off", "410")
	server.AnswerStatus(http.StatusOK)
	b.Click("#switch")
	b.Click("#replay")
	b.Sees("[role=status]", "deliveries will be sent again")
	w.Settle()
	assert.Equal(t, "requests", len(server.Received()), 4)
	b.Click("#rotate")
	b.Sees("main", "The old secret signs too")
	b.Click("summary:not(.card *)")
	b.Click("button.danger")
	assert.Equal(t, "endpoints", len(get[struct{ Endpoints []struct{} }](s, "/webhook-endpoints").Endpoints), 1)
}

func TestOwnerAddsASourceAndMapsAnEventByTryingIt(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	sale := fmt.Sprintf(`{"type": "sale.closed", "data": {"mobile": %q}}`, cart.Shopper.Phone)
	b := signIn(t, w, s.Key("owner"))
	b.Go(w.URL() + s.Page("/webhooks/sources"))
	b.Set("preset", "standard")
	b.Fill("secret", senderSecret)
	b.Click("#add")
	b.Sees("#url", "/webhooks/sources/")
	postSourceEvent(s, "msg_1", sale)
	b.Click("#events button")
	b.Sees("#events .rows", "No rule")

	b.Click("#events .rows a")
	b.Fill("mapping[0].phone", "data mobile")
	b.Click("#try")
	b.Sees(".problem", "Write a path")
	b.Fill("mapping[0].phone", "data.mobile")
	b.Click("#try")
	b.Sees("#finding", cart.Shopper.Phone)
	assert.Equal(t, "after a trial", s.View(cart).State, "scheduled")
	b.Click("#save-mapping")
	postSourceEvent(s, "msg_2", sale)
	assert.Equal(t, "after the next event", s.View(cart).State, "converted")
}

func TestWebhookFormsKeepWhatTheyDoNotChangeAndExplainRefusals(t *testing.T) {
	w, s := liveStore(t)
	ids := populateWebhooks(s)
	endpoint, source := "/webhooks/endpoints/"+ids["/endpoints/"], "/webhooks/sources/"+ids["/sources/"]
	owner := w.SignIn(s.Key("owner"), "ar")
	for path, form := range map[string]url.Values{
		endpoint: {
			"url": {"ftp://127.0.0.1"}, "events": {"cart.lost"}, "failure_limit": {"٥"}, "description": {strings.Repeat("ع", 300)},
		},
		endpoint + "/secret": {"overlap": {"999"}},
		source: {
			"silence_hours": {"-1"}, "overrides.tolerance_seconds": {"-1"}, "secret": {"!"}, "overrides.signed": {"x"}, "overrides.encoding": {"x"},
			"overrides.signature_header": {"a b"},
		},
		source + "/mapping": {
			"mapping[0].event": {""}, "mapping[1].event": {"a"}, "mapping[1].action": {"grant"},
			"mapping[2].event": {"a"}, "mapping[2].action": {"x"},
		},
	} {
		reply := owner.Post(s.Page(path), form)
		expectPage(t, reply, http.StatusUnprocessableEntity)
		if !strings.Contains(reply.Body, `class="problem"`) || strings.Contains(reply.Body, "Must ") {
			t.Errorf("%s shows no problem beside a field, or shows one in English", path)
		}
	}
	owner.Post(s.Page(source), url.Values{"silence_hours": {"٢٤"}, "overrides.tolerance_seconds": {"60"}, "secret": {""}})
	postSourceEvent(s, "msg_3", `{"type": "sale.closed", "data": {"mobile": "0551234567"}}`)
	assert.Equal(t, "events applied under the same secret and mapping",
		len(get[struct{ Events []struct{} }](s, "/sources/1/events?outcome=applied").Events), 2)
	assert.Equal(t, "hours of silence", get[struct {
		Hours int `json:"silence_hours"`
	}](s, "/sources/1").Hours, 24)
}

func TestAMappingIsSavedWholeOrNotAtAll(t *testing.T) {
	w, s := liveStore(t)
	w.Must(http.MethodPost, s.Path("/sources"), `{"preset": "notpanel", "secret": "s"}`)
	type source struct {
		Description string
		Revision    string `json:"mapping_revision"`
		Mapping     []struct{ Event string }
	}
	owner, path, opened := w.SignIn(s.Key("owner"), "en"), s.Page("/webhooks/sources/1"), get[source](s, "/sources/1")
	save := func(revision, rule string) world.Reply {
		form, err := url.ParseQuery("mapping[0].event=order.completed&mapping[0].action=order&mapping[0].order=data.order&" +
			strings.ReplaceAll(rule, ".", "mapping[1]."))
		assert.NoError(t, err)
		form.Set("mapping_revision", revision)
		return owner.Post(path+"/mapping", form)
	}
	expectPage(t, owner.Get(path), http.StatusOK, "Can match nobody")
	for rule, problem := range map[string]string{
		".event=&.action=order&.phone=mobile":                    "event's name",
		".event=sold&.action=order&.order=id":                    "a phone, an email or a cart",
		".event=left&.action=opt_out&.cart=id":                   "a phone or an email",
		".event=joined&.action=grant&.channels=email&.phone=tel": "need this path",
		".event=left&.action=opt_out&.phone=tel&.channels=sms":   "",
	} {
		expectPage(t, save(opened.Revision, rule), http.StatusUnprocessableEntity, problem)
	}
	assert.Equal(t, "the mapping after those", get[source](s, "/sources/1"), opened)

	w.Must(http.MethodPatch, s.Path("/sources/1"),
		`{"description": "theirs", "mapping": [{"event": "colleague", "action": "order", "email": "who.mail"}]}`)
	const mine = ".event=sold&.action=order&.phone=mobile&mapping[0]%2Eremove=on"
	refused := save(opened.Revision, mine)
	expectPage(t, refused, http.StatusConflict, "Nothing was saved", "colleague", "who.mail", "sold")
	theirs := get[source](s, "/sources/1")
	assert.Equal(t, "what a second save would replace", strings.Contains(refused.Body, `value="`+theirs.Revision+`"`), true)
	assert.Equal(t, "the API's answer to a stale revision",
		w.Call(http.MethodPatch, s.Path("/sources/1"), `{"mapping": [], "mapping_revision": "`+opened.Revision+`"}`).Status, http.StatusConflict)
	for range 2 {
		expectPage(t, save(theirs.Revision, mine), http.StatusSeeOther)
	}
	owner.Post(path, url.Values{"description": {""}, "seen.description": {""}, "silence_hours": {"5"}, "overrides.tolerance_seconds": {"60"}})
	saved := get[source](s, "/sources/1")
	assert.Equal(t, "what is saved", fmt.Sprint(saved.Description, saved.Mapping), "theirs[{sold}]")
}
