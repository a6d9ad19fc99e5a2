package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/shop"
)

// MostRows bounds the lists whose rows are a store's own products or codes.
const MostRows = 50

// ProductFigures follows the funnel's carts that held one product at their last read. A cart counts under each of its
// products. An order does not say what it held, so a product that was taken out at checkout still counts as bought.
type ProductFigures struct {
	Product   shop.ProductID `json:"product"`
	Name      string         `json:"name,omitempty" doc:"Omitted if the store has not said."`
	Abandoned int            `json:"abandoned"`
	Sent      int            `json:"sent"`
	Bought    Tally          `json:"bought" doc:"The carts bought after a reminder, at their orders' whole totals."`
}

func (v *storeView) products(carts map[shop.CartID]*abandonedCart) ([]ProductFigures, error) {
	products := map[shop.ProductID]*ProductFigures{}
	for _, c := range carts {
		addProducts(products, c)
	}
	ranked := slices.SortedFunc(maps.Values(products), func(a, b *ProductFigures) int {
		return cmp.Or(b.Bought.Count-a.Bought.Count, b.Abandoned-a.Abandoned, cmp.Compare(a.Product, b.Product))
	})
	rows := sliceutil.Map(ranked[:min(len(ranked), MostRows)], func(row *ProductFigures) ProductFigures { return *row })
	ids := sliceutil.Map(rows, func(row ProductFigures) shop.ProductID { return row.Product })
	names, err := catalog.ProductNames(v.ctx, v.tx, v.store.ID, ids)
	for i, row := range rows {
		rows[i].Name = cmp.Or(names[string(row.Product)], row.Name)
	}
	return rows, err
}

// addProducts counts a cart once under each of its products, although two sizes of one product are two lines.
func addProducts(products map[shop.ProductID]*ProductFigures, c *abandonedCart) {
	var counted []shop.ProductID
	for _, item := range c.items {
		if item.Product == "" || item.Quantity <= 0 {
			continue
		}
		row := getOrAdd(products, item.Product)
		row.Product, row.Name = item.Product, max(row.Name, item.Name) // any of its names will do, if it is always the same one
		if slices.Contains(counted, item.Product) {
			continue
		}
		counted = append(counted, item.Product)
		row.Abandoned++
		row.Sent += oneIf(c.sent)
		row.Bought.Count += oneIf(c.recovered)
		row.Bought.Value.addAll(c.revenue)
	}
}
