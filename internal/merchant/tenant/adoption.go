package tenant

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// ErrTestEnded refuses to adopt a group of an A/B test that is no longer running.
var ErrTestEnded = errors.New("that A/B test has ended")

// Adopt ends a running A/B test: it publishes the policy in force with one group's steps as its own, and returns the new
// version. The test is named by any of its versions, so that nobody adopts from a test that began after they looked.
// The store's draft is left as it is.
func (s *Stores) Adopt(ctx context.Context, store shop.StoreID, test int, variant string, edition Edition) (int, error) {
	return s.publish(ctx, store, edition, func(tx pgx.Tx) (policy.Document, error) {
		inForce, err := s.runningTest(ctx, tx, store, test)
		if err != nil {
			return policy.Document{}, err
		}
		adopted, ok := inForce.Adopt(variant)
		if !ok {
			return policy.Document{}, shop.Refuse("variant", policy.ErrUnknownVariant)
		}
		return adopted, nil
	})
}

// runningTest returns the document in force, if every version since the numbered one has carried that one's test on.
func (s *Stores) runningTest(ctx context.Context, tx pgx.Tx, store shop.StoreID, number int) (*policy.Document, error) {
	current, err := s.config.Policies.Current(ctx, tx, store)
	if err != nil {
		return nil, err
	}
	if number < 1 || number > current.Number {
		return nil, fmt.Errorf("A/B test: %w", shop.ErrNotFound)
	}
	versions, err := s.config.Policies.List(ctx, tx, store, math.MaxInt32, current.Number-number+1)
	if err != nil {
		return nil, err
	}
	tested := &versions[len(versions)-1].Document
	if !tested.HasTest() {
		return nil, fmt.Errorf("A/B test: %w", shop.ErrNotFound)
	}
	for _, version := range versions {
		if !version.Document.ContinuesTest(tested) {
			return nil, ErrTestEnded
		}
	}
	return &current.Document, nil
}
