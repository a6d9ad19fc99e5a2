package policy

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Version is a published document. It never changes.
type Version struct {
	Number      int
	Document    Document
	Author      string
	Note        string
	PublishedAt time.Time
	Season      int64 // whose start or end published it; zero if a person did
	ReturnsTo   int   // at a season's end: the version from before that season

	// These are set only in the version that Current returns.
	Earlier     EarlierTexts `db:"-"`
	UnpaidSince time.Time    `db:"-"` // when reminders to pay were last switched on; zero if they are off
}

// versionsSearched is how many versions back Current looks for a WhatsApp text that may stand in for a changed one.
const versionsSearched = 50

// Versions keeps the versions of every store in one database. Its zero value is
// ready for use.
type Versions struct {
	latest sync.Map // shop.StoreID → *Version, so that a document is decoded once
}

// Publish stores a version whose document Parse or Default made, and returns the
// number that it gets.
func (*Versions) Publish(ctx context.Context, tx pgx.Tx, store shop.StoreID, v Version) (int, error) {
	if err := db.LockStore(ctx, tx, store, "policy"); err != nil {
		return 0, fmt.Errorf("publish a policy: %w", err)
	}
	var number int
	err := tx.QueryRow(ctx, `
		INSERT INTO policies (store_id, version, document, author, note, published_at, season_id, returns_to)
		SELECT $1, coalesce(max(version), 0) + 1, $2, $3, $4, $5, $6, $7 FROM policies WHERE store_id = $1
		RETURNING version`, store, v.Document, v.Author, v.Note, v.PublishedAt, v.Season, v.ReturnsTo).Scan(&number)
	if err != nil {
		return 0, fmt.Errorf("publish a policy: %w", err)
	}
	return number, nil
}

// Current returns the store's latest version, or shop.ErrNotFound. Callers share
// the result and must not change it.
func (v *Versions) Current(ctx context.Context, tx pgx.Tx, store shop.StoreID) (*Version, error) {
	head, err := db.One(ctx, tx, pgx.RowToStructByNameLax[Version],
		`SELECT version AS number, published_at FROM policies WHERE store_id = $1 ORDER BY version DESC LIMIT 1`, store)
	if err != nil {
		return nil, err
	}
	// The time is compared too, because a cached version may come from a transaction that was rolled back, and its number
	// may have been used again.
	entry, _ := v.latest.Load(store)
	if cached, ok := entry.(*Version); ok && cached.Number == head.Number && cached.PublishedAt.Equal(head.PublishedAt) {
		return cached, nil
	}
	versions, err := v.List(ctx, tx, store, head.Number, 1+versionsSearched)
	if err != nil {
		return nil, err
	}
	current, before := versions[0], versions[1:]
	if current.ReturnsTo != 0 { // a season's greetings must not outlast it, even as stand-ins
		before = sliceutil.WithoutFunc(before, func(v Version) bool { return v.Number > current.ReturnsTo })
	}
	current.Earlier = current.Document.EarlierTexts(sliceutil.Map(before, func(v Version) *Document { return &v.Document }))
	if current.Document.RemindsToPay() {
		if current.UnpaidSince, err = db.One(ctx, tx, pgx.RowTo[time.Time], unpaidSinceSQL, store, current.Number); err != nil {
			return nil, err
		}
	}
	v.latest.Store(store, &current)
	return &current, nil
}

const unpaidSinceSQL = `
	SELECT min(published_at) FROM policies WHERE store_id = $1 AND version > (
		SELECT coalesce(max(version), 0) FROM policies WHERE store_id = $1 AND version < $2 AND document -> 'unpaid_steps' -> 0 IS NULL)`

// List returns up to limit of the store's versions, counting down from a number.
func (*Versions) List(ctx context.Context, tx pgx.Tx, store shop.StoreID, from, limit int) ([]Version, error) {
	return db.Collect(ctx, tx, pgx.RowToStructByPos[Version], `
		SELECT version, document, author, note, published_at, season_id, returns_to FROM policies
		WHERE store_id = $1 AND version <= $2::bigint ORDER BY version DESC LIMIT $3`, store, from, limit)
}

// DeleteStore deletes all of a store's versions, in the transaction that deletes the store.
func DeleteStore(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	_, err := tx.Exec(ctx, `DELETE FROM policies WHERE store_id = $1`, store)
	return err
}
