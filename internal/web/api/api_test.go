package api_test

import (
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// liveStore starts a world whose one store reminds after an hour.
func liveStore(t *testing.T) (*world.World, *world.Store) {
	t.Helper()
	w := worldtest.New(t)
	return w, w.LiveStore("Dar Alward", worldtest.Policy("", "1h"))
}

func get[T any](w *world.World, path string) T {
	w.Host.Helper()
	return world.Decode[T](w, w.Must(http.MethodGet, path, ""))
}

// expectProblem checks a refusal, and that it names exactly these fields.
func expectProblem(t *testing.T, w *world.World, what string, reply world.Reply, status int, fields ...string) {
	t.Helper()
	if kind := reply.Header.Get("Content-Type"); reply.Status != status || kind != "application/problem+json" {
		t.Errorf("%s: got %d %s %.300s, want a problem with status %d", what, reply.Status, kind, reply.Body, status)
		return
	}
	problem := world.Decode[struct {
		Status int
		Errors []struct{ Location string }
	}](w, reply)
	var named []string
	for _, detail := range problem.Errors {
		named = append(named, detail.Location)
	}
	assert.Equal(t, what+": the problem's status", problem.Status, status)
	assert.Equal(t, what+": the fields named", named, fields)
}

// route is an operation of the OpenAPI document.
type route struct{ method, pattern string }

func (r route) String() string { return r.method + " " + r.pattern }

var parameter = regexp.MustCompile(`\{\w+\}`)

// path names a store, and gives any other parameter the value 1.
func (r route) path(store string) string {
	return parameter.ReplaceAllString(strings.Replace(r.pattern, "{store}", store, 1), "1")
}

func routes(t *testing.T, w *world.World) (all []route) {
	t.Helper()
	for pattern, methods := range get[struct {
		Paths map[string]map[string]struct{}
	}](w, "/openapi.json").Paths {
		for method := range methods {
			all = append(all, route{strings.ToUpper(method), pattern})
		}
	}
	if len(all) == 0 {
		t.Fatal("the OpenAPI document has no route")
	}
	return all
}

func TestOpenAPIDocumentIsPublic(t *testing.T) {
	w := worldtest.New(t)
	reply := w.Fetch(http.MethodGet, w.URL()+"/api/v1/openapi.json", "", "")
	assert.Equal(t, "status", reply.Status, http.StatusOK)

	type schema struct {
		Ref        string `json:"$ref"`
		Properties map[string]struct{}
	}
	type operation struct {
		RequestBody struct {
			Content map[string]struct{ Schema schema }
		}
	}
	document := world.Decode[struct {
		Security   []map[string][]string
		Paths      map[string]map[string]operation
		Components struct {
			SecuritySchemes map[string]map[string]string
			Schemas         map[string]schema
		}
	}](w, reply)
	assert.Equal(t, "security", document.Security, []map[string][]string{{"bearer": {}}})
	assert.Equal(t, "scheme", document.Components.SecuritySchemes["bearer"], map[string]string{"type": "http", "scheme": "bearer"})
	assert.Equal(t, "a policy's schema", document.Paths["/stores/{store}/policies"]["post"].RequestBody.Content["application/json"].Schema.Ref,
		"#/components/schemas/Document")
	for name, field := range map[string]string{"Document": "quiet_hours", "Cart": "state", "PolicyVersion": "version"} {
		if _, ok := document.Components.Schemas[name].Properties[field]; !ok {
			t.Errorf("the schema %s lacks %s", name, field)
		}
	}
	if strings.Contains(reply.Body, "$schema") {
		t.Error("the document mentions $schema")
	}
}

func TestUnknownStoreIsNotFoundOnEveryRoute(t *testing.T) {
	w, _ := liveStore(t)
	for _, r := range routes(t, w) {
		if strings.Contains(r.pattern, "{store}") {
			expectProblem(t, w, r.String(), w.Call(r.method, r.path("salla-404"), "{}"), http.StatusNotFound)
		}
	}
	expectProblem(t, w, "an empty store id", w.Call(http.MethodGet, "/stores//dead-letters", ""), http.StatusNotFound)
}

func TestNoDatabaseIsUnavailableOnEveryRoute(t *testing.T) {
	w, s := liveStore(t)
	pgtest.Admit(t, w.Config.DatabaseURL, false)
	for _, r := range routes(t, w) {
		expectProblem(t, w, r.String(), w.Call(r.method, r.path(string(s.StoreID())), "{}"), http.StatusServiceUnavailable)
	}
	pgtest.Admit(t, w.Config.DatabaseURL, true)
	w.Await("the API to recover", func() bool { return w.Call(http.MethodGet, s.Path(""), "").Status == http.StatusOK })
}

func execute(t *testing.T, w *world.World, sql string) {
	t.Helper()
	if _, err := w.Pool.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}

func TestUnexpectedErrorIsNotShown(t *testing.T) {
	w, s := liveStore(t)
	execute(t, w, `ALTER TABLE store_log RENAME TO misplaced`)
	reply := w.Call(http.MethodGet, s.Path("/log"), "")
	expectProblem(t, w, "a failed query", reply, http.StatusInternalServerError)
	if strings.Contains(reply.Body, "store_log") {
		t.Errorf("the reply shows the cause: %s", reply.Body)
	}
}

func TestBadURLs(t *testing.T) {
	w, s := liveStore(t)
	for _, c := range []struct {
		path   string
		status int
		fields []string
	}{
		{"/nowhere", 404, nil},
		{"/docs", 404, nil},
		{"/stores/a%00b", 400, nil},
		{s.Path("/carts/%ff"), 400, nil},
		{s.Path("/carts/a%2Fb"), 404, nil},
		{s.Path("/carts?state=%00"), 400, nil},
		{s.Path("/carts?cursor=%c3%28"), 400, nil},
		{s.Path("/carts?state=%zz"), 400, nil},
		{s.Path("/carts?state=asleep"), 422, []string{"query.state"}},
		{s.Path("/carts?status=expired"), 422, []string{"query.status"}},
		{s.Path("/policies/first"), 422, []string{"path.version"}},
		{s.Path("/policies/99999999999999999999"), 422, []string{"path.version"}},
	} {
		expectProblem(t, w, c.path, w.Call(http.MethodGet, c.path, ""), c.status, c.fields...)
	}

	reply := w.Call(http.MethodDelete, s.Path(""), "")
	expectProblem(t, w, "DELETE of a store", reply, http.StatusMethodNotAllowed)
	assert.Equal(t, "Allow", reply.Header.Values("Allow"), []string{http.MethodGet, http.MethodPatch})
}

// pages walks a list, and returns what pick makes of each page.
func pages[Page, Row any](w *world.World, path string, limit int, pick func(Page) []Row) (all [][]Row) {
	w.Host.Helper()
	for query := (url.Values{"limit": {strconv.Itoa(limit)}}); ; {
		reply := w.Must(http.MethodGet, path+"?"+query.Encode(), "")
		all = append(all, pick(world.Decode[Page](w, reply)))
		next := world.Decode[struct {
			Cursor *string `json:"next_cursor"`
		}](w, reply).Cursor
		if next == nil {
			return all
		}
		if *next == query.Get("cursor") {
			w.Host.Fatalf("%s does not get past the cursor %s", path, *next)
		}
		query.Set("cursor", *next)
	}
}

type withID struct{ ID string }
