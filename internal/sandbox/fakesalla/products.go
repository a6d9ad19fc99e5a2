package fakesalla

import (
	"net/http"

	"github.com/awda/awda/shop"
)

// Product is something that the shop sells.
type Product struct {
	ID       shop.ProductID
	Name     string
	ImageURL string
}

// PutProduct adds or replaces a product, and returns it with its id. A product
// that was never put answers 404, even if a cart holds it.
func (s *Shop) PutProduct(product Product) Product {
	if product.ID == "" {
		product.ID = shop.ProductID(s.salla.newID(productIDs))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.products[product.ID] = product
	return product
}

func (s *Shop) productDetails(r *http.Request) (Call, replyJSON) {
	call := Call{Kind: ProductDetails, Product: shop.ProductID(r.PathValue("id"))}
	product, ok := lookUp(s, s.products, call.Product)
	if !ok {
		return call, notFound()
	}
	return call, success(struct {
		ID    numeral `json:"id"`
		Name  string  `json:"name"`
		Image string  `json:"main_image"`
	}{numeral(product.ID), product.Name, product.ImageURL})
}
