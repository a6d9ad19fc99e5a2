package layering

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/awda/awda/"

func TestImportsPointOneWay(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...")
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	imports := graph{}
	for line := range strings.Lines(strings.ReplaceAll(string(output), module, "")) {
		names := strings.Fields(line)
		imports[names[0]] = names[1:]
	}
	if !slices.Contains(imports["providers"], "workflow/shop") {
		t.Fatalf("go list missed an import that is known to exist:\n%s", output)
	}
	for _, violation := range imports.violations() {
		t.Error(violation)
	}
}

func TestRules(t *testing.T) {
	for chain, allowed := range map[string]bool{
		"cmd/awda internal/app internal/api workflow outbox providers workflow/shop": true,
		"cmd/awda internal/app internal/salla inbox internal/db":                     true,
		"cmd/awda internal/demo internal/sandbox/store internal/salla":               true,
		"workflow internal/tenant providers/smtp internal/netguard":                  true,
		"internal/rig internal/app internal/salla":                                   true,

		"workflow/shop internal/clock":           false,
		"internal/db providers":                  false,
		"providers/smtp outbox":                  false,
		"policy inbox":                           false,
		"outbox policy":                          false,
		"inbox internal/tenant":                  false,
		"internal/tenant workflow":               false,
		"workflow internal/api":                  false,
		"reconcile internal/app":                 false,
		"internal/api internal/salla":            false,
		"cmd/awda internal/salla":                false,
		"internal/app internal/sandbox/store":    false,
		"workflow internal/rig":                  false,
		"internal/consent internal/new workflow": false,
	} {
		t.Run(chain, func(t *testing.T) {
			packages := strings.Fields(chain)
			imports := graph{packages[len(packages)-1]: nil}
			for i, pkg := range packages[1:] {
				imports[packages[i]] = []string{pkg}
			}
			imports["internal/rig"] = append(imports["internal/rig"], "testing")
			found := imports.violations()
			reported := slices.ContainsFunc(found, func(violation string) bool {
				return strings.HasPrefix(violation, strings.Join(packages, " → ")+":")
			})
			if allowed && len(found) > 0 || !allowed && !reported {
				t.Errorf("allowed is %t, but the violations are %q", allowed, found)
			}
		})
	}
}
