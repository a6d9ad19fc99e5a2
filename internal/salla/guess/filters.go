package guess

import (
	"cmp"
	"context"
	"slices"

	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/shop"
)

// filterTrial says whether a date filter let an order through. It is tried on the order's own day, and then on a day that
// should give the opposite answer. Without the second, a filter that does nothing would seem to include its day.
type filterTrial struct{ onItsDay, onOtherDay bool }

func tryFilter(ctx context.Context, probe *salla.Probe, filter salla.DateFilter, order shop.Order) (trial filterTrial, err error) {
	lists := func(days int) (bool, error) {
		page, err := probe.Orders(ctx, filter.Query(order.PlacedAt.AddDate(0, 0, days)))
		return hasOrder(page, order.ID), err
	}
	if trial.onItsDay, err = lists(0); err != nil {
		return trial, err
	}
	other := 1 // a later from_date narrows the list, and a later to_date widens it
	if trial.onItsDay == (filter == salla.ToDate) {
		other = -1
	}
	trial.onOtherDay, err = lists(other)
	return trial, err
}

func hasOrder(page shop.Page[shop.Order], id shop.OrderID) bool {
	return slices.ContainsFunc(page.Rows, func(order shop.Order) bool { return order.ID == id })
}

func judgeDateFilter(filter salla.DateFilter) func(*evidence) judgement {
	return func(e *evidence) judgement {
		trial, tried := e.filters[filter]
		switch err := cmp.Or(e.listed.err, trial.err); {
		case err != nil:
			return unread(err)
		case len(e.listed.value) == 0:
			return notSeen("The store lists no order.")
		case !tried:
			return notSeen("None of the newest orders was placed at an hour when Riyadh and UTC are sure to have the same date.")
		case trial.value.onItsDay && trial.value.onOtherDay:
			return notSeen("An order was listed even when %s ruled its day out, so the filter may do nothing.", filter)
		case trial.value.onItsDay:
			return confirmed("An order was listed with its own day as %s, and was left out once the filter ruled that day out.", filter)
		case trial.value.onOtherDay:
			return contradicted("An order was not listed with its own day as %s, but was once the filter allowed one more day.", filter)
		default:
			return notSeen("An order was not listed even when the filter allowed one more day. It may have been pushed to a later page.")
		}
	}
}
