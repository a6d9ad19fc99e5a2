package conversation

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const (
	maxMediaBytes = 16 << 20
	mediaTimeout  = 25 * time.Second
)

// ErrMediaUnread says that a provider could not be asked for a file. It may be tried again.
var ErrMediaUnread = errors.New("the file could not be fetched from the provider")

// Media fetches an entry's file from the account that received it. Awda keeps no copy. It returns shop.ErrNotFound,
// providers.ErrMediaGone, providers.ErrMediaTooLarge or ErrMediaUnread if it cannot.
func (s Service) Media(ctx context.Context, store shop.StoreID, id ID, entry int) (providers.MediaFile, error) {
	type stored struct {
		Account shop.AccountID
		Sealed  []byte
	}
	media, err := db.One(ctx, s.Pool, pgx.RowToStructByPos[stored], `
		SELECT account_id, sealed_media FROM conversation_entries
		WHERE store_id = $1 AND cart_id = (SELECT cart_id FROM conversations WHERE store_id = $1 AND id = $2)
			AND conversation_id = $2 AND number = $3::bigint AND sealed_media IS NOT NULL`, store, id, entry)
	if err != nil {
		return providers.MediaFile{}, err
	}
	mediaID, sealErr := unseal(s.Sealer, store, media.Sealed)
	account, accountErr := s.Stores.Account(ctx, store, media.Account)
	if err := errors.Join(sealErr, accountErr); err != nil {
		return providers.MediaFile{}, err
	}
	fetcher, ok := account.Sender.(providers.MediaFetcher)
	if !ok {
		return providers.MediaFile{}, providers.ErrMediaGone
	}
	ctx, cancel := context.WithTimeout(ctx, mediaTimeout)
	defer cancel()
	file, err := fetcher.FetchMedia(ctx, mediaID, maxMediaBytes)
	if err != nil && !errors.Is(err, providers.ErrMediaGone) && !errors.Is(err, providers.ErrMediaTooLarge) {
		s.Logger.Warn("cannot fetch a file", "store", store, "conversation", id, "error", err)
		return file, ErrMediaUnread
	}
	return file, err
}
