package retention

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/idempotency"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Request names the shopper to export or erase.
type Request struct {
	Address  string          `json:"address" doc:"A phone number, however it was typed, or an email address."`
	Customer shop.CustomerID `json:"customer,omitempty" maxLength:"64" doc:"The customer's id in the store. Required if several have the address."`
}

// prepare checks a request, and makes sure that all of the store's events can be searched.
func (k Keeper) prepare(
	ctx context.Context, pool *pgxpool.Pool, store shop.StoreID, request Request,
) (shop.Address, workflow.ShopperQuery, error) {
	address, err := consent.ParseTyped(request.Address)
	if err != nil {
		return "", workflow.ShopperQuery{}, err
	}
	customer := shop.CustomerID(shop.Digits(strings.TrimSpace(string(request.Customer))))
	query := workflow.ShopperQuery{Address: address.Identifier(k.Hasher, store), Customer: customer}
	return address, query, k.Inbox.FinishIndexing(ctx, pool, store, k.Consents)
}

// Erase deletes all that Export returns. It leaves the hashes of the shopper's own
// identifiers, so that no sweep or event brings them back.
func (k Keeper) Erase(ctx context.Context, store shop.StoreID, request Request, actor string) error {
	return k.LongWork.Run(ctx, store, longwork.Write, func(pool *pgxpool.Pool) error { return k.erase(ctx, pool, store, request, actor) })
}

func (k Keeper) erase(ctx context.Context, pool *pgxpool.Pool, store shop.StoreID, request Request, actor string) error {
	_, query, err := k.prepare(ctx, pool, store, request)
	if err != nil {
		return err
	}
	return longwork.Tx(ctx, pool, store, func(tx pgx.Tx) error {
		if err := k.Inbox.Suspend(ctx, tx, store); err != nil {
			return err
		}
		erased, err := k.Engine.Erase(ctx, tx, store, query)
		if err != nil {
			return err
		}
		if err := k.Inbox.Erase(ctx, tx, store, erased.EventNames); err != nil {
			return err
		}
		if err := k.Hooks.Erase(ctx, tx, store, erased.People); err != nil {
			return err
		}
		if err := idempotency.Erase(ctx, tx, store); err != nil {
			return err
		}
		var writes pgx.Batch
		writes.Queue(`DELETE FROM details WHERE store_id = $1 AND kind = 'customer' AND id = $2`, store, erased.Customer)
		if err := db.DeleteBy(ctx, tx, &writes, store, "identifier", sliceutil.Strings(erased.People), "consents"); err != nil {
			return err
		}
		// This comes last, since its opt-outs are events for the feed that was just cleared.
		return k.Consents.Erase(ctx, tx, store, consent.Erasure{
			People: erased.People, Customer: erased.Customer.Identifier(k.Hasher, store), OfCustomer: erased.IsCustomer,
			Carts: erased.Reminded, Actor: actor,
		})
	})
}
