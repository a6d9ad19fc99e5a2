package retention

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Request names the shopper to export or erase.
type Request struct {
	Address  string          `json:"address" doc:"A phone number, however it was typed, or an email address."`
	Customer shop.CustomerID `json:"customer,omitempty" maxLength:"64" doc:"The store's customer id. Required if several have the address."`
}

// prepare checks a request, and finishes indexing the store's events, so that a search for the shopper misses none.
func (s Service) prepare(
	ctx context.Context, pool *pgxpool.Pool, store shop.StoreID, request Request,
) (shop.Address, workflow.ShopperQuery, error) {
	address, err := consent.ParseTyped(request.Address)
	if err != nil {
		return "", workflow.ShopperQuery{}, err
	}
	customer := shop.CustomerID(shop.LatinDigits(strings.TrimSpace(string(request.Customer))))
	query := workflow.ShopperQuery{Address: address.Identifier(s.Hasher, store), Customer: customer}
	return address, query, s.Inbox.FinishIndexing(ctx, pool, store, s.Consents)
}

// Erase deletes all that Export returns. It leaves the hashes of the shopper's own
// identifiers, so that no sweep or event brings them back.
func (s Service) Erase(ctx context.Context, store shop.StoreID, request Request, actor string) error {
	return s.LongWork.Run(ctx, store, longwork.Write, func(pool *pgxpool.Pool) error { return s.erase(ctx, pool, store, request, actor) })
}

func (s Service) erase(ctx context.Context, pool *pgxpool.Pool, store shop.StoreID, request Request, actor string) error {
	_, query, err := s.prepare(ctx, pool, store, request)
	if err != nil {
		return err
	}
	return longwork.Tx(ctx, pool, store, func(tx pgx.Tx) error {
		// The order of the locks is fixed: the store's long work, its inbox, the shopper's people and carts, and then any rows.
		if err := s.Inbox.Suspend(ctx, tx, store); err != nil {
			return err
		}
		shopper, err := s.Engine.Erase(ctx, tx, store, query)
		if err != nil {
			return err
		}
		shopper.Actor = actor
		for _, erase := range s.Owners.Erase {
			if err := erase(ctx, tx, store, shopper); err != nil {
				return err
			}
		}
		return nil
	})
}
