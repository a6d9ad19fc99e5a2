package tenant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/db"
	"github.com/awda/awda/workflow/shop"
)

const callsPerTokenRead = 256

var errNoGrant = errors.New("the store is not connected")

// AccessToken returns the token for a call to the store. Concurrent calls share
// one query, and none gets a token older than the call itself.
func (s *Stores) AccessToken(ctx context.Context, store shop.StoreID) (string, error) {
	token, err := s.tokens.Do(ctx, store, struct{}{})
	if err == nil && token == "" {
		return "", errNoGrant
	}
	return token, err
}

func (s *Stores) readToken(ctx context.Context, store shop.StoreID, callers []struct{}) ([]string, error) {
	sealed, err := db.One(ctx, s.config.Pool, pgx.RowTo[[]byte], `SELECT sealed_grant FROM stores WHERE id = $1`, store)
	if err != nil {
		return nil, fmt.Errorf("load the store's token: %w", err)
	}
	var grant shop.Grant
	if sealed != nil {
		plain, err := s.config.Sealer.Open(store, sealed)
		if err == nil {
			err = json.Unmarshal(plain, &grant)
		}
		if err != nil {
			return nil, fmt.Errorf("open the store's token: %w", err)
		}
	}
	return slices.Repeat([]string{grant.AccessToken}, len(callers)), nil
}
