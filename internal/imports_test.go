package internal_test

import (
	"errors"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
)

const module = "github.com/awda/awda/"

// mayImport gives each group of packages the groups that it builds on. A group is a top-level folder, or a folder
// directly under internal. It may import itself, the groups listed here, and whatever they may import in turn.
var mayImport = map[string][]string{
	"shop":       {},
	"migrations": {},

	"internal/base": {"shop", "migrations"},
	"providers":     {"internal/base"},
	"inbox":         {"internal/base"},
	"policy":        {"internal/base"},
	"outbox":        {"providers"},
	"workflow":      {"inbox", "outbox", "policy"},
	"reconcile":     {"workflow"},

	"providers/*":    {"providers"}, // each provider's own package, and what those share
	"internal/salla": {"inbox"},

	"internal/merchant":    {"inbox", "outbox", "policy"},
	"internal/consent":     {"inbox", "policy"},
	"internal/channel":     {"internal/merchant", "internal/consent"},
	"internal/cartview":    {"workflow"},
	"internal/message":     {"internal/cartview", "internal/merchant", "internal/consent"},
	"internal/integration": {"internal/cartview", "internal/consent"},
	"internal/report":      {"internal/message", "internal/channel"},
	"internal/retention":   {"internal/report", "internal/integration"},
	"internal/web":         {"internal/retention", "reconcile"},
	"internal/app":         {"internal/web", "internal/salla", "providers/*"},
	"internal/sandbox":     {"internal/app", "internal/salla", "providers/*"},
	"internal/testkit":     {"internal/sandbox", "internal/salla", "providers/*"},
	"cmd":                  {"internal/sandbox"}, // for the demo
}

// adapters are the groups that speak to other companies' services. The rest of Awda reaches them
// through interfaces, so a group may import one only if mayImport lists it for that very group.
var adapters = []string{"internal/salla", "providers/*"}

var (
	errNoGroup  = errors.New("the folder is in no group of mayImport")
	errTestOnly = errors.New("only tests may import the test kit")
	errAdapter  = errors.New("an adapter is given to other packages by internal/app, behind an interface")
	errLayer    = errors.New("mayImport does not lead from the one group to the other")
)

func groupOf(folder string) string {
	switch parts := strings.Split(folder, "/"); {
	case len(parts) > 1 && parts[0] == "internal":
		return path.Join(parts[:2]...)
	case len(parts) > 1 && parts[0] == "providers":
		return "providers/*"
	default:
		return parts[0]
	}
}

func buildsOn(group, other string) bool {
	return group == other || slices.ContainsFunc(mayImport[group], func(below string) bool { return buildsOn(below, other) })
}

// checkImport says why the code in one folder may not import another folder, if it may not.
func checkImport(importer, imported string) error {
	switch from, to := groupOf(importer), groupOf(imported); {
	case mayImport[from] == nil:
		return errNoGroup
	case from == to, slices.Contains(mayImport[from], to):
		return nil
	case to == "internal/testkit":
		return errTestOnly
	case slices.Contains(adapters, to):
		return errAdapter
	case !buildsOn(from, to):
		return errLayer
	default:
		return nil
	}
}

// Test files may import anything, since many of them start the whole application.
func TestImportsFollowTheLayout(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	assert.NoError(t, fs.WalkDir(os.DirFS(".."), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		folder := path.Dir(name)
		seen[groupOf(folder)] = true
		if err := checkImport(folder, folder); err != nil { // even a file that imports nothing needs a group
			t.Errorf("%s: %v", name, err)
			return nil
		}
		for _, spec := range file.Imports {
			if imported, ours := strings.CutPrefix(text(spec.Path), module); ours {
				if err := checkImport(folder, imported); err != nil {
					t.Errorf("%s imports %s: %v", name, imported, err)
				}
			}
		}
		return nil
	}))
	for group := range mayImport {
		if !seen[group] {
			t.Errorf("the group %s has no code", group)
		}
	}
}

func TestEachImportRuleCanFail(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		importer, imported string
		want               error
	}{
		{"internal/web/api", "internal/web/view", nil},
		{"internal/web/api", "internal/base/db", nil},
		{"internal/app", "internal/salla/quota", nil},
		{"internal/app", "providers/twilio", nil},
		{"providers/twilio", "providers/httpapi", nil},
		{"internal/util", "shop", errNoGroup},
		{"util", "util", errNoGroup},
		{"shop", "internal/base/db", errLayer},
		{"internal/base/db", "inbox", errLayer},
		{"outbox", "workflow", errLayer},
		{"workflow", "internal/consent", errLayer},
		{"internal/consent", "internal/merchant/tenant", errLayer},
		{"internal/app", "internal/sandbox/world", errLayer},
		{"internal/web/view", "internal/salla/quota", errAdapter},
		{"outbox", "providers/twilio", errAdapter},
		{"cmd/awda", "internal/salla", errAdapter},
		{"internal/sandbox/demo", "internal/testkit/pgtest", errTestOnly},
	} {
		if got := checkImport(c.importer, c.imported); !errors.Is(got, c.want) {
			t.Errorf("%s imports %s: got %v, want %v", c.importer, c.imported, got, c.want)
		}
	}
}
