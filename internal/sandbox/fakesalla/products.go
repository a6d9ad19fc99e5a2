package fakesalla

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/awda/awda/shop"
)

// Product is something that the shop sells.
type Product struct {
	ID         shop.ProductID
	Name       string
	ImageURL   string
	Price      string // with tax; 100 if empty
	Status     string // Salla's: "out", "hidden" or "deleted", or empty for a product on sale
	Categories []shop.CategoryID
}

// PutProduct adds or replaces a product, and returns it with its id. A product
// that was never put is on sale, and has no name.
func (s *Shop) PutProduct(product Product) Product {
	if product.ID == "" {
		product.ID = shop.ProductID(s.salla.newID(productIDs))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.products[product.ID] = product
	return product
}

// ProductEvent returns an event such as product.status.updated. Only that one says what changed.
func (e Events) ProductEvent(event string, product Product) Webhook {
	data := struct {
		ID     numeral `json:"id"`
		Status string  `json:"status,omitempty"`
	}{ID: numeral(product.ID)}
	if event == "product.status.updated" {
		data.Status = cmp.Or(product.Status, onSale)
	}
	return e.Event(event, encode(data))
}

const onSale = "sale"

type productJSON struct {
	namedJSON
	Status     string         `json:"status"`
	Available  bool           `json:"is_available"`
	Image      string         `json:"main_image"`
	WithTax    bool           `json:"with_tax"`
	Price      moneyJSON      `json:"taxed_price"`
	Categories []categoryJSON `json:"categories"`
}

// productRow returns a product as Salla writes it, with its own categories but not those above them. The caller holds s.mu.
func (s *Shop) productRow(p Product) productJSON {
	row := productJSON{
		namedJSON: namedJSON{numeral(p.ID), p.Name}, Status: cmp.Or(p.Status, onSale), Available: p.Status == "", Image: p.ImageURL,
		WithTax: true, Price: moneyJSON{numeral(cmp.Or(p.Price, "100")), defaultCurrency}, Categories: []categoryJSON{},
	}
	for _, category := range s.categories {
		if slices.Contains(p.Categories, category.ID) {
			row.Categories = append(row.Categories, categoryRow(category))
		}
	}
	return row
}

func (s *Shop) productDetails(r *http.Request) (Call, replyJSON) {
	call := Call{Kind: ProductDetails, Product: shop.ProductID(r.PathValue("id"))}
	s.mu.Lock()
	defer s.mu.Unlock()
	product := s.products[call.Product]
	if product.ID = call.Product; product.Status == "deleted" {
		return call, notFound()
	}
	return call, success(s.productRow(product))
}

func (s *Shop) productList(r *http.Request) (Call, replyJSON) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []Product
	word := strings.ToLower(r.URL.Query().Get("keyword"))
	for _, id := range slices.Sorted(maps.Keys(s.products)) {
		if p := s.products[id]; p.Status != "deleted" && strings.Contains(strings.ToLower(p.Name), word) {
			found = append(found, p)
		}
	}
	return Call{Kind: ProductList}, paged(found, r.URL.Query(), s.productRow)
}
