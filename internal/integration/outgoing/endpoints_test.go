package outgoing_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestEndpointIsCreatedReadChangedAndDeleted(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants + `, "description": "إلى CRM", "metadata": {"team": "sales"}`)
	want := endpoint{
		ID: e.ID, URL: e.URL(), Description: "إلى CRM", Events: []string{"consent.granted"}, Metadata: map[string]string{"team": "sales"},
		Enabled: true,
	}
	list := func() []endpoint {
		return call[struct{ Endpoints []endpoint }](w, http.MethodGet, s.Path("/webhook-endpoints"), "").Endpoints
	}
	assert.Equal(t, "the secret's prefix", e.Secret[:6], "whsec_")
	assert.Equal(t, "read, without its secret", stateOf(e), want)
	assert.Equal(t, "listed, without its secret", list(), []endpoint{want})

	want.Events, want.Metadata, want.URL = []string{"cart.converted"}, map[string]string{}, e.URL()+"/v2"
	assert.Equal(t, "changed", patch(e, `{"events": ["cart.converted", "cart.converted"], "metadata": {}, "url": "`+want.URL+`"}`), want)
	cause(s, 1)
	assert.Equal(t, "events that it no longer asks for", len(e.Received()), 0)

	other := w.LiveStore("Other", "")
	ping(e)
	for _, path := range []string{"/webhook-endpoints/" + e.ID, "/webhook-deliveries/" + logOf(s, "")[0].ID} {
		assert.Equal(t, "another store's "+path, w.Call(http.MethodGet, other.Path(path), "").Status, http.StatusNotFound)
	}
	for _, path := range []string{
		"/webhook-endpoints/" + e.ID + "/ping", "/webhook-endpoints/" + e.ID + "/replay", "/webhook-endpoints/" + e.ID + "/secret",
		"/webhook-deliveries/" + logOf(s, "")[0].ID + "/resend",
	} {
		assert.Equal(t, "another store's "+path, w.Call(http.MethodPost, other.Path(path), "").Status, http.StatusNotFound)
	}
	assert.Equal(t, "another store's log", len(logOf(other, "endpoint="+e.ID)), 0)
	w.Must(http.MethodDelete, e.Path(""), "")
	assert.Equal(t, "after deleting", list(), []endpoint{})
}

func TestInvalidEndpointIsRefusedByField(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants)
	before := stateOf(e)
	for body, field := range map[string]string{
		`"url": "ftp://127.0.0.1"`: "url", `"events": []`: "events", `"events": ["cart.lost"]`: "events[0]",
		`"description": "` + strings.Repeat("ع", 257) + `"`: "description", `"description": "\u0000"`: "description",
		`"metadata": {"a": "\u0000"}`: "metadata", `"failure_limit": 9`: "failure_limit", `"failure_limit": 41`: "failure_limit",
	} {
		for _, reply := range []world.Reply{
			w.Call(http.MethodPatch, e.Path(""), "{"+body+"}"),
			w.Call(http.MethodPost, s.Path("/webhook-endpoints"), fmt.Sprintf(`{"url": %q, %s, %s}`, e.URL(), grants, body)),
		} {
			if reply.Status != http.StatusUnprocessableEntity || !strings.Contains(reply.Body, `"location":"`+field+`"`) {
				t.Errorf("%.40s: got %d %.300s, want 422 for %s", body, reply.Status, reply.Body, field)
			}
		}
	}
	for _, overlap := range []string{"soon", "-1h", "169h"} {
		assert.Equal(t, "an overlap of "+overlap,
			w.Call(http.MethodPost, e.Path("/secret"), `{"overlap": "`+overlap+`"}`).Status, http.StatusUnprocessableEntity)
	}
	assert.Equal(t, "the endpoint", stateOf(e), before)
}

func TestStoreHasAtMostFiveEndpoints(t *testing.T) {
	w, s := liveStore(t, worldtest.FullPool)
	body := fmt.Sprintf(`{"url": %q, %s}`, s.OpenEndpoint(grants).URL(), grants)
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() { w.Call(http.MethodPost, s.Path("/webhook-endpoints"), body) })
	}
	clients.Wait()
	assert.Equal(t, "endpoints", len(call[struct{ Endpoints []endpoint }](w, http.MethodGet, s.Path("/webhook-endpoints"), "").Endpoints), 5)
	assert.Equal(t, "a sixth", w.Call(http.MethodPost, s.Path("/webhook-endpoints"), body).Status, http.StatusUnprocessableEntity)
}

func TestSecretRotatesAtOnceOrWithAnOverlap(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants)
	secrets := []string{e.Secret}
	rotate := func(body string) {
		secrets = append(secrets, call[endpoint](w, http.MethodPost, e.Path("/secret"), body).Secret)
	}
	signers := func() (valid []bool) {
		ping(e)
		for _, secret := range secrets {
			valid = append(valid, verifies(t, secret, e.Received()[len(e.Received())-1]))
		}
		return valid
	}
	rotate("")
	assert.Equal(t, "at once", signers(), []bool{false, true})
	rotate(`{"overlap": "24h"}`)
	w.Skip(day - time.Minute)
	assert.Equal(t, "within the overlap", signers(), []bool{false, true, true})
	w.Skip(time.Minute)
	assert.Equal(t, "after it", signers(), []bool{false, false, true})
	rotate(`{"overlap": "24h"}`)
	rotate("{}")
	assert.Equal(t, "at once, during an overlap", signers(), []bool{false, false, false, false, true})
}

func TestAddressIsCheckedAgainWhenDialling(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants)
	w.Config.TrustedNetworks = nil
	w.Restart()
	cause(s, 1)
	assert.Equal(t, "the failure", logOf(s, "")[0].Attempts[0].Failure, "address")
	assert.Equal(t, "requests", len(e.Received()), 0)
	assert.Equal(t, "saving it again", w.Call(http.MethodPatch, e.Path(""), `{"url": "`+e.URL()+`"}`).Status, http.StatusUnprocessableEntity)
}

func TestDeletingAnEndpointFailsItsWaitingDeliveries(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants)
	cause(s, 1)
	e.AnswerStatus(http.StatusBadGateway)
	cause(s, 2)
	release := make(chan struct{})
	e.Answer(func(w http.ResponseWriter, _ *http.Request) { <-release; w.WriteHeader(http.StatusBadGateway) })
	grant(s, 1)
	w.Await("an attempt to be under way", func() bool { return len(e.Received()) == 4 })
	assert.Equal(t, "a resend meanwhile",
		w.Call(http.MethodPost, s.Path("/webhook-deliveries/"+logOf(s, "")[0].ID+"/resend"), "").Status, http.StatusConflict)

	w.Must(http.MethodDelete, e.Path(""), "")
	close(release)
	w.Await("the attempt to be logged", func() bool { return len(logOf(s, "")[0].Attempts) == 1 })
	w.Pass(day)
	assert.Equal(t, "deliveries", statuses(s), map[string]int{"success": 1, "failed": 3})
	assert.Equal(t, "requests", len(e.Received()), 4)
}
