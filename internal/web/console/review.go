package console

import (
	"strings"

	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

func reviewRoutes() []Route {
	return []Route{
		page("/review", showReview, "list-carts"),
		form("/review/stop", stopChosen, showReview, "stop-carts"),
		form("/review/{id}", decideInReview, showReview, "decide-cart"),
	}
}

func showReview(v *visit) error {
	carts, err := list(v, func(after cartview.Position, limit int) ([]cartview.Summary, error) {
		query := cartview.Query{State: workflow.ReviewRequired, OldestFirst: true, After: after, Limit: limit}
		return v.View.Carts.Carts(v.ctx, v.store.ID, query)
	}, cartview.Summary.Position)
	if err != nil {
		return err
	}
	queue := paging.Page[cartDetail]{Next: carts.Next}
	for _, cart := range carts.Rows {
		s, err := v.cartDetail(cart.ID)
		if err != nil {
			return err
		}
		queue.Rows = append(queue.Rows, s)
	}
	return v.show("review", queue)
}

func decideInReview(v *visit) error { return v.decide("/review") }

// decide applies an operator's decision, and redirects to a page. The form carries the cart's sequence number as the
// operator saw it, so the decision is refused if the cart has changed since.
func (v *visit) decide(then string) error {
	id, action := v.param("id"), workflow.Action(v.text("action"))
	note := "note[" + id + "]"
	err := v.Recovery.Engine.Decide(v.ctx, v.store.ID, shop.CartID(id),
		workflow.Decision{Action: action, Actor: v.Actor(), Note: v.text(note), Seen: int(parseID(v.text("seen")))})
	if err != nil {
		return shop.RenameFields(err, func(string) string { return note })
	}
	return v.done(then, string(action))
}

func stopChosen(v *visit) error {
	var carts []workflow.SeenCart
	for _, chosen := range v.form["chosen"] {
		id, seen, _ := strings.Cut(chosen, "@")
		carts = append(carts, workflow.SeenCart{Cart: shop.CartID(id), Seen: int(parseID(seen))})
	}
	if len(carts) == 0 || len(carts) > pageSize {
		return shop.Refuse("chosen", errNoCartChosen)
	}
	refused, err := v.Recovery.Engine.StopAll(v.ctx, v.store.ID, carts, v.Actor(), v.text("note"))
	if err != nil {
		return err
	}
	v.form.Del("note")
	v.notice = notice{Text: v.t("review.stopped", "Count", len(carts)-len(refused)), Tone: good}
	if len(refused) > 0 {
		v.notice = notice{Text: v.notice.Text + " " + v.t("review.refused", "Count", len(refused)), Tone: careful}
	}
	return showReview(v)
}
