package api_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
)

func TestInvalidInputIsNamedAndChangesNothing(t *testing.T) {
	w, s := liveStore(t)
	cart := "/carts/" + string(s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")}).ID)
	w.Settle()
	state := func() (bodies []string, consents int) {
		for _, path := range []string{"", "/log", "/channels", "/policies", cart} {
			bodies = append(bodies, w.Must(http.MethodGet, s.Path(path), "").Body)
		}
		return bodies, countConsents(t, w)
	}
	bodiesBefore, consentsBefore := state()

	const good = `{"address": "0551234567", "channel": "sms", "status": "granted", "source": "till", "evidence": "A form"}`
	records := func(old, replacement string) string {
		return `{"records": [` + good + `,` + strings.Replace(good, old, replacement, 1) + `]}`
	}
	for _, c := range []struct {
		request, body string
		status        int
		fields        string
	}{
		{"PATCH ", ``, 400, ""},
		{"PATCH ", `{"paused": tru`, 400, "body"},
		{"PATCH ", `null`, 422, "body"},
		{"PATCH ", `{"paused": "yes"}`, 422, "paused"},
		{"PATCH ", `{"paused": true, "mode": "loud", "rollout_percent": 101}`, 422, "mode rollout_percent"},
		{"PATCH ", `{"paused": true, "timezone": "Asia/Atlantis"}`, 422, "timezone"},
		{"PATCH ", `{"timezone": "Asia/\u0000"}`, 422, "timezone"},
		{"PATCH ", `{"paused": true, "colour": "red"}`, 422, "colour"},
		{"PATCH ", `{"timezone": "` + strings.Repeat("x", 1<<20) + `"}`, 413, ""},

		{"PUT /channels/pigeon", `{"provider": "smtp", "settings": {}}`, 422, "path.channel"},
		{"PUT /channels/sms", `{"provider": "smtp", "settings": {}}`, 422, "provider"},
		{"PUT /channels/sms", `{"provider": "unifonic", "settings": []}`, 422, "settings"},
		{"PUT /channels/sms", `{"provider": "unifonic", "settings": {}}`, 422, "settings.app_sid settings.sender_id"},
		{"DELETE /channels/pigeon", ``, 422, "path.channel"},

		{"POST /policies", `{"settle": `, 422, "document"},
		{"POST /policies", `{"settle": "soon", "surprise": 1}`, 422, "settle surprise"},
		{"POST /policies", `{"quiet_hours": [{"from": "25:00", "to": "09:00"}]}`, 422, "quiet_hours[0].from"},

		{"POST /consents", records("0551234567", "12"), 422, "records[1].address"},
		{"POST /consents", records("granted", "assumed"), 422, "records[1].status"},
		{"POST /consents", records("till", `\u0000`), 422, "records[1].source"},
		{"POST /consents", records("}", `, "at": "yesterday"}`), 422, "records[1].at"},
		{"POST /consents", records("}", `, "at": "2999-01-01T00:00:00Z"}`), 422, "records[1].at"},
		{"POST /consents", `{"records": [` + strings.Repeat(good+",", 1000) + good + `]}`, 422, "records"},

		{"POST " + cart + "/decisions", `{"action": "forget"}`, 422, "action"},
		{"POST " + cart + "/decisions", `{"action": "stop", "note": "` + strings.Repeat("x", 2001) + `"}`, 422, "note"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		var fields []string
		if c.fields != "" {
			fields = strings.Fields(c.fields)
		}
		what := c.request + " " + c.body[:min(len(c.body), 200)]
		expectProblem(t, w, what, w.Call(method, s.Path(path), c.body), c.status, fields...)
	}

	w.Settle()
	bodies, consents := state()
	assert.Equal(t, "the store", bodies, bodiesBefore)
	assert.Equal(t, "consents", consents, consentsBefore)
}

func TestBadPaging(t *testing.T) {
	w, s := liveStore(t)
	cursor := func(text string) string { return "cursor=" + base64.RawURLEncoding.EncodeToString([]byte(text)) }
	for _, list := range []string{"/stores", "/dead-letters", s.Path("/log"), s.Path("/policies"), s.Path("/carts"), s.Path("/dead-letters")} {
		for _, query := range []string{
			"limit=0", "limit=201", "limit=ten",
			"cursor=!", cursor(`[`), cursor(`1e99`), cursor(`"\u0000"`), cursor(`{"id": "\u0000"}`), cursor(`{"t": "then"}`),
		} {
			name, _, _ := strings.Cut(query, "=")
			expectProblem(t, w, list+"?"+query, w.Call(http.MethodGet, list+"?"+query, ""), 422, "query."+name)
		}
	}
}

func TestRefusalsCarryCodes(t *testing.T) {
	w, s := liveStore(t)
	for _, c := range []struct{ request, body, want string }{
		{"POST /policies", `{"holdout_percent": 101}`, `["invalid_fields",["out_of_range"],[{"max":"100","min":"0"}]]`},
		{"PUT /channels/sms", `{"provider": "taqnyat", "settings": {"token": "t"}}`, `["invalid_fields",["required"],[]]`},
		{"PATCH ", `{"paused": "yes"}`, `["invalid_fields",["invalid"],[{"detail":"expected boolean"}]]`},
		{"POST /consents/imports?channel=sms", "", `["invalid_fields",["file_empty"],[]]`},
		{"POST /policies?replaces=1", `{}`, `["overtaken"]`},
		{"GET /carts/1", "", `["not_found"]`},
		{"DELETE ", "", `["method_not_allowed"]`},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		assert.Equal(t, c.request, gjson.Get(w.Call(method, s.Path(path), c.body).Body, "[code,errors.#.code,errors.#.args]").Raw, c.want)
	}
	warning := gjson.Get(w.Must(http.MethodPost, s.Path("/policies"), couponPolicy).Body, "warnings.0.code")
	assert.Equal(t, "a warning's code", warning.Str, "promises_stock")
}
