package api_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/internal/web/api"
)

func TestEveryRouteNeedsTheAdminToken(t *testing.T) {
	w := worldtest.New(t, func(c *app.Config) { c.MetricsToken = "for-metrics-alone" })
	s := w.LiveStore("Dar Alward", "")
	admin := w.Config.AdminToken
	for _, r := range routes(t, w) {
		for _, token := range []string{"", "wrong", admin[1:], admin + "x", w.Config.MetricsToken} {
			reply := w.Fetch(r.method, w.URL()+"/api/v1"+r.path(string(s.StoreID())), token, `{"paused": true}`)
			expectProblem(t, w, r.String()+" with token "+token, reply, http.StatusUnauthorized)
			assert.Equal(t, "WWW-Authenticate", reply.Header.Get("WWW-Authenticate"), "Bearer")
		}
	}
	assert.Equal(t, "paused", get[storeView](w, s.Path("")).Paused, false)
}

func TestRequireToken(t *testing.T) {
	guarded := api.RequireToken(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent)
	}), "", "first", "second")
	for header, status := range map[string]int{
		"Bearer first": 204, "Bearer second": 204, "bearer first": 204,
		"": 401, "Bearer": 401, "Bearer ": 401, "Bearer FIRST": 401, "Basic first": 401, "first": 401,
	} {
		request, recorder := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", header)
		guarded.ServeHTTP(recorder, request)
		assert.Equal(t, "the status for "+header, recorder.Code, status)
	}
}
