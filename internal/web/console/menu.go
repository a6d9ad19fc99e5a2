package console

import (
	"slices"
	"strings"

	"github.com/awda/awda/internal/merchant/access"
)

// menuItem is an entry of the menu.
type menuItem struct {
	Name, Path  string // its key under "menu" is also its icon
	Current     bool
	StartsGroup bool // a gap is drawn above it
	needs       access.Operation
}

var (
	storeMenu = []menuItem{
		{Name: "home", needs: "get-overview"},
		{Name: "conversations", Path: conversationsPath, needs: "list-conversations"},
		{Name: "setup", Path: "/setup", needs: "get-overview"},
		{Name: "reports", Path: "/reports", needs: "get-summary"},
		{Name: "policy", Path: "/policy", StartsGroup: true, needs: "get-current-policy"},
		{Name: "carts", Path: "/carts", needs: "list-carts"},
		{Name: "review", Path: "/review", needs: "list-carts"},
		{Name: "channels", Path: "/channels", StartsGroup: true, needs: "list-channels"},
		{Name: "consent", Path: "/consent", needs: "look-up-consent"},
		{Name: "health", Path: "/health", StartsGroup: true, needs: "get-connection"},
		{Name: "webhooks", Path: "/webhooks", needs: "list-endpoints"},
		{Name: "team", Path: "/team", needs: "list-members"},
		{Name: "settings", Path: "/settings", needs: "get-store"},
	}
	fleetMenu = []menuItem{
		{Name: "fleet", needs: "get-fleet"},
		{Name: "dead_letters", Path: "/dead-letters", needs: "list-dead-letters"},
		{Name: "audit", Path: "/audit", needs: "list-audit"},
	}
)

func (v *visit) menu() (shown []menuItem) {
	all := storeMenu
	if v.store.ID == "" {
		all = fleetMenu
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
func (r *renderer) tabs(pairs ...string) (tabs []menuItem) {
	for pair := range slices.Chunk(pairs, 2) {
		tabs = append(tabs, menuItem{Name: pair[0], Path: pair[1], Current: pair[0] == r.page})
	}
	return tabs
}

// mayOpen reports whether the visitor's role has the part of a store's console that a path is in.
func (r *renderer) mayOpen(path string) bool {
	return !slices.ContainsFunc(storeMenu, func(item menuItem) bool { return strings.HasPrefix(path, item.Path) && !r.May(item.needs) })
}
