package console

import (
	"slices"
	"strings"

	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/workflow"
)

// menuItem is an entry of the menu.
type menuItem struct {
	Name, Path string // its key under "menu" is also its icon
	Current    bool
	Count      int // of what waits there for somebody
	needs      access.Operation
}

// section is a group of the menu's entries. Inside Salla's dashboard each section is one tab, which opens its first entry.
type section struct {
	Name  string
	Items []menuItem
}

// Current reports whether the page is in this section.
func (s section) Current() bool {
	return slices.ContainsFunc(s.Items, func(item menuItem) bool { return item.Current })
}

var (
	storeMenu = []section{
		{"home", []menuItem{
			{Name: "home", needs: "get-overview"},
			{Name: "setup", Path: "/setup", needs: "get-overview"},
		}},
		{"conversations", []menuItem{{Name: "conversations", Path: conversationsPath, needs: "list-conversations"}}},
		{"carts", []menuItem{
			{Name: "carts", Path: "/carts", needs: "list-carts"},
			{Name: "unpaid", Path: "/carts/unpaid", needs: "list-carts"},
			{Name: "review", Path: "/review", needs: "list-carts"},
		}},
		{"policy", []menuItem{{Name: "policy", Path: "/policy", needs: "get-current-policy"}}},
		{"reports", []menuItem{{Name: "reports", Path: "/reports", needs: "get-summary"}}},
		{"settings", []menuItem{
			{Name: "settings", Path: "/settings", needs: "get-store"},
			{Name: "channels", Path: "/channels", needs: "list-channels"},
			{Name: "consent", Path: "/consent", needs: "look-up-consent"},
			{Name: "team", Path: "/team", needs: "list-members"},
			{Name: "webhooks", Path: "/webhooks", needs: "list-endpoints"},
			{Name: "health", Path: "/health", needs: "get-connection"},
		}},
	}
	fleetMenu = []section{{"fleet", []menuItem{
		{Name: "fleet", needs: "get-fleet"},
		{Name: "dead_letters", Path: "/dead-letters", needs: "list-dead-letters"},
		{Name: "audit", Path: "/audit", needs: "list-audit"},
	}}}
)

// menu returns the sections and entries that the visitor's role may open.
func (v *visit) menu() (shown []section) {
	all, counts := fleetMenu, map[string]int{}
	if v.store.ID != "" {
		all, counts = storeMenu, v.menuCounts()
	}
	current := itemAt(all, strings.TrimPrefix(v.r.URL.Path, v.link("")))
	for _, s := range all {
		var items []menuItem
		for _, item := range s.Items {
			if v.May(item.needs) {
				item.Current, item.Count = item.Name == current.Name, counts[item.Name]
				items = append(items, item)
			}
		}
		if len(items) > 0 {
			shown = append(shown, section{s.Name, items})
		}
	}
	return shown
}

// menuCounts ignores errors, because a page is useful without the counts.
func (v *visit) menuCounts() map[string]int {
	totals, _ := v.View.Carts.Totals(v.ctx, v.store.ID)
	waiting, _ := v.Conversations.CountWaiting(v.ctx, v.store.ID)
	return map[string]int{"review": totals.In(workflow.ReviewRequired), "conversations": waiting}
}

// itemAt returns the entry that a path is under. Of several, it is the one with the longest path.
func itemAt(menu []section, path string) menuItem {
	found := menu[0].Items[0]
	for _, s := range menu {
		for _, item := range s.Items {
			if strings.HasPrefix(path, item.Path) && len(item.Path) > len(found.Path) {
				found = item
			}
		}
	}
	return found
}

// tabs makes a row of links from pairs of a page's name and its path.
func (r *renderer) tabs(pairs ...string) (tabs []menuItem) {
	for pair := range slices.Chunk(pairs, 2) {
		tabs = append(tabs, menuItem{Name: pair[0], Path: pair[1], Current: pair[0] == r.page})
	}
	return tabs
}

// mayOpen reports whether the visitor's role has the part of a store's console that a path is in.
func (r *renderer) mayOpen(path string) bool { return r.May(itemAt(storeMenu, path).needs) }
