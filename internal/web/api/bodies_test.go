package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/shop"
)

func listOf(entry string, times int) string {
	return "[" + strings.Repeat(entry+",", times-1) + entry + "]"
}

func TestEveryRouteRefusesABodyThatHoldsTooMuch(t *testing.T) {
	w, s := liveStore(t)
	checked := 0
	for pattern, methods := range get[struct {
		Paths map[string]map[string]struct {
			RequestBody struct{ Content map[string]struct{} }
		}
	}](w, "/openapi.json").Paths {
		for method, op := range methods {
			if _, takesJSON := op.RequestBody.Content["application/json"]; takesJSON {
				r := route{strings.ToUpper(method), pattern}
				reply := w.Call(r.method, r.path(string(s.StoreID())), `{"a": [{"b": `+listOf("{}", 1001)+`}]}`)
				expectProblem(t, w, r.String(), reply, http.StatusUnprocessableEntity, "a[0].b")
				checked++
			}
		}
	}
	if checked == 0 {
		t.Error("no route takes JSON")
	}
}

func TestRefusalOfABodyNamesTheLimit(t *testing.T) {
	w, s := liveStore(t)
	owner := w.SignIn(s.Key("owner"), "en")
	deep := strings.Repeat("[", 33) + strings.Repeat("]", 33)
	for _, c := range []struct {
		reply  world.Reply
		status int
		says   string
	}{
		{w.Call(http.MethodPost, s.Path("/sources"), `{"mapping": `+listOf("{}", 1001)+`}`), 422, "more than 1000"},
		{w.Call(http.MethodPost, s.Path("/sources"), `{"mapping": `+listOf(listOf("0", 999), 101)+`}`), 422, "100000 in all"},
		{w.Call(http.MethodPost, s.Path("/policies"), deep), 422, "32 levels"},
		{w.Fetch(http.MethodPost, w.URL()+"/storefront/consents", "", deep), 413, "32 levels"},
		{owner.Post(s.Page("/settings"), url.Values{"colour": make([]string, 10_001)}), 413, "10,000 fields"},
		{owner.Post(s.Page("/webhooks/endpoints"), url.Values{"failure_limit": {"5"}, "metadata": {deep}}), 422, "nested at most"},
		{w.Fetch(http.MethodPost, s.CallbackURL(shop.SMS), "", listOf("0", 10_001)), 413, "more than 10000"},
	} {
		if c.reply.Status != c.status || !strings.Contains(c.reply.Body, c.says) {
			t.Errorf("got %d %.300s, want %d that says %q", c.reply.Status, c.reply.Body, c.status, c.says)
		}
	}
}

func TestTheLongestListsPass(t *testing.T) {
	w, s := liveStore(t)
	w.Must(http.MethodPost, s.Path("/consents"), `{"records": `+listOf(`{"address": "0551234567", "channel": "sms", "status": "granted",
		"purpose": "marketing", "source": "till", "evidence": "[[{{,,", "at": "2026-01-01T00:00:00Z"}`, 1000)+`}`)
	ids := make([]string, 1000)
	for i := range ids {
		ids[i] = fmt.Sprintf(`"%d"`, i+1)
	}
	w.Must(http.MethodPost, s.Path("/policies/comparisons"),
		fmt.Sprintf(`{"policy": {"exclude": {"products": [%s], "customers": [%[1]s]}}}`, strings.Join(ids, ",")))
}
