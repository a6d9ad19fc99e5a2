package salla

import (
	"context"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/shop"
)

// Customer reads a customer's preferences and groups. It fails with shop.ErrNotFound only
// if Salla itself says that there is no such customer.
func (c *Client) Customer(ctx context.Context, store shop.StoreID, id shop.CustomerID, purpose shop.Purpose) (_ shop.Customer, err error) {
	defer wrap(&err, "read customer")
	data, err := c.details(ctx, store, string(id), request{
		path:  "/customers",
		query: url.Values{"fields[]": {"is_notifications_enabled"}},
		scope: readCustomers,
		cost:  quota.Cost{Purpose: purpose, Calls: 1, Customers: true},
	})
	if err != nil {
		return shop.Customer{}, err
	}
	return shop.Customer{
		Language: readLanguage(data.Get("lang")), Notifications: readNotifications(data), Groups: readIDs[shop.GroupID](data.Get("groups")),
	}, nil
}

// Groups lists all of a store's groups of customers.
func (c *Client) Groups(ctx context.Context, store shop.StoreID, purpose shop.Purpose) (_ []shop.Named, err error) {
	defer wrap(&err, "list customer groups")
	return list[shop.Named]{
		request: request{path: "/customers/groups", scope: readCustomers, cost: quota.Cost{Purpose: purpose, Calls: 1, Customers: true}},
		perPage: namesPerPage,
		readRow: readNamed,
	}.all(ctx, c, store, maxNamePages)
}

func readLanguage(v gjson.Result) shop.Language {
	switch language := shop.Language(strings.ToLower(readCode(v))); language {
	case shop.Arabic, shop.English:
		return language
	default:
		return ""
	}
}
