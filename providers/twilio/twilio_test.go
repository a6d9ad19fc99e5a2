package twilio_test

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/twilio"
	"github.com/awda/awda/shop"
)

const (
	accountSID = "AC00000000000000000000000000000000"
	serviceSID = "MG00000000000000000000000000000000"
	listPath   = "/2010-04-01/Accounts/" + accountSID + "/Messages.json"
)

var message = providers.Message{
	Reference: "900000000000000001", To: "+966550000001",
	Text: "سلتك https://example.com/u/Stop1", UnsubscribeURL: "https://example.com/u/Stop1",
}

var provider = providertest.Provider{
	Open:   (*fakeproviders.Providers).OpenTwilio,
	Secret: "auth_token",
	Can:    providertest.Abilities{Find: true, Listen: true},
	New: func(site providertest.Site) (providers.Sender, error) {
		return twilio.New(providertest.With(site, twilio.Config{Origin: site.URL(), CallbackURL: site.CallbackURL}))
	},
}

func TestContract(t *testing.T) { providertest.Run(t, provider) }

// account is what these tests use of the sender.
type account interface {
	providers.Sender
	providers.Finder
	providers.Listener
	providers.Checker
}

func senderAt(t *testing.T, origin string) account {
	t.Helper()
	sender, err := twilio.New(twilio.Config{
		AccountSID: accountSID, AuthToken: "12345", MessagingServiceSID: serviceSID, Origin: origin, CallbackURL: "http://127.0.0.1/cb",
	})
	assert.NoError(t, err)
	return sender.(account)
}

func TestRequest(t *testing.T) {
	got := senderAt(t, providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.ParseForm() != nil || r.RequestURI != listPath || r.Header.Get("Idempotency-Key") != "" {
			t.Errorf("%s with %v", r.RequestURI, r.Header)
		}
		providertest.Same(t, "form", r.PostForm, url.Values{
			"To": {"+966550000001"}, "MessagingServiceSid": {serviceSID}, "Body": {message.Text}, "ValidityPeriod": {"600"},
			"StatusCallback": {"http://127.0.0.1/cb?ref=900000000000000001#rc=3&rp=all"},
		})
		fmt.Fprint(w, `{"sid":"SM1","status":"accepted","error_code":null}`)
	})).Send(t.Context(), message)
	providertest.Same(t, "result", got, providers.Result{Outcome: providers.Accepted, ProviderID: "SM1"})
}

func TestCodes(t *testing.T) {
	r := providertest.NewRig(t, provider)
	for want, codes := range map[providers.Outcome][]int{
		providers.Retry:         {20429},
		providers.BadCredential: {20003, 30002},
		providers.OptedOut:      {21610},
		providers.Unreachable:   {21211, 21614, 30005, 30006},
		providers.BadConfig:     {21612, 21408, 21608, 21212, 21606, 21661},
		providers.Rejected:      {30001, 30003, 30007, 30008, 30036, 20404, 99999},
	} {
		for _, code := range codes {
			body, cause := fmt.Sprintf(`{"code":%d,"message":"+966550000001"}`, code), fmt.Sprint("twilio ", code)
			got := senderAt(t, providertest.Answering(t, http.StatusBadRequest, body)).Send(t.Context(), message)
			result := providers.Result{Outcome: want, Code: cause, RateLimited: want == providers.Retry, Isolated: code == 30003}
			providertest.Same(t, "a reply", got, result)
			got = senderAt(t, providertest.Answering(t, http.StatusBadGateway, body)).Send(t.Context(), message)
			providertest.Same(t, cause+" in a server error", got.Outcome, providers.Unknown)

			if result.ProviderID = "SM1"; want == providers.Retry {
				result.Outcome, result.RateLimited = providers.Rejected, false
			}
			providertest.Same(t, "a callback", r.Notice(r.Account.FailedWith(fakeproviders.Attempt{ID: "SM1", To: message.To}, code)),
				providers.Notice{Kind: providers.Receipt, Address: message.To, Result: result})
		}
	}
}

