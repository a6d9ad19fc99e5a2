package policy

import (
	"slices"

	"github.com/awda/awda/shop"
)

// Selection names some of a store's products and customers. A step's condition, the exclusions and a coupon all name them
// this way.
type Selection struct {
	Products   []shop.ProductID  `json:"products,omitzero"`
	Categories []shop.CategoryID `json:"categories,omitzero" doc:"Each also covers the categories under it."`
	Groups     []shop.GroupID    `json:"groups,omitzero" doc:"Groups of customers."`
}

func (s Selection) namesProducts() bool { return len(s.Products)+len(s.Categories) > 0 }

// names answers whether the selection names a product, itself or by a category.
func (s Selection) names(product Product) answer {
	switch {
	case slices.Contains(s.Products, product.ID):
		return yes
	case len(s.Categories) == 0:
		return no
	case product.Categories == nil:
		return unknown(product.Asked)
	default:
		return answerOf(overlap(s.Categories, product.Categories))
	}
}

// inGroups answers whether the cart's shopper is in one of a selection's groups. A guest is in none.
func (p *planner) inGroups(s Selection) answer {
	switch {
	case len(s.Groups) == 0 || p.Cart.Person.Customer == "":
		return no
	case p.Groups == nil:
		return unknown(p.GroupsAsked)
	default:
		return answerOf(overlap(s.Groups, p.Groups))
	}
}

func overlap[ID comparable](a, b []ID) bool {
	return slices.ContainsFunc(a, func(id ID) bool { return slices.Contains(b, id) })
}

func (p *problems) checkSelection(at path, s Selection) {
	checkIDs(p, at.field("products"), s.Products)
	checkIDs(p, at.field("categories"), s.Categories)
	checkIDs(p, at.field("groups"), s.Groups)
}

func checkIDs[ID ~string](p *problems, at path, ids []ID) {
	for i, id := range ids {
		if !idPattern.MatchString(string(id)) {
			p.add(at.index(i), errNotAnID)
		}
	}
}
