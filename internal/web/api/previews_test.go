package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

type remark struct{ Location, Message string }

type previewList struct {
	Previews []struct {
		Step                    int
		Channel, Language, Text string
		WithCoupon              bool `json:"with_coupon"`
		SMS                     struct {
			Encoding string
			Segments int
		}
	}
	Warnings []remark
}

func previews(s *world.Store, body string) previewList {
	return world.Decode[previewList](s.World, s.World.Must(http.MethodPost, s.Path("/policies/previews"), body))
}

func TestPreviewOfACartIsWhatItsShopperGets(t *testing.T) {
	w, s := liveStore(t)
	shopper := s.Consenting("Noura")
	cart := s.Abandon(fakesalla.Cart{Shopper: shopper})
	preview := previews(s, fmt.Sprintf(`{"cart": %q}`, cart.ID)).Previews[0]
	w.Pass(2 * time.Hour)

	sent := regexp.MustCompile(`(/[cu]/)\w{12}\b`).ReplaceAllString(s.Received(shopper)[0].Text, "${1}TestMessage0")
	assert.Equal(t, "the text", preview.Text, sent)
	expectProblem(t, w, "an unknown cart", w.Call(http.MethodPost, s.Path("/policies/previews"), `{"cart": "7"}`), http.StatusNotFound)
}

const couponPolicy = `{"steps": [{"after": "1h", "coupon": {"kind": "percentage", "percent": 10, "max_amount": "50"},
	"messages": [{"channel": "sms",
	"text": {"ar": "سلتك محجوزة {{cart_link}} {{unsubscribe_link}}", "en": "Hi {{cart_link}} {{unsubscribe_link}}"},
	"with_coupon": {"text": {"ar": "{{coupon_code}} {{cart_link}} {{unsubscribe_link}}",
		"en": "{{coupon_code}} {{cart_link}} {{unsubscribe_link}}"}}}]}]}`

func TestPreviewOfADraftCountsSegmentsAndWarns(t *testing.T) {
	w, s := liveStore(t)
	describe := func(list previewList) (lines []string) {
		for _, p := range list.Previews {
			lines = append(lines,
				fmt.Sprint(p.Language, " ", p.WithCoupon, " ", strings.Fields(p.Text)[0], " ", p.SMS.Encoding, " ", p.SMS.Segments))
		}
		return lines
	}
	arabic := previews(s, `{"policy": `+couponPolicy+`}`)
	assert.Equal(t, "in the store's language", describe(arabic), []string{"ar false سلتك ucs2 2", "ar true SAMPLE2345 gsm7 1"})
	assert.Equal(t, "in English", describe(previews(s, `{"language": "en", "policy": `+couponPolicy+`}`)),
		[]string{"en false Hi gsm7 1", "en true SAMPLE2345 gsm7 1"})

	published := world.Decode[struct{ Warnings []remark }](w, w.Must(http.MethodPost, s.Path("/policies"), couponPolicy))
	assert.Equal(t, "the warnings on publishing", published.Warnings, arabic.Warnings)
	assert.Equal(t, "the place warned of", arabic.Warnings[0].Location, "steps[0].messages[0].text.ar")
	assert.Equal(t, "the version in force", describe(previews(s, "")), describe(arabic))
	expectProblem(t, w, "a bad draft", w.Call(http.MethodPost, s.Path("/policies/previews"), `{"policy": {"settle": "soon"}}`),
		http.StatusUnprocessableEntity, "policy.settle")
}

type channelReport struct {
	OK                   bool
	Credentials, Message struct{ Outcome string }
	Templates            struct{ Problems []remark }
}

func testChannel(s *world.Store, channel shop.Channel, body string) channelReport {
	return world.Decode[channelReport](s.World, s.World.Must(http.MethodPost, s.Path("/channels/"+string(channel)+"/test"), body))
}

