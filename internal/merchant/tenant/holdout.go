package tenant

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// SetHoldout publishes the policy in force with another size of holdout, and returns its version.
// The same size publishes nothing.
func (s *Stores) SetHoldout(ctx context.Context, store shop.StoreID, percent int, author string) (int, error) {
	if percent < 0 || percent > 100 {
		return 0, shop.Refuse("percent", shop.ErrOutOfRange(0, 100))
	}
	if current, err := s.Policy(ctx, store, Current); err != nil || current.Document.HoldoutPercent == percent {
		return current.Number, err
	}
	return s.publish(ctx, store, Edition{Author: author}, func(tx pgx.Tx) (policy.Document, error) {
		current, err := s.config.Policies.Current(ctx, tx, store)
		if err != nil {
			return policy.Document{}, err
		}
		document := current.Document
		document.HoldoutPercent = percent
		audit.Note(ctx, audit.Holdout, percent)
		return document, nil
	})
}
