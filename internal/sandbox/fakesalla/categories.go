package fakesalla

import (
	"cmp"
	"net/http"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// AddCategory makes a category under another, or at the top if the parent is empty.
func (s *Shop) AddCategory(name string, parent shop.CategoryID) shop.CategoryID {
	category := shop.Category{ID: shop.CategoryID(s.salla.newID(productIDs)), Name: name, Parent: parent}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.categories = append(s.categories, category)
	return category.ID
}

type categoryJSON struct {
	namedJSON
	Parent numeral        `json:"parent_id"`
	Items  []categoryJSON `json:"items,omitempty"`
}

func categoryRow(c shop.Category) categoryJSON {
	return categoryJSON{namedJSON: namedJSON{numeral(c.ID), c.Name}, Parent: numeral(cmp.Or(c.Parent, "0"))}
}

// categoryList lists the categories at the top. Those under them come only when they are asked for.
func (s *Shop) categoryList(r *http.Request) (Call, replyJSON) {
	s.mu.Lock()
	defer s.mu.Unlock()
	under := func(parent shop.CategoryID) []shop.Category {
		return sliceutil.WithoutFunc(s.categories, func(c shop.Category) bool { return c.Parent != parent })
	}
	var tree func(shop.Category) categoryJSON
	tree = func(c shop.Category) categoryJSON {
		row := categoryRow(c)
		if r.URL.Query().Get("with") == "items" {
			row.Items = sliceutil.Map(under(c.ID), tree)
		}
		return row
	}
	return Call{Kind: CategoryList}, paged(under(""), r.URL.Query(), tree)
}
