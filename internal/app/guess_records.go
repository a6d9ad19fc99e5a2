package app

import (
	"context"
	"errors"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/salla/guess"
	"github.com/awda/awda/shop"
)

// guessRecords implements [guess.Records] by asking each record's owner.
type guessRecords struct{ *parts }

func (r guessRecords) Store(ctx context.Context, id shop.StoreID) (shop.Store, error) {
	return r.stores.Get(ctx, id)
}

func (r guessRecords) LastMatch(ctx context.Context, store shop.StoreID) (time.Time, error) {
	return r.optIns.LastMatch(ctx, store)
}

func (r guessRecords) UnmatchedPosts(ctx context.Context, store shop.StoreID, since time.Time) ([]guess.Post, error) {
	posts, err := r.optIns.UnmatchedPosts(ctx, store, since)
	return sliceutil.Map(posts, func(post optin.UnmatchedPost) guess.Post { return guess.Post(post) }), err
}

func (r guessRecords) LastActiveReads(ctx context.Context, store shop.StoreID, carts []shop.CartID) (map[shop.CartID]time.Time, error) {
	return r.engine.LastActiveReads(ctx, store, carts)
}

func (r guessRecords) VanishedHooks(ctx context.Context, store shop.StoreID) ([]string, error) {
	last, err := r.reconciler.LastSubscriptions(ctx, store)
	if errors.Is(err, shop.ErrNotFound) {
		return nil, nil
	}
	return last.Vanished(), err
}
