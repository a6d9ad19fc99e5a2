package policy

import "github.com/awda/awda/shop"

// Selection names some of a store's products and customers. A step's condition, the exclusions and a coupon all name them
// this way.
type Selection struct {
	Products   []shop.ProductID  `json:"products,omitzero"`
	Categories []shop.CategoryID `json:"categories,omitzero" doc:"Each also covers the categories under it."`
	Groups     []shop.GroupID    `json:"groups,omitzero" doc:"Groups of customers."`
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
