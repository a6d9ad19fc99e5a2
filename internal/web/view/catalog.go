package view

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// ProductStock is whether one of a cart's products could be bought, as recorded with the last decision that knew.
type ProductStock struct {
	Product shop.ProductID `json:"product"`
	Stock   shop.Stock     `json:"stock" enum:"in_stock,sold_out" doc:"Hidden and deleted products count as sold out."`
	ReadAt  time.Time      `json:"read_at"`
}

func latestStock(changes []cartview.Change) []ProductStock {
	stock := []ProductStock{}
	for _, change := range slices.Backward(changes) {
		var recorded struct{ Facts policy.Facts }
		if json.Unmarshal(change.Facts, &recorded) != nil || recorded.Facts.Products == nil {
			continue
		}
		for _, p := range recorded.Facts.Products {
			if p.Stock != shop.StockUnknown {
				stock = append(stock, ProductStock{Product: p.ID, Stock: p.Stock, ReadAt: p.ReadAt})
			}
		}
		break
	}
	return stock
}

// Search returns some of a store's products, categories or groups of customers whose names have a word.
func (r Reader) Search(ctx context.Context, store shop.StoreID, kind catalog.Kind, word string) ([]shop.Named, error) {
	return r.config.Catalog.Search(ctx, store, kind, word)
}

// Names returns the names that are known of some products, categories or groups, by id.
func (r Reader) Names(ctx context.Context, store shop.StoreID, kind catalog.Kind, ids []string) (map[string]string, error) {
	return r.config.Catalog.Names(ctx, store, kind, ids)
}
