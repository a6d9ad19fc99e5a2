package console

import (
	"cmp"
	"time"

	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

func cartRoutes() []Route {
	return append(unpaidRoutes(),
		page("/carts", showCarts, "list-carts"),
		form("/carts", findCarts, showCarts, "find-carts", "look-up-carts"),
		form("/carts/search", searchStore, findCarts, "search-carts"),
		page("/carts/{id}", showCart, "get-cart", "get-cart-contents"),
		form("/carts/{id}/decisions", decideOnCartPage, showCart, "decide-cart"),
		form("/carts/{id}/reread", rereadCart, showCart, "reread-cart"),
	)
}

type cartList struct {
	paging.Page[cartview.Summary]
	Kind            shop.Kind // empty for a search, which finds both
	States, Reasons []string
	Searched        bool
	StoreCanSearch  bool // for the same text
}

func showCarts(v *visit) error {
	if v.restoreSearch("q") {
		return findCarts(v)
	}
	return v.listCarts(shop.AbandonedCart)
}

// Path returns the list's own path.
func (l cartList) Path() string {
	if l.Kind == shop.UnpaidOrder {
		return unpaidPath
	}
	return "/carts"
}

func (v *visit) listCarts(kind shop.Kind) error {
	query := cartview.Query{
		Kind: kind, State: workflow.State(v.text("state")), Reasons: []policy.Reason{policy.Reason(v.text("reason"))},
		From: v.dateField("from", 0), To: v.dateField("until", 1), Changed: v.dateField("changed", 0),
	}
	carts, err := list(v, func(after cartview.Position, limit int) ([]cartview.Summary, error) {
		query.After, query.Limit = after, limit
		return v.View.Carts.Carts(v.ctx, v.store.ID, query)
	}, cartview.Summary.Position)
	if err != nil {
		return err
	}
	return v.showCartList(cartList{Page: carts, Kind: kind})
}

// dateField reads a date from the form, and returns the start of the day that is daysLater after it, in the store's time
// zone. It returns the zero time for an empty or invalid field, and records a problem for an invalid one.
func (v *visit) dateField(name string, daysLater int) time.Time {
	day, err := time.ParseInLocation(time.DateOnly, shop.LatinDigits(v.text(name)), v.zone())
	if err != nil {
		if v.text(name) != "" {
			v.problems.Add(name, shop.ErrNotADate("2026-03-20"))
		}
		return time.Time{}
	}
	return day.AddDate(0, 0, daysLater)
}

// showCartList shows a list of carts. Its filters offer only the states and reasons that some cart has, and the ones
// already chosen.
func (v *visit) showCartList(l cartList) error {
	totals, err := v.View.Carts.Totals(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	totals = totals.Of(cmp.Or(l.Kind, shop.AbandonedCart))
	l.States, l.Reasons = []string{""}, []string{"", v.text("reason")}
	for _, state := range workflow.States() {
		if totals.In(state) > 0 || string(state) == v.text("state") {
			l.States = append(l.States, string(state))
		}
	}
	for _, total := range totals.States {
		l.Reasons = append(l.Reasons, string(total.Reason))
	}
	l.Reasons = sliceutil.SortedSet(l.Reasons)
	if l.Kind == shop.UnpaidOrder {
		return v.show("unpaid", l)
	}
	return v.show("carts", l)
}

func showCart(v *visit) error {
	story, err := v.cartDetail(v.cartID())
	if err == nil && len(story.Items) > 0 {
		err = v.View.NameItems(v.ctx, v.store.ID, story.Items)
	}
	if err != nil {
		return err
	}
	if v.r.URL.Query().Get("done") == "decided" {
		v.notice = v.outcomeNotice(story.Record)
	}
	return v.show("cart", story)
}

func decideOnCartPage(v *visit) error {
	if err := v.decide(); err != nil {
		return err
	}
	return v.done(cartPath(v.cartID()), "decided")
}

func rereadCart(v *visit) error {
	if err := v.reread(v.cartID()); err != nil {
		return err
	}
	return v.done(cartPath(v.cartID()), "reread")
}