func TestOneShopperDoesNotPauseTheChannel(t *testing.T) {
	for _, m := range []providers.Message{
		{To: "+971501234567", Text: "a"}, {To: message.To}, {To: message.To, Text: strings.Repeat("🌴", 801)},
	} {
		got := senderAt(t, providertest.Answering(t, http.StatusBadRequest, `{"code":21408}`)).Send(t.Context(), m)
		providertest.Same(t, got.Code, got.Outcome == providers.Rejected && got.Isolated, true)
	}
}

func TestLookupTellsMessagesToOnePersonApart(t *testing.T) {
	r := providertest.NewRig(t, provider)
	nth := func(n int) providers.Message {
		m := r.Message(n)
		m.To, m.Text = message.To, "https://shop.example/p/Dates "+m.Text
		return m
	}
	const sent = 60 // more than a page
	for n := range sent {
		r.Send(nth(n), providers.Accepted)
	}
	for _, n := range []int{0, sent - 1} {
		providertest.Same(t, "id", r.Find(nth(n), providers.Accepted).ProviderID, r.Account.Attempts()[n].ID)
	}
	r.Find(nth(sent), providers.Unknown)

	shared := nth(sent) // its only link is in the others too
	shared.Text = "https://shop.example/p/Dates"
	r.Find(shared, providers.Unknown)
}

func TestLookupReadsRecords(t *testing.T) {
	record := func(to shop.Address, status, code string) string {
		return fmt.Sprintf(`{"sid":"SM1","to":%q,"body":%q,"status":%q,"error_code":%s}`, to, message.Text, status, code)
	}
	failed := record(message.To, "failed", "30036")
	for records, want := range map[string]providers.Outcome{
		failed: providers.Rejected,
		failed + "," + record(message.To, "queued", "null"): providers.Accepted,
		record(message.To, "canceled", "null"):              providers.Rejected,
		record(message.To, "undelivered", "null"):           providers.Rejected,
		record(message.To, "failed", "30002"):               providers.Rejected,
		record("+966550000002", "delivered", "null"):        providers.Unknown,
	} {
		sender := senderAt(t, providertest.Answering(t, http.StatusOK, `{"messages":[`+records+`]}`))
		providertest.Same(t, records, sender.Find(t.Context(), message).Outcome, want)
	}
}

func TestLookupIsBounded(t *testing.T) {
	elsewhere := providertest.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the token went elsewhere") })
	for next, want := range map[string]int32{listPath + "?Page=1": 5, elsewhere + listPath: 1, "/other": 1} {
		var pages atomic.Int32
		got := senderAt(t, providertest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			pages.Add(1)
			fmt.Fprintf(w, `{"messages":[],"next_page_uri":%q}`, next)
		})).Find(t.Context(), message)
		if got.Outcome != providers.Unknown || pages.Load() != want {
			t.Errorf("%s: got %+v after %d pages", next, got, pages.Load())
		}
	}
}

// The token, URL, fields and signatures are Twilio's published vectors. Nothing is dialled.
func TestSignatures(t *testing.T) {
	const (
		address = "https://mycompany.com/myapp.php?foo=1&bar=2"
		call    = "To=%2B18005551212&CallSid=CA1234567890ABCDE&Caller=%2B14158675309&Digits=1234&From=%2B14158675309" +
			"&ReasonConferenceEnded=test&Reason=Participant"
		short, ofShort = "property=value&boolean=true", "NBdBDr/T/lgjI+tlgpXjKZQZs/k="
	)
	for _, c := range []struct {
		url, body, signature string
		want                 bool
	}{
		{address, call, "vOEb5UThFn24KEfnOFLQY2AE5FY=", true},
		{address, short, ofShort, true},
		{strings.Replace(address, ".com", ".com:443", 1), short, ofShort, true},
		{address + "&ref=1", short, ofShort, false},
		{address, short + "&a=b", ofShort, false},
		{address, short + "&%zz", ofShort, false},
	} {
		callback := providers.Callback{URL: c.url, Header: http.Header{"X-Twilio-Signature": {c.signature}}, Body: []byte(c.body)}
		providertest.Same(t, c.url+" "+c.body, senderAt(t, "http://127.0.0.1").Verify(callback), c.want)
	}
}

