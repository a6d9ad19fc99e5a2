package view

import (
	"context"
	"errors"

	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/shop"
)

// Quotas tells how many calls a store's platform still allows.
type Quotas interface {
	Status(ctx context.Context, store shop.StoreID) (shop.Quota, error)
}

// Connection is the state of Awda's connection to a store's platform.
type Connection struct {
	Grant         tenant.Authorization
	Quota         shop.Quota
	Subscriptions *reconcile.Subscriptions // nil until the store's webhooks have been checked
}

// Connection returns the state of a store's token, quota and webhooks.
func (r Reader) Connection(ctx context.Context, store shop.StoreID) (c Connection, err error) {
	if c.Grant, err = r.config.Stores.Authorization(ctx, store); err != nil {
		return c, err
	}
	if c.Quota, err = r.config.Quotas.Status(ctx, store); err != nil {
		return c, err
	}
	subscriptions, err := r.config.Reconciler.LastSubscriptions(ctx, store)
	if errors.Is(err, shop.ErrNotFound) {
		return c, nil
	}
	c.Subscriptions = &subscriptions
	return c, err
}

// Channels lists a store's connected channels. A callback URL holds a secret token, so only a caller who may connect channels gets it.
func (r Reader) Channels(ctx context.Context, caller access.Caller, store shop.StoreID) ([]tenant.Channel, error) {
	channels, err := r.config.Stores.Channels(ctx, store)
	if !caller.May("connect-channel") {
		for i := range channels {
			channels[i].CallbackURL = ""
		}
	}
	return channels, err
}