func TestChannelTestChecksAndSends(t *testing.T) {
	w, s := liveStore(t)
	report := testChannel(s, shop.SMS, "")
	assert.Equal(t, "without an address", []string{report.Credentials.Outcome, report.Message.Outcome}, []string{"accepted", ""})

	report = testChannel(s, shop.SMS, `{"to": "٠٥٥١٢٣٤٥٦٧"}`)
	received := s.SMS.Received("+966551234567")
	if !report.OK || len(received) != 1 {
		t.Fatalf("got %+v and %d messages", report, len(received))
	}
	assert.Equal(t, "a sample's link", w.Fetch(http.MethodGet, w.CartLink(received[0]), "", "").Status, http.StatusOK)

	s.SMS.Revoke()
	report = testChannel(s, shop.SMS, `{"to": "0551234567"}`)
	assert.Equal(t, "a refused credential", fmt.Sprint(report.OK, report.Credentials, report.Message), "false {bad_credential} {}")
	assert.Equal(t, "alerts", s.Alerts(), []string{})
}

func TestChannelTestIsNoWayAroundConsent(t *testing.T) {
	w, s := liveStore(t)
	call := func(channel, to string) world.Reply {
		return w.Call(http.MethodPost, s.Path("/channels/"+channel+"/test"), fmt.Sprintf(`{"to": %q}`, to))
	}
	gone := s.NewShopper("Sara")
	s.Revoke(gone)
	expectProblem(t, w, "an opted-out address", call("sms", gone.Phone), http.StatusUnprocessableEntity, "to")
	expectProblem(t, w, "a landline", call("sms", "0114567890"), http.StatusUnprocessableEntity, "to")
	expectProblem(t, w, "a phone for email", call("email", gone.Phone), http.StatusUnprocessableEntity, "to")
	expectProblem(t, w, "no account", call("whatsapp", "0551234567"), http.StatusNotFound)

	for range 10 {
		assert.Equal(t, "within the limit", call("sms", "0551234567").Status, http.StatusOK)
	}
	refused := call("sms", "0551234567")
	expectProblem(t, w, "past the limit", refused, http.StatusTooManyRequests)
	if refused.Header.Get("Retry-After") == "" {
		t.Error("the refusal has no Retry-After")
	}
	w.Skip(time.Hour)
	call("sms", "0551234567")
	assert.Equal(t, "messages", s.SMS.Count(), 11)
}

func TestChannelTestComparesWhatsAppTemplates(t *testing.T) {
	w, s := liveStore(t)
	account, button := w.Providers.OpenWhatsApp(), w.URL()+"/c/{{1}}"
	s.Connect(account)
	const draft = `{"policy": {"steps": [{"after": "1h", "messages": [
		{"channel": "whatsapp", "template": {"ar": "nudge"}, "parameters": ["{{customer_name}}"], "link_button": true}]}]}}`
	for _, c := range []struct {
		template fakeproviders.Template
		problem  string
	}{
		{fakeproviders.Template{Language: "en", Body: "{{1}}", ButtonURL: button}, "not a template of the account"},
		{fakeproviders.Template{Language: "ar", Body: "{{1}}", ButtonURL: button, Status: "PAUSED"}, "is paused"},
		{fakeproviders.Template{Language: "ar", Body: "{{1}} {{2}}", ButtonURL: button}, "takes 2 parameters"},
		{fakeproviders.Template{Language: "ar", Body: "{{1}}", ButtonURL: "https://elsewhere.example/{{1}}"}, button},
		{fakeproviders.Template{Language: "ar", Body: "{{1}}", ButtonURL: button}, ""},
	} {
		c.template.Name = "nudge"
		account.PutTemplate(c.template)
		report := testChannel(s, shop.WhatsApp, draft)
		if report.OK != (c.problem == "") || !strings.Contains(fmt.Sprint(report.Templates.Problems), c.problem) {
			t.Errorf("%+v gave %+v, want %q", c.template, report, c.problem)
		}
	}
}
