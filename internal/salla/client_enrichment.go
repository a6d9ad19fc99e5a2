package salla

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/shop"
)

// Product reads a product's name and image. It fails with shop.ErrNotFound only
// if Salla itself says that there is no such product.
func (c *Client) Product(ctx context.Context, store shop.StoreID, id shop.ProductID) (_ shop.Product, err error) {
	defer wrap(&err, "read product")
	data, err := c.details(ctx, store, string(id), request{path: "/products", scope: readProducts, cost: oneCall(shop.ForEnrichment)})
	if err != nil {
		return shop.Product{}, err
	}
	name := readName(data.Get("name"))
	if name == "" {
		return shop.Product{}, unreadableError("name")
	}
	return shop.Product{Name: name, ImageURL: readImage(data)}, nil
}

func readImage(product gjson.Result) string {
	return cmp.Or(
		readURL(product.Get("main_image")),
		readURL(product.Get("images.#(main==true).url")),
		readURL(product.Get("thumbnail")),
		readURL(product.Get("images.0.url")),
	)
}

// Customer reads a customer's preferences. It fails with shop.ErrNotFound only
// if Salla itself says that there is no such customer.
func (c *Client) Customer(ctx context.Context, store shop.StoreID, id shop.CustomerID) (_ shop.Customer, err error) {
	defer wrap(&err, "read customer")
	data, err := c.details(ctx, store, string(id), request{
		path:  "/customers",
		query: url.Values{"fields[]": {"is_notifications_enabled"}},
		scope: readCustomers,
		cost:  quota.Cost{Purpose: shop.ForEnrichment, Calls: 1, Customers: true},
	})
	if err != nil {
		return shop.Customer{}, err
	}
	return shop.Customer{Language: readLanguage(data.Get("lang")), Notifications: readNotifications(data)}, nil
}

func readLanguage(v gjson.Result) shop.Language {
	switch language := shop.Language(strings.ToLower(readCode(v))); language {
	case shop.Arabic, shop.English:
		return language
	default:
		return ""
	}
}
