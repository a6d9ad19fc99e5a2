package api_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

func idempotencyHeaders(token, key string) http.Header {
	return http.Header{"Authorization": {"Bearer " + token}, "Idempotency-Key": {key}, "Content-Type": {"application/json"}}
}

func postOnce(s *world.Store, key, path, body string) world.Reply {
	return s.World.Send(http.MethodPost, s.World.URL()+"/api/v1"+s.Path(path), idempotencyHeaders(s.World.Config.AdminToken, key), body)
}

func TestRepeatUnderAKeyGetsTheFirstReplyAndDoesNothing(t *testing.T) {
	w, s := liveStore(t)
	endpoint := s.OpenEndpoint(`"events": ["cart.converted"]`)
	requests := map[string]string{
		"/api-keys": `{"name": "CRM", "role": "viewer"}`, "/policies": `{}`, "/sources": `{"preset": "x-ds", "secret": "s"}`, "/reconcile": "",
		"/webhook-endpoints":                        `{"url": "` + endpoint.URL() + `", "events": ["cart.expired"]}`,
		"/consents/imports?channel=sms&source=till": "phone,status\n0551234567,yes\n",
	}
	first := map[string]world.Reply{}
	for path, body := range requests {
		if first[path] = postOnce(s, path, path, body); first[path].Status/100 != 2 {
			t.Fatalf("%s: %+v", path, first[path])
		}
	}
	audit := w.Must(http.MethodGet, s.Path("/audit"), "").Body
	w.Restart()
	for path, body := range requests {
		again := postOnce(s, path, path, body)
		assert.Equal(t, path, []any{again.Status, again.Body, again.Header.Get("Content-Type"), again.Header.Get("Idempotent-Replayed")},
			[]any{first[path].Status, first[path].Body, first[path].Header.Get("Content-Type"), "true"})
		expectProblem(t, w, path+" with another body", postOnce(s, path, path, body+" "),
			http.StatusUnprocessableEntity, "header.Idempotency-Key")
	}
	assert.Equal(t, "the audit log", w.Must(http.MethodGet, s.Path("/audit"), "").Body, audit)
	expectProblem(t, w, "another route", postOnce(s, "/policies", "/api-keys", `{}`), http.StatusUnprocessableEntity, "header.Idempotency-Key")
	expectProblem(t, w, "a long key", postOnce(s, strings.Repeat("k", 256), "/policies", `{}`),
		http.StatusUnprocessableEntity, "header.Idempotency-Key")

	version := func(reply world.Reply) int { return world.Decode[struct{ Version int }](w, reply).Version }
	another := w.Send(http.MethodPost, w.URL()+"/api/v1"+s.Path("/policies"), idempotencyHeaders(s.Key("owner"), "/policies"), `{}`)
	assert.Equal(t, "another caller's key is their own", version(another), version(first["/policies"])+1)
	w.Skip(24*time.Hour + time.Second)
	assert.Equal(t, "after a day the key is new", version(postOnce(s, "/policies", "/policies", `{}`)), version(another)+1)
}

func TestExportIsNotRememberedUnderAKey(t *testing.T) {
	w, s := liveStore(t)
	for range 2 {
		assert.Equal(t, "the status", postOnce(s, "k", "/shoppers/export", `{"address": "0551234567"}`).Status, http.StatusOK)
	}
	assert.Equal(t, "audited exports", strings.Count(w.Must(http.MethodGet, s.Path("/audit"), "").Body, "export-shopper"), 2)
}

func TestRefusalFreesAKeyAndAFaultDoesNot(t *testing.T) {
	w, s := liveStore(t)
	const good = `{"name": "CRM", "role": "viewer"}`
	assert.Equal(t, "a refused request", postOnce(s, "a", "/api-keys", `{}`).Status, http.StatusUnprocessableEntity)
	assert.Equal(t, "mended, under the same key", postOnce(s, "a", "/api-keys", good).Status, http.StatusCreated)

	execute(t, w, `ALTER TABLE members RENAME TO misplaced`)
	assert.Equal(t, "a fault", postOnce(s, "b", "/api-keys", good).Status, http.StatusInternalServerError)
	execute(t, w, `ALTER TABLE misplaced RENAME TO members`)
	expectProblem(t, w, "its repeat", postOnce(s, "b", "/api-keys", good), http.StatusConflict)
}

func TestAbandonedRequestRunsToTheEndSoThatItsRepeatGetsTheReply(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(`"events": ["cart.converted"]`)
	path := "/webhook-endpoints/" + e.ID + "/ping"
	ctx, giveUp := context.WithCancel(t.Context())
	release := make(chan struct{})
	e.Answer(func(http.ResponseWriter, *http.Request) { giveUp(); <-release })
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL()+"/api/v1"+s.Path(path), nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header = idempotencyHeaders(w.Config.AdminToken, "k")
	if response, err := w.Client.Do(request); err == nil {
		response.Body.Close()
		t.Error("the client got an answer")
	}
	expectProblem(t, w, "a repeat while it runs", postOnce(s, "k", path, ""), http.StatusConflict)
	close(release)
	w.Await("the first reply", func() bool { return postOnce(s, "k", path, "").Status == http.StatusOK })
	assert.Equal(t, "pings", len(e.Received()), 1)
}
