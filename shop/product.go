package shop

import (
	"slices"
	"time"
)

// Product is what a store says of a product.
type Product struct {
	Name       string
	ImageURL   string
	Stock      Stock
	Price      Money        // as shoppers see it; zero if the store did not say
	Discounted bool         // its price is a sale's
	Categories []CategoryID // nil if the store did not say
}

// ProductFreshFor is how long one read of a product serves all of a store's carts.
const ProductFreshFor = 15 * time.Minute

// ProductShownFor is how long a message may name and show a product after it was last read. The gate asks for a fresh
// read, so this matters only while the store's quota is short.
const ProductShownFor = 24 * time.Hour

// Stock says whether a product can be bought. It is of the whole product, since a cart does not say which size it holds.
type Stock string

// The kinds of stock.
const (
	StockUnknown Stock = ""
	InStock      Stock = "in_stock"
	SoldOut      Stock = "sold_out" // or hidden, or deleted
)

// KnownProduct is what Awda has learnt of a product over time. Its Product is the latest reading that succeeded.
type KnownProduct struct {
	Product
	History ProductHistory
	Asked   bool // the store has been asked, with or without success
	InDoubt bool // the last read failed, or an event has since said that the product changed
}

// ProductHistory is a product's stock and price over time, oldest first.
type ProductHistory []ProductSpan

// ProductSpan is a run of readings that found the same stock and price.
type ProductSpan struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"` // the last of those readings
	Stock Stock     `json:"stock,omitempty"`
	Price Money     `json:"price,omitzero"`

	Discounted bool `json:"discounted,omitempty"`
}

// spansKept bounds the history of a product whose price or stock changes all the time.
const spansKept = 50

// With returns the history with a reading added. A reading older than the last one changes nothing.
func (h ProductHistory) With(at time.Time, p Product) ProductHistory {
	h = slices.Clone(h)
	switch last := h.Latest(); {
	case at.Before(last.Until):
	case len(h) > 0 && last.Stock == p.Stock && last.Price.Equal(p.Price) && last.Discounted == p.Discounted:
		h[len(h)-1].Until = at
	default:
		h = append(h, ProductSpan{From: at, Until: at, Stock: p.Stock, Price: p.Price, Discounted: p.Discounted})
	}
	return h[max(0, len(h)-spansKept):]
}

// Latest returns the last span, or a blank one.
func (h ProductHistory) Latest() ProductSpan {
	if len(h) == 0 {
		return ProductSpan{}
	}
	return h[len(h)-1]
}

// UpTo returns the spans that had begun by a time.
func (h ProductHistory) UpTo(t time.Time) ProductHistory {
	if i := slices.IndexFunc(h, func(span ProductSpan) bool { return span.From.After(t) }); i >= 0 {
		return h[:i]
	}
	return h
}

// Since returns the spans that have a reading from a time on.
func (h ProductHistory) Since(t time.Time) ProductHistory {
	if i := slices.IndexFunc(h, func(span ProductSpan) bool { return !span.Until.Before(t) }); i >= 0 {
		return h[i:]
	}
	return nil
}

// Category is a category of products.
type Category struct {
	ID     CategoryID
	Name   string
	Parent CategoryID // empty at the top
}

// Named is a product, category or group of customers, as a list of them shows it.
type Named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}
