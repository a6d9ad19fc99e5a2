package api_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestPolicyVersions(t *testing.T) {
	w := worldtest.New(t)
	s, other := w.LiveStore("Dar Alward", ""), w.LiveStore("Another", "")
	reply := w.Call(http.MethodPost, s.Path("/policies"), `{"settle": "5m"}`)
	assert.Equal(t, "status", reply.Status, http.StatusCreated)
	assert.Equal(t, "reply", strings.TrimSpace(reply.Body), `{"version":2,"warnings":[]}`)
	s.Publish(`{"min_gap": "1h"}`)

	type document struct {
		Settle string
		MinGap string `json:"min_gap"`
	}
	type version struct {
		Version  int
		Author   string
		Document document
	}
	assert.Equal(t, "version 2", get[version](w, s.Path("/policies/2")), version{2, "admin", document{"5m", "16h"}})
	assert.Equal(t, "the current one", get[version](w, s.Path("/policies/current")), version{3, "admin", document{"15m", "1h"}})
	assert.Equal(t, "pages", pages(w, s.Path("/policies"), 2, func(p struct{ Policies []version }) []version { return p.Policies }),
		[][]version{{{Version: 3, Author: "admin"}, {Version: 2, Author: "admin"}}, {{Version: 1, Author: "awda"}}})
	for _, path := range []string{s.Path("/policies/0"), s.Path("/policies/4"), s.Path("/policies/5000000000"), other.Path("/policies/2")} {
		expectProblem(t, w, path, w.Call(http.MethodGet, path, ""), http.StatusNotFound)
	}

	shown := func() string {
		return string(get[struct{ Document json.RawMessage }](w, s.Path("/policies/current")).Document)
	}
	before := shown()
	assert.Equal(t, "the version of a document sent back", s.Publish(before), 4)
	assert.Equal(t, "the document sent back", shown(), before)
}
