package salla

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const (
	namesPerPage = 60
	maxNamePages = 20
)

// Product reads a product. It fails with shop.ErrNotFound only if Salla itself says that there is no such product.
func (c *Client) Product(ctx context.Context, store shop.StoreID, id shop.ProductID, purpose shop.Purpose) (_ shop.Product, err error) {
	defer wrap(&err, "read product")
	data, err := c.details(ctx, store, string(id), request{path: "/products", scope: readProducts, cost: oneCall(purpose)})
	if err != nil {
		return shop.Product{}, err
	}
	return shop.Product{
		Name: readName(data.Get("name")), ImageURL: readImage(data), Stock: readStock(data), Price: readPrice(data),
		Discounted: isDiscounted(data), Categories: readProductCategories(data.Get("categories")),
	}, nil
}

// readImage passes over the videos among a product's images.
func readImage(product gjson.Result) string {
	images := slices.DeleteFunc(product.Get("images").Array(), func(image gjson.Result) bool { return image.Get("type").Str == "video" })
	var marked, anyImage string
	for _, image := range slices.Backward(images) {
		if anyImage = cmp.Or(readURL(image.Get("url")), anyImage); isTrue(image.Get("main")) {
			marked = readURL(image.Get("url"))
		}
	}
	return cmp.Or(readURL(product.Get("main_image")), marked, readURL(product.Get("thumbnail")), anyImage)
}

// readStock goes by the status and by is_available. The quantity proves nothing, since stock may be unlimited or kept by branch.
func readStock(product gjson.Result) shop.Stock {
	status, available := readCode(product.Get("status")), product.Get("is_available")
	switch {
	case isOffSale(status), isFalse(available):
		return shop.SoldOut
	case status == "sale", status == "" && isTrue(available):
		return shop.InStock
	default:
		return shop.StockUnknown
	}
}

func isOffSale(status string) bool { return status != "" && status != "sale" }

// readPrice returns the price with tax. It does not fall back on the price before tax unless the product has none, since
// one reading of each would look like a drop.
func readPrice(product gjson.Result) shop.Money {
	price := readMoney(product.Get("taxed_price"), "")
	if price == (shop.Money{}) && !isTrue(product.Get("with_tax")) {
		price = readMoney(product.Get("price"), "")
	}
	if !isPositive(price) {
		return shop.Money{} // Salla writes 0 for a price that is not set
	}
	return price
}

// isDiscounted compares the two prices, since a product may keep a sale_price after its sale has ended.
func isDiscounted(product gjson.Result) bool {
	price := readMoney(product.Get("price"), "")
	return isPositive(price) && price.Less(readMoney(product.Get("regular_price"), ""))
}

func isPositive(m shop.Money) bool { return shop.Money{Amount: "0", Currency: m.Currency}.Less(m) }

// readProductCategories lists a product's categories and their parents, which it may not list itself.
func readProductCategories(categories gjson.Result) []shop.CategoryID {
	ids := readIDs[shop.CategoryID](categories)
	for _, category := range categories.Array() {
		if parent, _ := readID[shop.CategoryID](category.Get("parent_id")); ids != nil && parent != "" && !slices.Contains(ids, parent) {
			ids = append(ids, parent)
		}
	}
	return ids
}

// FindProducts returns the first page of the products whose name or SKU has a word.
func (c *Client) FindProducts(ctx context.Context, store shop.StoreID, word string) (_ []shop.Named, err error) {
	defer wrap(&err, "find products")
	search := request{path: "/products", query: url.Values{}, scope: readProducts, cost: oneCall(shop.ForVerification)}
	if word != "" {
		search.query.Set("keyword", word)
	}
	page, err := list[shop.Named]{request: search, perPage: namesPerPage, readRow: readNamed}.page(ctx, c, store, 1)
	return page.Rows, err
}

// Categories lists all of a store's categories, at every depth. One may come twice.
func (c *Client) Categories(ctx context.Context, store shop.StoreID, purpose shop.Purpose) (_ []shop.Category, err error) {
	defer wrap(&err, "list categories")
	trees, err := list[[]shop.Category]{
		request: request{path: "/categories", query: url.Values{"with": {"items"}}, scope: readCategories, cost: oneCall(purpose)},
		perPage: namesPerPage,
		readRow: func(row gjson.Result) ([]shop.Category, error) { return readCategoryTree(row, "") },
	}.all(ctx, c, store, maxNamePages)
	return slices.Concat(trees...), err
}

// readCategoryTree returns a category and all those under it.
func readCategoryTree(row gjson.Result, under shop.CategoryID) ([]shop.Category, error) {
	named, err := readNamed(row)
	if err != nil {
		return nil, err
	}
	parent, _ := readID[shop.CategoryID](row.Get("parent_id"))
	tree := []shop.Category{{ID: shop.CategoryID(named.ID), Name: named.Name, Parent: cmp.Or(parent, under)}}
	for _, child := range first(row, "items", "sub_categories").Array() {
		branch, err := readCategoryTree(child, tree[0].ID)
		if err != nil {
			return nil, err
		}
		tree = append(tree, branch...)
	}
	return tree, nil
}

func readNamed(row gjson.Result) (shop.Named, error) {
	id, err := requireID[string](row, "id")
	return shop.Named{ID: id, Name: readName(row.Get("name"))}, err
}
