package outgoing_test

import (
	"encoding/base64"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/internal/testkit/pgtest"
)

// PostgreSQL reads part of a feed's cursor. Whatever it holds, it is refused as bad or leads to a good one.
func FuzzFeedCursors(f *testing.F) {
	f.Add(`{"seen":"3:9:4,5","until":"9:12:","after":{"tx":10,"cart":"7","n":2},"since":"2026-03-01T12:00:00Z"}`)
	f.Add(`{"seen":"9:3:","after":{"tx":18446744073709551615}}`)
	f.Add(`{"since":"2026-03-01T12:00:00+24:00"}`)
	pool := pgtest.Pool(f)
	f.Fuzz(func(t *testing.T, position string) {
		follow := func(cursor string) (next string, err error) {
			query := feed.Query{Types: feed.Types(), Limit: 1}
			if paging.Decode(cursor, &query.Cursor) != nil {
				return "", feed.ErrBadCursor
			}
			err = db.Tx(t.Context(), pool, func(tx pgx.Tx) error {
				page, err := feed.Feed{}.Read(t.Context(), tx, "store", query)
				if err == nil {
					next, err = paging.Encode(page.Next)
				}
				return err
			})
			return next, err
		}
		next, err := follow(base64.RawURLEncoding.EncodeToString([]byte(position)))
		if errors.Is(err, feed.ErrBadCursor) {
			return
		}
		if _, nextErr := follow(next); err != nil || nextErr != nil {
			t.Errorf("got %v, and for the next page %v", err, nextErr)
		}
	})
}
