package console

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

func reviewRoutes() []Route {
	return []Route{
		page("/review", showReview, "get-review", "list-carts"),
		form("/review/decisions", decideMany, showRefusedMany, "decide-carts", "stop-carts"),
		form("/review/{id}", decideInReview, showCaseAgain, "decide-cart"),
	}
}

// reviewQueue is what waits for review, and the part of it that the page's filter shows.
type reviewQueue struct {
	cartview.Review
	Filter workflow.Match

	FloodCases []floodCase
	Cases      []reviewCase
	Next       string // the address of the next page
}

// reviewCase is one cart's card.
type reviewCase struct {
	cartDetail
	Query  string // the page's filter, for its form's address
	Notice notice // what a decision did, or why it was refused
}

// floodCase is the one card of a whole flood.
type floodCase struct {
	cartview.Flood
	Query string
	Items []shop.Item // which all its carts hold
}

// reviewTab is a link to the carts that wait for one reason, or to all.
type reviewTab struct {
	Reason  policy.Reason
	Carts   int
	Current bool
}

func (v *visit) reviewFilter() (filter workflow.Match) {
	if reason := policy.Reason(v.text("reason")); slices.Contains(workflow.ReviewReasons(), reason) {
		filter.Reason = reason
	}
	if filter.Reason == policy.Flood {
		filter.Flood = workflow.FloodID(v.text("flood"))
	}
	return filter
}

func (v *visit) reviewQueue() (reviewQueue, error) {
	review, err := v.View.Carts.Review(v.ctx, v.store.ID)
	return reviewQueue{Review: review, Filter: v.reviewFilter()}, err
}

func showReview(v *visit) error {
	q, err := v.reviewQueue()
	if err != nil {
		return err
	}
	if q.FloodCases, err = v.floodCases(q); err != nil {
		return err
	}
	if reasons := q.listedReasons(); len(reasons) > 0 {
		if err := v.listCases(&q, reasons); err != nil {
			return err
		}
	}
	return v.show("review", q)
}

// listedReasons returns the reasons whose carts get a card each. A flood's carts do only on that flood's own page, or they
// would bury the others.
func (q reviewQueue) listedReasons() []policy.Reason {
	return slices.DeleteFunc(workflow.ReviewReasons(), func(reason policy.Reason) bool {
		return q.Filter.Reason != "" && q.Filter.Reason != reason || reason == policy.Flood && q.Filter.Flood == ""
	})
}

func (v *visit) listCases(q *reviewQueue, reasons []policy.Reason) error {
	carts, err := list(v, func(after cartview.Position, limit int) ([]cartview.Summary, error) {
		return v.View.Carts.Carts(v.ctx, v.store.ID, cartview.Query{
			State: workflow.ReviewRequired, Reasons: reasons, Flood: q.Filter.Flood, OldestFirst: true, After: after, Limit: limit,
		})
	}, cartview.Summary.Position)
	if err != nil {
		return err
	}
	for _, cart := range carts.Rows {
		detail, err := v.cartDetail(cart.ID)
		if err != nil {
			return err
		}
		q.Cases = append(q.Cases, reviewCase{cartDetail: detail, Query: q.Query()})
	}
	if carts.Next != "" {
		next := q.filterValues()
		next.Set("cursor", carts.Next)
		q.Next = v.link("/review?" + next.Encode())
	}
	return nil
}

func (v *visit) floodCases(q reviewQueue) (cases []floodCase, err error) {
	if q.Filter.Reason != "" && q.Filter.Reason != policy.Flood || q.Filter.Flood != "" || v.text("cursor") != "" {
		return nil, nil
	}
	for _, flood := range q.Floods[:min(len(q.Floods), pageSize)] {
		var example view.Cart
		if example, err = v.View.Cart(v.ctx, v.Caller, v.store.ID, flood.Example); err != nil {
			return nil, err
		}
		if err := v.View.NameItems(v.ctx, v.store.ID, example.Items); err != nil {
			return nil, err
		}
		cases = append(cases, floodCase{Flood: flood, Query: q.Query(), Items: example.Items})
	}
	return cases, nil
}

func (q reviewQueue) filterValues() url.Values {
	values := url.Values{}
	for name, value := range map[string]string{"reason": string(q.Filter.Reason), "flood": string(q.Filter.Flood)} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}

// Query returns the filter as the end of an address.
func (q reviewQueue) Query() string { return "?" + q.filterValues().Encode() }

func (q reviewQueue) Tabs() []reviewTab {
	return sliceutil.Map(append([]policy.Reason{""}, workflow.ReviewReasons()...), func(reason policy.Reason) reviewTab {
		return reviewTab{Reason: reason, Carts: q.Count(workflow.Match{Reason: reason}), Current: reason == q.Filter.Reason}
	})
}

// BulkActions lists the actions that are safe in bulk, and that some cart on the page offers.
func (q reviewQueue) BulkActions() []workflow.Action {
	return slices.DeleteFunc(workflow.BulkActions(q.Filter.Reason), func(action workflow.Action) bool {
		return !slices.ContainsFunc(q.Cases, func(c reviewCase) bool { return slices.Contains(c.Actions, action) })
	})
}

func (floodCase) Actions() []workflow.Action { return workflow.BulkActions(policy.Flood) }

// ElementID is in hexadecimal, since a cart's id may hold characters that a selector cannot.
func (c reviewCase) ElementID() string { return fmt.Sprintf("case-%x", string(c.ID)) }

// Waits reports whether the cart still needs a decision.
func (c reviewCase) Waits() bool { return c.State == workflow.ReviewRequired }

// LastClick returns the latest visit to the link of the message in doubt, or nil. There is one only if it could not settle
// the doubt.
func (c reviewCase) LastClick() *links.Click {
	doubt := c.UnknownReminder()
	for _, click := range slices.Backward(c.Clicks) {
		if doubt != nil && click.Attempt == doubt.Attempt {
			return &click
		}
	}
	return nil
}
