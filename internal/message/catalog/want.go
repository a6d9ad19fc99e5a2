package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// How long a name or a language serves before Want reads it again. The gate reads a product's stock by itself.
const (
	productServes  = 7 * 24 * time.Hour
	customerServes = 24 * time.Hour
)

// Want queues a read, for when the store has quota to spare, of the subjects that are unknown or were read long ago.
func (c *Catalog) Want(ctx context.Context, tx pgx.Tx, store shop.StoreID, s shop.Subjects) error {
	now := c.config.Now()
	kinds, ids := columnsOf(toRead(s))
	// The filter keeps a popular product's row from being locked by every cart.
	_, err := tx.Exec(ctx, `
		INSERT INTO details (store_id, kind, id, due_at)
		SELECT DISTINCT $1, kind, id, $4::timestamptz FROM `+subjectsSQL+`
		WHERE NOT coalesce((
			SELECT due_at IS NOT NULL OR fresh_until > $4 OR read_at > CASE d.kind WHEN 'product' THEN $5::timestamptz ELSE $6 END
			FROM details d WHERE store_id = $1 AND d.kind = t.kind AND d.id = t.id), false)
		ORDER BY kind, id
		ON CONFLICT (store_id, kind, id) DO UPDATE SET due_at = coalesce(details.due_at, $4) WHERE details.fresh_until <= $4`,
		store, kinds, ids, now, now.Add(-productServes), now.Add(-customerServes))
	if err != nil {
		return fmt.Errorf("queue details: %w", err)
	}
	return nil
}

// Watch has some products read as soon as their last read is stale, and then again and again until a time. A read that
// finds news puts a shop.WatchedProductChanged in the inbox.
func (c *Catalog) Watch(ctx context.Context, tx pgx.Tx, store shop.StoreID, products []shop.ProductID, until time.Time) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO details (store_id, kind, id, due_at, watched_until) SELECT $1, $2, id, $4, $5 FROM unnest($3::text[]) id
		ON CONFLICT (store_id, kind, id) DO UPDATE
		SET watched_until = greatest(details.watched_until, $5), due_at = least(details.due_at, greatest($4, details.fresh_until))`,
		store, Product, sliceutil.Strings(sliceutil.SortedSet(products)), c.config.Now(), until)
	if err != nil {
		return fmt.Errorf("watch products: %w", err)
	}
	return nil
}

// Refresh has the stale ones among some subjects read now, and waits a little for that. It leaves the reads to the queue,
// so that carts which want one product at the same moment share one read. It returns early if the store has no quota for
// the purpose. A read that fails or is late is no error: what is known then simply stays as it was.
func (c *Catalog) Refresh(ctx context.Context, store shop.StoreID, s shop.Subjects, purpose shop.Purpose) error {
	return c.refresh(ctx, store, toRead(s), purpose)
}

func (c *Catalog) refresh(ctx context.Context, store shop.StoreID, subjects []subject, purpose shop.Purpose) error {
	deadline := time.Now().Add(c.config.Patience)
	for queued := false; len(subjects) > 0 && time.Now().Before(deadline); queued = true {
		if queued {
			queue.Sleep(ctx, c.config.Poll/2)
		}
		stale, err := c.staleLooks.Do(ctx, struct{}{}, staleLook{store, subjects})
		if err != nil {
			return fmt.Errorf("look for stale details: %w", err)
		}
		subjects = nil
		for _, s := range stale {
			if !queued || s.Due { // a read that the store has put off is not waited for
				subjects = append(subjects, s.subject)
			}
		}
		if len(subjects) == 0 {
			break
		}
		if allowed, err := c.config.Reader.Allowance(ctx, store, purpose); err != nil || allowed.Calls == 0 {
			return err
		}
		if !queued && slices.ContainsFunc(stale, func(s staleSubject) bool { return !s.Due || s.Purpose != purpose }) {
			if _, err := c.hurries.Do(ctx, urgency{store, purpose}, subjects); err != nil {
				return fmt.Errorf("queue details: %w", err)
			}
		}
	}
	return nil
}

// staleSubject is a subject that has no fresh read.
type staleSubject struct {
	subject
	Due     bool         // a read of it is due, or under way
	Purpose shop.Purpose // of that read
}

// staleLook asks which of a store's subjects are stale.
type staleLook struct {
	store    shop.StoreID
	subjects []subject
}

// findStale answers several callers in one query.
func (c *Catalog) findStale(ctx context.Context, _ struct{}, looks []staleLook) ([][]staleSubject, error) {
	var (
		callers  []int
		stores   []string
		subjects []subject
	)
	for i, look := range looks {
		for _, s := range look.subjects {
			callers, stores, subjects = append(callers, i), append(stores, string(look.store)), append(subjects, s)
		}
	}
	kinds, ids := columnsOf(subjects)
	stale := make([][]staleSubject, len(looks))
	_, err := db.Lookup(ctx, c.config.Pool, func(row pgx.CollectableRow) (s staleSubject, err error) {
		var caller int
		err = row.Scan(&caller, &s.Kind, &s.ID, &s.Due, &s.Purpose)
		stale[caller] = append(stale[caller], s)
		return s, err
	}, `
		SELECT caller, t.kind, t.id, coalesce(d.due_at <= $5, false), coalesce(d.purpose, '')
		FROM unnest($1::int[], $2::text[], $3::text[], $4::text[]) AS t (caller, store, kind, id) LEFT JOIN LATERAL (
			SELECT due_at, fresh_until, purpose FROM details WHERE store_id = store AND kind = t.kind AND id = t.id LIMIT 1) d ON true
		WHERE NOT coalesce(d.fresh_until > $5, false)`, callers, stores, kinds, ids, c.config.Now())
	return stale, err
}

// urgency is for what purpose a store's subjects are read.
type urgency struct {
	store   shop.StoreID
	purpose shop.Purpose
}

// hurry makes the reads of some subjects due now, unless one has been made meanwhile.
func (c *Catalog) hurry(ctx context.Context, u urgency, subjects [][]subject) ([]struct{}, error) {
	kinds, ids := columnsOf(slices.Concat(subjects...))
	_, err := c.config.Pool.Exec(ctx, `
		INSERT INTO details (store_id, kind, id, due_at, purpose)
		SELECT DISTINCT $1, kind, id, $4::timestamptz, $5 FROM `+subjectsSQL+` ORDER BY kind, id
		ON CONFLICT (store_id, kind, id) DO UPDATE
		SET due_at = least(details.due_at, $4), purpose = CASE details.purpose WHEN $6 THEN details.purpose ELSE $5 END
		WHERE details.fresh_until <= $4`, u.store, kinds, ids, c.config.Now(), u.purpose, shop.ForGate)
	return make([]struct{}, len(subjects)), err
}
