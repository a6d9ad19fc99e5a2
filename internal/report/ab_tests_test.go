package report_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/policy"
)

// testOf returns the default policy with some more fields, and a variant whose one step comes after a delay.
func testOf(delay string, fields ...string) string {
	return "{" + strings.Join(append(fields, variant("later", worldtest.Policy("", delay))), ",") + "}"
}

// abTests describes each test by its versions, whether it runs, and its people.
func abTests(s *world.Store) []string {
	return sliceutil.Map(get[struct{ Tests []report.ABTest }](s, "/reports/tests").Tests, func(t report.ABTest) string {
		return fmt.Sprintf("%d-%d running=%t people=%d", t.Version, t.LastVersion, t.EndedAt.IsZero(), t.StillOpen)
	})
}

func TestATestSurvivesUnrelatedChangesAndKeepsCounting(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("متجر", testOf("2h"))
	abandon(s, 3)
	w.Skip(20 * time.Minute)
	w.Must(http.MethodPut, s.Path("/holdout"), `{"percent": 10}`)
	s.Publish(testOf("2h", `"exclude": {"products": ["7"]}`))
	abandon(s, 2)
	w.Skip(20 * time.Minute)
	assert.Equal(t, "after a holdout and an exclusion", abTests(s), []string{"2-4 running=true people=5"})

	s.Publish(testOf("3h"))
	w.Must(http.MethodPost, s.Path("/policies/2/restore"), "")
	assert.Equal(t, "after a new delay, and the old one again", abTests(s),
		[]string{"6-6 running=true people=0", "5-5 running=false people=0", "2-4 running=false people=5"})
}

func TestATestInItsWindowShowsWhatItHasSoFar(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("متجر", testOf("2h"))
	carts := abandon(s, 4)
	w.Pass(3 * time.Hour)
	buy(s, carts[0], "100")
	test := get[struct{ Tests []report.ABTest }](s, "/reports/tests").Tests[0]
	a, b := test.Variants[0], test.Variants[1]
	assert.Equal(t, "people and orders so far", []int{a.SoFar.People + b.SoFar.People, a.SoFar.Orders + b.SoFar.Orders}, []int{4, 1})
	assert.Equal(t, "what is judged", fmt.Sprintln(a.People+b.People, a.Orders+b.Orders, test.Verdict), "0 0 not_enough_data\n")
}

func TestWhateverWouldEndATestSaysSo(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("متجر", testOf("2h"))
	const steps = "variants[0].steps[0] ends_test_steps"
	for _, c := range []struct{ method, path, body, want string }{
		{http.MethodPost, "/previews", `{"variant": "later"}`, ""},
		{http.MethodPost, "/comparisons", `{"policy": ` + testOf("2h", `"daily_cap": 9`) + `}`, ""},
		{http.MethodPost, "/previews", `{"policy": ` + testOf("3h") + `}`, steps},
		{http.MethodPost, "/comparisons", `{"policy": {}}`, "variants ends_test_removed"},
		{http.MethodPut, "/draft", `{"revision": 0, "based_on": 2, "document": ` + testOf("3h") + `}`, steps},
		{http.MethodGet, "/draft", "", steps},
		{http.MethodPost, "/draft/publish?revision=1", "", steps},
		{http.MethodPost, "", testOf("4h"), steps},
		{http.MethodPost, "/1/restore", "", "variants ends_test_removed"},
	} {
		type warning struct{ Location, Code string }
		got := world.Decode[struct{ Warnings []warning }](w, w.Must(c.method, s.Path("/policies"+c.path), c.body)).Warnings
		assert.Equal(t, c.method+" "+c.path,
			strings.Join(sliceutil.Map(got, func(w warning) string { return w.Location + " " + w.Code }), ", "), c.want)
	}
}

func TestAdoptingAVariantEndsTheTestAndKeepsTheDraft(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("متجر", testOf("3h"))
	s.Publish(testOf("2h"))
	s.Publish(testOf("2h", `"daily_cap": 9`))
	draft := w.Must(http.MethodPut, s.Path("/policies/draft"), `{"revision": 0, "based_on": 4, "document": {"daily_cap": 5}}`)
	for _, c := range []struct {
		what, test, variant string
		status              int
	}{
		{"a version without a test", "1", "later", 404},
		{"a version to come", "9", "later", 404},
		{"the test before", "2", "later", 409},
		{"an unknown group", "3", "sooner", 422},
		{"the running test", "3", "later", 201},
		{"a second time", "3", "control", 409},
	} {
		reply := w.Call(http.MethodPost, s.Path("/reports/tests/"+c.test+"/adopt"), fmt.Sprintf(`{"variant": %q}`, c.variant))
		assert.Equal(t, c.what, reply.Status, c.status)
	}
	type stored struct {
		Revision int
		Document policy.Document
	}
	adopted := get[stored](s, "/policies/current").Document
	assert.Equal(t, "the policy",
		fmt.Sprintln(len(adopted.Steps), adopted.Steps[0].After, adopted.HasTest(), adopted.DailyCap), "1 2h false 9\n")
	assert.Equal(t, "the test", abTests(s)[0], "3-4 running=false people=0")
	kept := get[stored](s, "/policies/draft")
	assert.Equal(t, "the draft", []int{kept.Revision, kept.Document.DailyCap}, []int{world.Decode[stored](w, draft).Revision, 5})
}
