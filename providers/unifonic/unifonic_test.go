package unifonic_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/unifonic"
)

var message = providers.Message{Reference: "900000000000000001", To: "+966550000001", Text: "سلتك"}

func TestContract(t *testing.T) {
	providertest.Run(t, providertest.Provider{
		Open:     (*fakeproviders.Providers).OpenUnifonic,
		Secret:   "app_sid",
		Can:      providertest.Abilities{Find: true, Listen: true},
		Unsigned: true,
		New: func(site providertest.Site) (providers.Sender, error) {
			return unifonic.New(providertest.With(site, unifonic.Config{Origin: site.URL(), CallbackURL: site.CallbackURL}))
		},
	})
}

// account is what these tests use of the sender.
type account interface {
	providers.Sender
	providers.Finder
	providers.Listener
	providers.Checker
}

func senderAt(t *testing.T, origin string, client *http.Client) account {
	t.Helper()
	sender, err := unifonic.New(unifonic.Config{AppSID: "secret", SenderID: "Dates-AD", Origin: origin, Client: client})
	if err != nil {
		t.Fatal(err)
	}
	return sender.(account)
}

func senderTo(t *testing.T, handler http.HandlerFunc) account {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return senderAt(t, server.URL, server.Client())
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func expect(t *testing.T, situation string, got providers.Result, want providers.Outcome) {
	t.Helper()
	if got.Outcome != want {
		t.Errorf("%s: got %v (%s), want %v", situation, got.Outcome, got.Code, want)
	}
}

func TestRequest(t *testing.T) {
	want := url.Values{
		"AppSid": {"secret"}, "SenderID": {"Dates-AD"}, "Recipient": {"966550000001"}, "Body": {"سلتك"},
		"CorrelationID": {message.Reference}, "responseType": {"JSON"}, "async": {"false"},
	}
	got := senderTo(t, func(w http.ResponseWriter, r *http.Request) {
		if r.ParseForm() != nil || r.RequestURI != "/rest/SMS/messages" || !cmp.Equal(r.PostForm, want) {
			t.Errorf("%s %s with %v", r.Method, r.RequestURI, r.PostForm)
		}
		fmt.Fprint(w, `{"success":true,"errorCode":"ER-00","data":{"MessageID":9007199254740993}}`)
	}).Send(t.Context(), message)
	if want := (providers.Result{Outcome: providers.Accepted, ProviderID: "9007199254740993"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestStatuses(t *testing.T) {
	for want, statuses := range map[providers.Outcome][]int{
		providers.Retry:         {429},
		providers.BadCredential: {401, 402, 403, 459},
		providers.Unreachable:   {410, 481, 482, 483},
		providers.BadConfig:     {440, 480, 406, 412, 417, 421, 422, 449, 456, 460},
		providers.Rejected:      {400, 404},
		providers.Unknown:       {202, 204, 408, 409, 500, 502, 503, 599},
	} {
		for _, status := range statuses {
			sender := senderTo(t, answer(status, `{"success":false,"message":"966550000001 secret","data":{}}`))
			result := providers.Result{Outcome: want, Code: fmt.Sprint("unifonic ", status), RateLimited: status == 429}
			if got := sender.Send(t.Context(), message); got != result {
				t.Errorf("got %+v, want %+v", got, result)
			}
			expect(t, fmt.Sprint("a lookup answered ", status), sender.Find(t.Context(), message), providers.Unknown)
		}
	}
}

func TestBodiesOf400(t *testing.T) {
	for body, want := range map[string]providers.Result{
		`{"success":false,"errorCode":"ER-04"}`:   {Outcome: providers.Unreachable, Code: "unifonic 400 ER-04"},
		`{"success":"false","errorCode":"ER-77"}`: {Outcome: providers.Rejected, Code: "unifonic 400 ER-77"},
		`{"success":false,"message":"No funds"}`:  {Outcome: providers.BadCredential, Code: "unifonic 400 no_balance"},
		`<html>`:                                  {Outcome: providers.Unknown, Code: "unifonic 400"},
	} {
		providertest.Same(t, body, senderTo(t, answer(http.StatusBadRequest, body)).Send(t.Context(), message), want)
	}
}

func TestBodiesOf200(t *testing.T) {
	for body, want := range map[string]providers.Outcome{
		`{"success":"true","data":{"MessageID":"7","Status":"Sent"}}`: providers.Accepted,
		`{"success":true,"data":{"MessageID":7,"Status":"Rejected"}}`: providers.Rejected,
		`{"success":false,"errorCode":"ER-482","data":{}}`:            providers.Unknown,
		`{"success":"false","data":{"MessageID":7}}`:                  providers.Unknown,
		`{"success":true,"errorCode":"ER-04"}`:                        providers.Unknown,
		`{"success":true,"data":{"MessageID":{}}}`:                    providers.Unknown,
		`{"success":true,"data":`:                                     providers.Unknown,
		`{}`:                                                          providers.Unknown,
		`<html>`:                                                      providers.Unknown,
		``:                                                            providers.Unknown,
	} {
		expect(t, body, senderTo(t, answer(http.StatusOK, body)).Send(t.Context(), message), want)
	}
}

func TestEndlessReply(t *testing.T) {
	sender := senderTo(t, func(w http.ResponseWriter, _ *http.Request) {
		_, err := io.WriteString(w, `{"success":true}`)
		for err == nil {
			_, err = io.WriteString(w, strings.Repeat(" ", 4096))
		}
	})
	expect(t, "an endless reply", sender.Send(t.Context(), message), providers.Unknown)
}

func TestRetryAfter(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for header, want := range map[string]time.Duration{"600": 10 * time.Minute, inAnHour: time.Hour, "-600": 0, "soon": 0} {
		got := senderTo(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		}).Send(t.Context(), message)
		if got.RetryAfter.Round(10*time.Minute) != want {
			t.Errorf("%q: got %v, want %v", header, got.RetryAfter, want)
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	for _, status := range []int{301, 302, 303, 307, 308} {
		var requests atomic.Int32
		sender := senderTo(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			http.Redirect(w, r, "/elsewhere", status)
		})
		expect(t, "a redirect", sender.Send(t.Context(), message), providers.Unknown)
		if got := requests.Load(); got != 1 {
			t.Errorf("%d: %d requests", status, got)
		}
	}
}

func TestOverTLSAndHTTP2(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		requests.Add(1)
		panic(http.ErrAbortHandler)
	}))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	expect(t, "an unknown certificate", senderAt(t, server.URL, nil).Send(t.Context(), message), providers.Retry)
	sender := senderAt(t, server.URL, server.Client())
	expect(t, "a reset on a new connection", sender.Send(t.Context(), message), providers.Unknown)
	expect(t, "a reset on a reused connection", sender.Send(t.Context(), message), providers.Unknown)
	if got := requests.Load(); got != 2 {
		t.Errorf("%d requests, want 2", got)
	}
}

type opaqueTransport struct{}

func (opaqueTransport) RoundTrip(*http.Request) (*http.Response, error) { return nil, io.EOF }

func TestAnOpaqueTransportProvesNothing(t *testing.T) {
	sender := senderAt(t, "http://127.0.0.1", &http.Client{Transport: opaqueTransport{}})
	expect(t, "a failure without a trace", sender.Send(t.Context(), message), providers.Unknown)
}

func TestEmptyTextIsNotSent(t *testing.T) {
	sender := senderTo(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") })
	expect(t, "no text", sender.Send(t.Context(), providers.Message{To: message.To}), providers.Rejected)
}

func TestLookupWeighsItsHits(t *testing.T) {
	const (
		sent      = `{"CorrelationID":900000000000000001,"Status":"Sent","DLR":null}`
		delivered = `{"CorrelationID":"900000000000000001","Status":"Sent","DLR":"Delivered"}`
		failed    = `{"CorrelationID":"900000000000000001","Status":"Failed"}`
		foreign   = `{"CorrelationID":"900000000000000002","Status":"Sent","DLR":"Delivered"}`
		nameless  = `{"Status":"Failed"}`
	)
	for want, hits := range map[providers.Outcome][]string{
		providers.Delivered: {failed, sent, delivered, sent},
		providers.Accepted:  {failed, sent, failed, foreign},
		providers.Rejected:  {foreign, failed},
		providers.Unknown:   {foreign, nameless},
	} {
		body := `{"success":true,"data":{"messages":[` + strings.Join(hits, ",") + `]}}`
		sender := senderTo(t, answer(http.StatusOK, body))
		expect(t, body, sender.Find(t.Context(), message), want)
		expect(t, "no reference", sender.Find(t.Context(), providers.Message{}), providers.Unknown)
	}
}

func TestCallbacksAreHints(t *testing.T) {
	hint := func(reference, id string) []providers.Notice {
		return []providers.Notice{{Kind: providers.Hint, Reference: reference, Result: providers.Result{ProviderID: id}}}
	}
	for body, want := range map[string][]providers.Notice{
		`{"MessageID":9007199254740993,"DLR":"Undeliverable"}`: hint("", "9007199254740993"),
		`MessageID=7&CorrelationID=900000000000000001`:         hint(message.Reference, "7"),
		`{"MessageID":"7 or 8","CorrelationID":"another's"}`:   nil,
	} {
		got, err := senderAt(t, "http://127.0.0.1", nil).Notices(providers.Callback{Body: []byte(body)})
		assert.NoError(t, err)
		providertest.Same(t, body, got, want)
	}
}

func TestSettings(t *testing.T) {
	providertest.Refuses(t, unifonic.New, unifonic.Config{AppSID: "a", SenderID: "b"}, map[string][]string{
		"app_sid":   {`""`, `"sec\nret"`},
		"sender_id": {`" "`},
	})
	for _, cfg := range []unifonic.Config{{Origin: "127.0.0.1"}, {CallbackURL: "http://127.0.0.1/?a=1"}} {
		cfg.AppSID, cfg.SenderID = "a", "b"
		if _, err := unifonic.New(cfg); err == nil {
			t.Errorf("%+v was accepted", cfg)
		}
	}
}
