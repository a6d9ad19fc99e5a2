package picture

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const (
	// A media id lasts 30 days. If renewing one fails, it goes on being used until a day before that.
	renewAfter = 25 * 24 * time.Hour
	usableFor  = 29 * 24 * time.Hour

	// leaseMargin is the time to store an outcome, after the time limit on finding it out.
	leaseMargin = 2 * time.Second
)

// retryAfter is how long a fault is remembered. Those of the file itself last longer than those of a host or of Meta.
func retryAfter(reason providers.NoPicture) time.Duration {
	switch reason {
	case providers.PictureTooLarge, providers.PictureUnreadable, providers.PictureForbidden:
		return 6 * time.Hour
	case providers.PictureRefused:
		return time.Hour
	default:
		return 10 * time.Minute
	}
}

const whereKey = ` WHERE store_id = $1 AND account_id = $2 AND url_digest = $3`

func digest(url string) []byte {
	sum := sha256.Sum256([]byte(url))
	return sum[:]
}

type state struct {
	Due    bool // it should be uploaded, for the first time or again
	Leased bool // some process is doing that
	Usable bool
}

// worthWaiting reports whether a message should wait for an upload. While one is under way, Due says nothing: the upload
// may have begun after the caller read the clock, and would then not seem due yet.
func (s state) worthWaiting() bool {
	if s.Leased {
		return !s.Usable
	}
	return s.Due
}

func (u *Uploads) state(ctx context.Context, key Key) (state, error) {
	s, err := db.One(ctx, u.config.Pool, pgx.RowToStructByPos[state], `
		SELECT due_at <= $4, coalesce(lease_until > now(), false), coalesce(usable_until > $4, false) FROM pictures`+whereKey,
		key.Store, key.Account, digest(key.URL), u.config.Now())
	if errors.Is(err, shop.ErrNotFound) {
		return state{Due: true}, nil
	}
	return s, err
}

// claim takes the right to upload a picture, and returns when that ends. It returns shop.ErrNotFound if another process
// has that right, or has just used it.
func (u *Uploads) claim(ctx context.Context, key Key) (lease time.Time, err error) {
	return db.One(ctx, u.config.Pool, pgx.RowTo[time.Time], `
		INSERT INTO pictures AS p (store_id, account_id, url_digest, due_at, lease_until) VALUES ($1, $2, $3, $4, now() + $5::interval)
		ON CONFLICT (store_id, account_id, url_digest) DO UPDATE SET lease_until = excluded.lease_until
		WHERE p.due_at <= $4 AND coalesce(p.lease_until <= now(), true)
		RETURNING lease_until`, key.Store, key.Account, digest(key.URL), u.config.Now(), u.config.Timeout+leaseMargin)
}

func (u *Uploads) saveUpload(ctx context.Context, key Key, lease time.Time, id string) error {
	now := u.config.Now()
	_, err := u.config.Pool.Exec(ctx, `
		UPDATE pictures SET media_id = $5, usable_until = $6, due_at = $7, fault = '', lease_until = NULL`+whereKey+` AND lease_until = $4`,
		key.Store, key.Account, digest(key.URL), lease, id, now.Add(usableFor), now.Add(renewAfter))
	return err
}

func (u *Uploads) saveFault(ctx context.Context, key Key, lease time.Time, reason providers.NoPicture) error {
	_, err := u.config.Pool.Exec(ctx, `UPDATE pictures SET fault = $5, due_at = $6, lease_until = NULL`+whereKey+` AND lease_until = $4`,
		key.Store, key.Account, digest(key.URL), lease, reason, u.config.Now().Add(retryAfter(reason)))
	return err
}

// Lookup returns each picture as Prepare has left it, by its URL. It never waits for one, and passes over empty URLs.
func (u *Uploads) Lookup(
	ctx context.Context, q db.Querier, store shop.StoreID, account shop.AccountID, urls []string,
) (map[string]providers.Picture, error) {
	pictures := map[string]providers.Picture{}
	if urls = sliceutil.Without(sliceutil.SortedSet(urls), []string{""}); len(urls) == 0 {
		return pictures, nil
	}
	rows, err := db.Collect(ctx, q, pgx.RowToStructByPos[providers.Picture], `
		SELECT CASE WHEN usable_until > $5 THEN media_id ELSE '' END, wanted.url, coalesce(fault, '')
		FROM unnest($3::text[], $4::bytea[]) AS wanted (url, digest)
		LEFT JOIN LATERAL (SELECT * FROM pictures WHERE store_id = $1 AND account_id = $2 AND url_digest = digest LIMIT 1) p ON true`,
		store, account, urls, sliceutil.Map(urls, digest), u.config.Now())
	if err != nil {
		return nil, fmt.Errorf("look pictures up: %w", err)
	}
	for _, row := range rows {
		if row.ID == "" {
			pictures[row.URL] = providers.Picture{Missing: cmp.Or(row.Missing, providers.PictureNotReady)}
		} else {
			pictures[row.URL] = providers.Picture{ID: row.ID, URL: row.URL}
		}
	}
	return pictures, nil
}

// Withdraw keeps an upload out of messages, since the service has refused one that had it. The picture is uploaded
// afresh after a while. If that has happened already, the new upload stays.
func (u *Uploads) Withdraw(ctx context.Context, tx pgx.Tx, store shop.StoreID, refused providers.Picture) error {
	_, err := tx.Exec(ctx, `
		UPDATE pictures SET media_id = NULL, usable_until = NULL, fault = $4, due_at = $5
		WHERE store_id = $1 AND url_digest = $2 AND media_id = $3`,
		store, digest(refused.URL), refused.ID, providers.PictureRefused, u.config.Now().Add(retryAfter(providers.PictureRefused)))
	return err
}

// Prune deletes the uploads that no message has wanted since long after they ran out.
func Prune(ctx context.Context, p db.Pruner, before shop.Cutoffs) error {
	return p.DeleteWhere(ctx, "pictures", `greatest(due_at, usable_until) < $2`, before.Events)
}

// Purge deletes all of a store's uploads.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "pictures") }
