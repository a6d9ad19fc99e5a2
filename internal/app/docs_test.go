package app_test

import (
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/internal/web/console"
)

var update = flag.Bool("update", false, "rewrite the generated parts of docs/reference")

func TestDocsListTheSettings(t *testing.T) {
	var rows []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[app.Settings]()) {
		if !field.Anonymous { // the fields of an embedded struct follow it
			rows = append(rows, row(code(field.Tag.Get("env")), code(field.Tag.Get("default")), field.Tag.Get("help")))
		}
	}
	wantGenerated(t, "settings.md", table(rows, "Variable", "Default", "Meaning"))
}

func TestDocsListTheMetrics(t *testing.T) {
	// A metric with labels is served only once it has a sample, so a reminder goes out first.
	w := worldtest.New(t)
	store := w.LiveStore("Store", worldtest.Policy("", "1h"))
	remind(t, store, store.Consenting("Shopper"))
	wantMetrics(t, w, `awda_message_changes_total{channel="sms",status="sent"} 1`)

	family := regexp.MustCompile(`# HELP (awda_\w+) (.*)\n# TYPE \w+ (\w+)\n(.*)`)
	var rows []string
	for _, match := range family.FindAllStringSubmatch(scrape(w), -1) {
		name, help, kind, sample := match[1], match[2], match[3], match[4]
		var labels []string
		for _, label := range regexp.MustCompile(`(\w+)="`).FindAllStringSubmatch(sample, -1) {
			if label[1] != "le" { // a histogram's bucket
				labels = append(labels, code(label[1]))
			}
		}
		rows = append(rows, row(code(name), kind, strings.Join(labels, ", "), help))
	}
	wantGenerated(t, "metrics.md", table(rows, "Metric", "Type", "Labels", "Measures"))
}

func TestDocsListTheRoutes(t *testing.T) {
	w := worldtest.New(t)
	config := w.Config
	config.MetaAppID = "1" // so that the Meta app's callback is mounted
	document := w.Fetch(http.MethodGet, w.URL()+"/api/v1/openapi.json", "", "").Body
	wantGenerated(t, "routes.md", apiRoutes(t, document)+otherRoutes(t, app.Router(t, config)))
}

// apiRoutes returns a section for each tag of the OpenAPI document.
func apiRoutes(t *testing.T, document string) (sections string) {
	var api struct {
		Paths map[string]map[string]struct {
			Summary string
			Tags    []string
		}
	}
	assert.NoError(t, json.Unmarshal([]byte(document), &api))
	rows := map[string][]string{}
	for _, path := range sortedKeys(api.Paths) {
		shown := strings.Replace("/api/v1"+path, "/api/v1/stores/{store}/", "/", 1)
		for _, method := range sortedKeys(api.Paths[path]) {
			operation := api.Paths[path][method]
			tag := operation.Tags[0]
			rows[tag] = append(rows[tag], row(code(strings.ToUpper(method)+" "+shown), operation.Summary))
		}
	}
	for _, tag := range sortedKeys(rows) {
		sections += "## " + tag + "\n\n" + table(rows[tag], "Route", "Does") + "\n"
	}
	return sections
}

// otherRoutes returns a section for what the router serves besides the API and the pages that need a session.
func otherRoutes(t *testing.T, router chi.Routes) string {
	methods := map[string][]string{}
	assert.NoError(t, chi.Walk(router, func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if !strings.HasPrefix(path, "/api/") && !strings.HasSuffix(path, "*") {
			methods[path] = append(methods[path], method)
		}
		return nil
	}))
	for _, page := range console.Routes() {
		delete(methods, page.Path)
	}
	var rows []string
	for _, path := range sortedKeys(methods) {
		slices.Sort(methods[path])
		rows = append(rows, row(code(path), strings.Join(methods[path], ", ")))
	}
	return "## Outside the API\n\n" + table(rows, "Path", "Methods")
}

func TestDocsLinksResolve(t *testing.T) {
	top, _ := filepath.Glob("../../*.md") // Glob fails only for a malformed pattern
	pages, _ := filepath.Glob("../../docs/*/*.md")
	if len(top) == 0 || len(pages) == 0 {
		t.Fatal("the pages were not found")
	}
	for _, page := range append(top, pages...) {
		for _, link := range regexp.MustCompile(`\]\(([^):]+)\)`).FindAllStringSubmatch(prose(t, page), -1) {
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s: the link to %s leads nowhere", page, link[1])
			}
		}
	}
}

// prose returns a page without its code blocks.
func prose(t *testing.T, page string) string {
	return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(readFile(t, page), "")
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pM\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

// wantGenerated compares the marked part of a reference page with what the code gives. With -update, it rewrites that part.
func wantGenerated(t *testing.T, page, want string) {
	t.Helper()
	const begin, end = "<!-- generated by make docs -->\n", "<!-- end -->\n"
	path := "../../docs/reference/" + page
	before, rest, _ := strings.Cut(readFile(t, path), begin)
	got, after, marked := strings.Cut(rest, end)
	switch want = "\n" + want + "\n"; {
	case !marked:
		t.Errorf("%s has lost the comments that mark its generated part", path)
	case *update:
		assert.NoError(t, os.WriteFile(path, []byte(before+begin+want+end+after), 0o600))
	case got != want:
		t.Errorf("%s is out of date; run make docs", path)
	}
}

func table(rows []string, columns ...string) string {
	return row(columns...) + strings.Repeat("|---", len(columns)) + "|\n" + strings.Join(rows, "")
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
