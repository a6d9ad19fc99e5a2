package policy

import (
	"slices"
	"time"

	"github.com/awda/awda/shop"
)

// Product is what is known of one of a cart's products.
type Product struct {
	ID     shop.ProductID `json:"id"`
	Asked  bool           `json:"asked,omitempty"`  // the store has been asked, with or without success
	ReadAt time.Time      `json:"read_at,omitzero"` // when its stock and price were last seen
	Stock  shop.Stock     `json:"stock,omitempty"`
	Shown  bool           `json:"shown,omitempty"` // a message may name and show it

	Categories []shop.CategoryID `json:"categories,omitzero"` // nil unless they are known

	Back bool      `json:"back,omitempty"` // it was seen sold out after the cart was left, and is in stock again
	Drop PriceDrop `json:"drop,omitzero"`

	Discounted bool `json:"discounted,omitempty"` // it is a sale item
}

// PriceDrop is a product's first price after its cart was left, and the lower one that it has now.
type PriceDrop struct {
	From shop.Money `json:"from"`
	To   shop.Money `json:"to"`
}

// ProductFacts says what was known at a time of the products of a cart. It leaves out those that were never asked about.
func ProductFacts(cart *shop.Cart, known map[shop.ProductID]shop.KnownProduct, left, now time.Time) (products []Product) {
	for _, item := range cart.Items {
		if k := known[item.Product]; (k.Asked || len(k.History) > 0) && !slices.ContainsFunc(products, hasID(item.Product)) {
			products = append(products, productFact(item.Product, k, left, now))
		}
	}
	return products
}

func productFact(id shop.ProductID, known shop.KnownProduct, left, now time.Time) Product {
	history := known.History.UpTo(now)
	latest := history.Latest()
	p := Product{ID: id, Asked: known.Asked, ReadAt: latest.Until, Stock: latest.Stock, Categories: known.Categories}
	if p.Stock == shop.SoldOut && left.Sub(p.ReadAt) > shop.ProductFreshFor {
		p.Stock = shop.StockUnknown // the shopper may since have found it in stock
		return p
	}
	if p.Shown = p.Stock != shop.SoldOut && !known.InDoubt && now.Sub(p.ReadAt) <= shop.ProductShownFor; !p.Shown {
		return p
	}
	p.Discounted = latest.Discounted
	// Only readings from after the cart was left count, so that no shopper is told of a change that she had seen.
	since := history.Since(left)
	p.Back = p.Stock == shop.InStock && slices.ContainsFunc(since, func(span shop.ProductSpan) bool { return span.Stock == shop.SoldOut })
	priced := slices.IndexFunc(since, func(span shop.ProductSpan) bool { return span.Price != shop.Money{} })
	if priced >= 0 && latest.Price.Less(since[priced].Price) {
		p.Drop = PriceDrop{From: since[priced].Price, To: latest.Price}
	}
	return p
}

func hasID(id shop.ProductID) func(Product) bool { return func(p Product) bool { return p.ID == id } }

// product returns what is known of one of the cart's products, which may be nothing.
func (f *Facts) product(id shop.ProductID) Product {
	if i := slices.IndexFunc(f.Products, hasID(id)); i >= 0 {
		return f.Products[i]
	}
	return Product{ID: id}
}

// anyProduct returns the best answer that a test gives for one of the cart's products.
func (f *Facts) anyProduct(test func(Product) answer) (best answer) {
	for _, item := range f.Cart.Items {
		if item.Quantity > 0 {
			best = max(best, test(f.product(item.Product)))
		}
	}
	return best
}

// NothingLeft reports whether all that the cart holds is known to be sold out. An unpaid order keeps its stock.
func (f *Facts) NothingLeft() bool {
	return f.Payment == nil && f.anyProduct(func(p Product) answer { return answerOf(p.Stock != shop.SoldOut) }) == no
}

// Showcase is a cart as one step's message presents it.
type Showcase struct {
	Cart  shop.Cart // without what is sold out, and with the item that the step is about first
	Shown []shop.ProductID
	Drop  PriceDrop // of that item, if its price fell
}

// Showcase returns what a step with some condition may say of the cart.
func (f *Facts) Showcase(when Condition) Showcase {
	s := Showcase{Cart: *f.Cart}
	var featured, others []shop.Item
	for _, item := range f.Cart.Items {
		product := f.product(item.Product)
		switch {
		case product.Stock == shop.SoldOut:
		case item.Quantity > 0 && when.admits(product) == yes:
			featured = append(featured, item)
		default:
			others = append(others, item)
		}
		if product.Shown {
			s.Shown = append(s.Shown, product.ID)
		}
	}
	if s.Cart.Items = slices.Concat(featured, others); len(s.Cart.Items) < len(f.Cart.Items) {
		s.Cart.Total = shop.TotalOf(s.Cart.Items)
	}
	if len(featured) > 0 {
		s.Drop = f.product(featured[0].Product).Drop
	}
	return s
}
