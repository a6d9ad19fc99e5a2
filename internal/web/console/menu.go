package console

import (
	"slices"
	"strings"

	"github.com/awda/awda/internal/merchant/access"
)

// section is an entry of the menu.
type section struct {
	Name, Path string // its key under "menu" is also its icon
	Current    bool
	Leads      bool // a group
	needs      access.Operation
}

var (
	storeSections = []section{
		{Name: "home", needs: "get-overview"},
		{Name: "setup", Path: "/setup", needs: "get-overview"},
		{Name: "reports", Path: "/reports", needs: "get-summary"},
		{Name: "policy", Path: "/policy", Leads: true, needs: "get-current-policy"},
		{Name: "carts", Path: "/carts", needs: "list-carts"},
		{Name: "review", Path: "/review", needs: "list-carts"},
		{Name: "channels", Path: "/channels", Leads: true, needs: "list-channels"},
		{Name: "consent", Path: "/consent", needs: "look-up-consent"},
		{Name: "health", Path: "/health", Leads: true, needs: "get-connection"},
		{Name: "webhooks", Path: "/webhooks", needs: "list-endpoints"},
		{Name: "team", Path: "/team", needs: "list-members"},
		{Name: "settings", Path: "/settings", needs: "get-store"},
	}
	fleetSections = []section{
		{Name: "fleet", needs: "get-fleet"},
		{Name: "dead_letters", Path: "/dead-letters", needs: "list-dead-letters"},
		{Name: "audit", Path: "/audit", needs: "list-audit"},
	}
)

func (v *visit) sections() (shown []section) {
	all := storeSections
	if v.store.ID == "" {
		all = fleetSections
	}
	for _, s := range all {
		if v.May(s.needs) {
			rest, within := strings.CutPrefix(v.r.URL.Path, v.link(s.Path))
			s.Current = within && (rest == "" || s.Path != "")
			shown = append(shown, s)
		}
	}
	return shown
}

// tabs makes a row of links from pairs of a page's name and its path.
func (r *renderer) tabs(pairs ...string) (tabs []section) {
	for pair := range slices.Chunk(pairs, 2) {
		tabs = append(tabs, section{Name: pair[0], Path: pair[1], Current: pair[0] == r.page})
	}
	return tabs
}
