package workflow

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

// listedStore has a list of orders, newest first, in pages of three.
type listedStore struct {
	orders    []shop.Order
	placed    int
	miscount  int // added to the total that it states
	uncounted bool
	garbled   bool
	calls     int
}

// place adds some orders at a position in the list.
func (s *listedStore) place(count, position int) {
	for range count {
		s.placed++
		s.orders = slices.Insert(s.orders, position, shop.Order{ID: shop.OrderID(strconv.Itoa(s.placed))})
	}
}

func (s *listedStore) pages() orderPages {
	from := 0
	return func(context.Context) (shop.Page[shop.Order], error) {
		s.calls++
		to := min(from+3, len(s.orders))
		page := shop.Page[shop.Order]{Rows: s.orders[from:to], Last: to == len(s.orders), Pages: (len(s.orders) + 2) / 3}
		if from = to; !s.uncounted {
			page.Total = len(s.orders) + s.miscount
		}
		if s.garbled {
			page.Skipped = []shop.SkippedRow{{Problem: shop.Quote("unreadable")}}
		}
		return page, nil
	}
}

func TestOrderListIsWholeOnlyIfItHasEveryOrder(t *testing.T) {
	type update struct {
		Calls   int
		Outcome string
	}
	for name, tt := range map[string]struct {
		orders int
		change func(*listedStore) // after the list has once been whole
		want   []update
	}{
		"no orders":          {0, func(*listedStore) {}, []update{{1, "whole"}}},
		"nothing new":        {10, func(*listedStore) {}, []update{{1, "whole"}}},
		"two new":            {10, func(s *listedStore) { s.place(2, 0) }, []update{{1, "whole"}}},
		"a full page of new": {6, func(s *listedStore) { s.place(3, 0) }, []update{{3, "whole"}}},
		"one dated early":    {10, func(s *listedStore) { s.place(1, 4) }, []update{{2, "whole"}, {1, "whole"}}},
		"a long list":        {0, func(s *listedStore) { s.place(24, 0) }, []update{{5, "partial"}, {4, "whole"}, {1, "whole"}}},
		"one deleted":        {9, func(s *listedStore) { s.orders = s.orders[:8] }, []update{{3, "whole"}}},
		"a deleted one offsets one beyond the first page": {
			9, func(s *listedStore) { s.orders = s.orders[:8]; s.place(4, 0) }, []update{{4, "whole"}},
		},
		"a count that is too high":    {5, func(s *listedStore) { s.miscount = 1 }, []update{{2, "failed"}}},
		"one page, counted too high":  {2, func(s *listedStore) { s.miscount = 1 }, []update{{1, "failed"}}},
		"no count":                    {5, func(s *listedStore) { s.uncounted = true }, []update{{1, "failed"}}},
		"no count, but only one page": {2, func(s *listedStore) { s.uncounted = true }, []update{{1, "whole"}}},
		"an unreadable row":           {2, func(s *listedStore) { s.garbled = true }, []update{{1, "failed"}}},
		"too long":                    {0, func(s *listedStore) { s.place(3*longestOrderList+1, 0) }, []update{{1, "failed"}}},
	} {
		t.Run(name, func(t *testing.T) {
			var (
				store listedStore
				list  orderList
			)
			next := func() update {
				store.calls = 0
				switch whole, err := list.update(t.Context(), store.pages()); {
				case err != nil:
					return update{store.calls, "failed"}
				case !whole:
					return update{store.calls, "partial"}
				}
				if i := slices.IndexFunc(store.orders, func(order shop.Order) bool { return !list.has(order.ID) }); i >= 0 {
					t.Errorf("the list is called whole without order %s", store.orders[i].ID)
				}
				return update{store.calls, "whole"}
			}
			store.place(tt.orders, 0)
			assert.Equal(t, "at first", next().Outcome, "whole")
			tt.change(&store)
			for _, want := range tt.want {
				assert.Equal(t, "update", next(), want)
			}
		})
	}
}
