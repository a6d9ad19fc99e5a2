package layering

import (
	"slices"
	"strings"
)

// A group names packages, each with those below its folder.
type group []string

func (g group) has(pkg string) bool {
	return slices.ContainsFunc(g, func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}

type layer int

const (
	vocabulary layer = iota
	plumbing
	transport
	parts
	services // everything not named below, such as tenant and consent
	engine
	edges
	wiring
	programs
)

func layerOf(pkg string) layer {
	switch {
	case group{"workflow/shop"}.has(pkg):
		return vocabulary
	case group{
		"internal/alert", "internal/backoff", "internal/batch", "internal/bodylimit", "internal/clock", "internal/db",
		"internal/lanes", "internal/longwork", "internal/netguard", "internal/paging", "internal/seal", "internal/sheet",
		"internal/throttle",
	}.has(pkg):
		return plumbing
	case group{"providers"}.has(pkg):
		return transport
	case group{"policy", "inbox", "outbox"}.has(pkg):
		return parts
	case group{"workflow"}.has(pkg):
		return engine
	case group{
		"internal/api", "internal/console", "internal/enrich", "internal/hooks", "internal/message", "internal/report",
		"internal/overview", "internal/retention", "internal/trial", "reconcile",
	}.has(pkg):
		return edges
	case group{"internal/app"}.has(pkg):
		return wiring
	case group{"cmd", "internal/demo"}.has(pkg):
		return programs
	}
	return services
}

// graph maps each of our packages to what its non-test files import.
type graph map[string][]string

// isRig reports whether a package is a stand-in or a helper for tests.
func (g graph) isRig(pkg string) bool {
	return group{"internal/sandbox"}.has(pkg) || slices.Contains(g[pkg], "testing")
}

// objection says why from may not depend on to, or returns "".
func (g graph) objection(from, to string) string {
	fromRoot, _, _ := strings.Cut(from, "/")
	toRoot, _, _ := strings.Cut(to, "/")
	salla := group{"internal/salla"}
	switch {
	case g.isRig(from):
		return ""
	case g.isRig(to) && !group{"internal/demo"}.has(from):
		return "only the demo may use a sandbox or a test helper"
	case g.isRig(to):
		return ""
	case salla.has(to) && !salla.has(from) && !group{"internal/app", "internal/demo"}.has(from):
		return "only the wiring knows Salla"
	case layerOf(from) == vocabulary:
		return "the vocabulary imports nothing of ours"
	case layerOf(from) < layerOf(to):
		return "imports point downwards"
	case layerOf(from) == parts && layerOf(to) == parts && fromRoot != toRoot:
		return "policy, inbox and outbox do not know each other"
	}
	return ""
}

// violations lists every chain of imports that breaks a rule.
func (g graph) violations() []string {
	var found []string
	for from := range g {
		seen := map[string]bool{}
		var walk func(chain []string)
		walk = func(chain []string) {
			for _, to := range g[chain[len(chain)-1]] {
				if _, ours := g[to]; !ours || seen[to] {
					continue
				}
				seen[to] = true
				longer := append(slices.Clone(chain), to)
				if why := g.objection(from, to); why != "" {
					found = append(found, strings.Join(longer, " → ")+": "+why)
				} else if layerOf(to) < wiring && !g.isRig(to) { // these answer for their own imports
					walk(longer)
				}
			}
		}
		walk([]string{from})
	}
	slices.Sort(found)
	return found
}