func TestAJSONBodyIsSignedByItsHash(t *testing.T) {
	address := fmt.Sprintf("http://127.0.0.1/cb?bodySHA256=%x", sha256.Sum256([]byte(`{"a":1}`)))
	mac := hmac.New(sha1.New, []byte("12345"))
	mac.Write([]byte(address))
	header := http.Header{"X-Twilio-Signature": {base64.StdEncoding.EncodeToString(mac.Sum(nil))}}
	for body, want := range map[string]bool{`{"a":1}`: true, `{"a":2}`: false} {
		providertest.Same(t, body,
			senderAt(t, "http://127.0.0.1").Verify(providers.Callback{URL: address, Header: header, Body: []byte(body)}), want)
	}
}

func TestInboundMessages(t *testing.T) {
	r := providertest.NewRig(t, provider)
	first, second := r.Notice(r.Account.Replied(message.To, "إيقاف")), r.Notice(r.Account.Replied(message.To, "إيقاف"))
	providertest.Same(t, "a reply", first, providers.Notice{
		Kind: providers.Reply, Address: message.To, Text: "إيقاف",
		Content: providers.Content{Kind: providers.ContentText, ID: first.Content.ID},
	})
	if first.ID == second.ID {
		t.Error("two replies share an id")
	}
	for body, want := range map[string][]providers.Notice{
		"From=%2B966550000001&Body=enough&OptOutType=STOP": {{
			Kind: providers.OptOut, Address: message.To, Result: providers.Result{Outcome: providers.OptedOut, Code: "twilio stop"},
		}},
		"From=%2B966550000001&NumMedia=1": {{
			Kind: providers.Reply, Address: message.To, Content: providers.Content{Kind: providers.ContentUnknown, ID: "SM2"},
		}},
		"From=%2B966550000001&NumMedia=0": nil,
		"From=Shop&Body=STOP":             nil,
	} {
		got, err := senderAt(t, "http://127.0.0.1").Notices(providers.Callback{Body: []byte("MessageSid=SM2&" + body)})
		assert.NoError(t, err)
		providertest.Same(t, body, got, want)
	}
}

func TestCheckSeesASuspendedAccount(t *testing.T) {
	got := senderAt(t, providertest.Answering(t, http.StatusOK, `{"status":"suspended"}`)).Check(t.Context())
	providertest.Same(t, "check", got.Outcome, providers.BadCredential)
}

func TestCheckLooksForTheNumber(t *testing.T) {
	for numbers, want := range map[string]providers.Outcome{
		`{"phone_number":"+15005550006","capabilities":{"sms":true}}`:  providers.Accepted,
		`{"phone_number":"+15005550006","capabilities":{"sms":false}}`: providers.BadConfig,
		``: providers.BadConfig,
	} {
		origin := providertest.Answering(t, http.StatusOK, `{"status":"active","incoming_phone_numbers":[`+numbers+`]}`)
		sender, err := twilio.New(twilio.Config{AccountSID: accountSID, AuthToken: "a", From: "+15005550006", Origin: origin})
		assert.NoError(t, err)
		providertest.Same(t, numbers, sender.(account).Check(t.Context()).Outcome, want)
	}
}

func TestSettings(t *testing.T) {
	good := twilio.Config{AccountSID: accountSID, AuthToken: "a", MessagingServiceSID: serviceSID}
	providertest.Refuses(t, twilio.New, good, map[string][]string{
		"account_sid":           {`""`, `"` + accountSID + `/.."`, `"` + serviceSID + `"`},
		"auth_token":            {`""`, `"a\nb"`},
		"from":                  {`"Dates-AD"`},
		"messaging_service_sid": {`"MG1"`},
	})
	providertest.Refuses(t, twilio.New, twilio.Config{AccountSID: accountSID, AuthToken: "a", From: "Dates-AD"},
		map[string][]string{"from": {`""`}})
}
