package taqnyat_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/taqnyat"
)

var message = providers.Message{Reference: "900000000000000001", To: "+966550000001", Text: "سلتك"}

func TestContract(t *testing.T) {
	providertest.Run(t, providertest.Provider{
		Open:        (*fakeproviders.Providers).OpenTaqnyat,
		Secret:      "token",
		NoReference: true,
		New: func(site providertest.Site) (providers.Sender, error) {
			return taqnyat.New(providertest.With(site, taqnyat.Config{Origin: site.URL()}))
		},
	})
}

// account is what these tests use of the sender.
type account interface {
	providers.Sender
	providers.Checker
}

func senderAt(t *testing.T, origin string) account {
	t.Helper()
	sender, err := taqnyat.New(taqnyat.Config{Token: "secret", Sender: "Dates-AD", Origin: origin})
	assert.NoError(t, err)
	return sender.(account)
}

func TestRequest(t *testing.T) {
	got := senderAt(t, providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		providertest.Same(t, "request", []string{r.RequestURI, r.Header.Get("Idempotency-Key"), string(body)},
			[]string{"/v1/messages", "", `{"recipients":[966550000001],"body":"سلتك","sender":"Dates-AD"}`})
		fmt.Fprint(w, `{"messageId":9007199254740993,"cost":0.3,"totalCount":1}`)
	})).Send(t.Context(), message)
	providertest.Same(t, "result", got, providers.Result{Outcome: providers.Accepted, ProviderID: "9007199254740993"})
}

func TestReplies(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   providers.Outcome
	}{
		{201, `{"messageId":"7","accepted":"[966550000001,]","rejected":"[]"}`, providers.Accepted},
		{201, `{"messageId":"7","totalCount":0,"accepted":"[]","rejected":"[966550000001,]"}`, providers.Unreachable},
		{201, `{"totalCount":0,"accepted":"[]","rejected":"[966550000002,]"}`, providers.Unknown},
		{201, `{"totalCount":`, providers.Unknown},
		{400, `{"statusCode":400,"message":"Sender Name not active ."}`, providers.BadConfig},
		{400, `{"statusCode":400,"message":"Your balance is not enough"}`, providers.BadCredential},
		{400, `{"statusCode":400,"message":"this ip Not authorized to using the API"}`, providers.BadCredential},
		{400, `{"statusCode":400,"message":"Mobile(s) number(s) is not specified or incorrect"}`, providers.Unreachable},
		{400, `{"statusCode":400,"message":"SMS-API not responding , please try again"}`, providers.Unknown},
		{400, `{"statusCode":400,"message":"Something else"}`, providers.Rejected},
		{401, `{"statusCode":401,"message":"No"}`, providers.BadCredential},
		{403, `{"statusCode":403,"message":"No"}`, providers.BadCredential},
		{403, `{"message":"Forbidden"}`, providers.Unknown},
		{405, `{"statusCode":405,"message":"No"}`, providers.BadConfig},
		{408, `{"statusCode":408,"message":"No"}`, providers.Unknown},
		{409, `{"statusCode":409,"message":"No"}`, providers.Unknown},
		{429, `{"statusCode":429,"message":"No"}`, providers.Retry},
		{429, `{}`, providers.Unknown},
		{500, `{"rejected":"[966550000001,]"}`, providers.Unknown},
	} {
		got := senderAt(t, providertest.Answering(t, c.status, c.body)).Send(t.Context(), message)
		if got.Outcome != c.want || got.RateLimited != (c.status == http.StatusTooManyRequests) {
			t.Errorf("%d %s: got %+v, want %v", c.status, c.body, got, c.want)
		}
	}
}

func TestWhatCannotBeSent(t *testing.T) {
	sender := senderAt(t, providertest.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") }))
	for want, m := range map[providers.Outcome]providers.Message{
		providers.Rejected:    {To: message.To},
		providers.Unreachable: {To: "+966550000001,966550000002", Text: "a"},
	} {
		providertest.Same(t, string(m.To), sender.Send(t.Context(), m).Outcome, want)
	}
}

func TestCheckLooksAtTheSenderAndTheBalance(t *testing.T) {
	for body, want := range map[string]providers.Outcome{
		`{"senders":[{"senderName":"Dates-AD","status":"pending"},{"senderName":"Dates-AD","status":"Active"}]}`: providers.Accepted,
		`{"senders":[{"senderName":"Dates-AD","status":"pending"},{"senderName":"Other","status":"active"}]}`:    providers.BadConfig,
		`{"statusCode":200}`: providers.Accepted,
		`{"balance":"0.00"}`: providers.BadCredential,
		`<html>`:             providers.Unknown,
	} {
		providertest.Same(t, body, senderAt(t, providertest.Answering(t, http.StatusOK, body)).Check(t.Context()).Outcome, want)
	}
}

func TestSettings(t *testing.T) {
	providertest.Refuses(t, taqnyat.New, taqnyat.Config{Token: "a", Sender: "b"}, map[string][]string{
		"token":  {`""`, `"a\r\nX-Added: 1"`},
		"sender": {`" "`},
	})
}
