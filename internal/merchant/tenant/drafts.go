package tenant

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Draft is a store's one unpublished policy. Whoever changes it names the revision
// that they saw, and gets ErrOvertaken if it has another by then.
type Draft struct {
	Revision int64 // zero before the first save
	BasedOn  int   // the version that it was made from
	Document policy.Document
	Author   string
	SavedAt  time.Time
}

// Draft returns the store's draft or, if it has none, the version in force as one.
func (s *Stores) Draft(ctx context.Context, store shop.StoreID) (Draft, error) {
	draft, err := db.One(ctx, s.config.Pool, pgx.RowToStructByPos[Draft],
		`SELECT revision, based_on, document, author, saved_at FROM policy_drafts WHERE store_id = $1`, store)
	if !errors.Is(err, shop.ErrNotFound) {
		return draft, err
	}
	current, err := s.Policy(ctx, store, Current)
	return Draft{BasedOn: current.Number, Document: current.Document}, err
}

// SaveDraft replaces the revision that the draft names, and returns the new one.
func (s *Stores) SaveDraft(ctx context.Context, store shop.StoreID, draft Draft) (Draft, error) {
	draft.SavedAt = s.config.Now()
	sql := `UPDATE policy_drafts SET revision = DEFAULT, based_on = $3, document = $4, author = $5, saved_at = $6
		WHERE store_id = $1 AND revision = $2`
	if draft.Revision == 0 {
		sql = `INSERT INTO policy_drafts (store_id, based_on, document, author, saved_at)
			SELECT $1, $3, $4, $5, $6 WHERE $2 = 0 ON CONFLICT DO NOTHING`
	}
	var err error
	draft.Revision, err = db.One(ctx, s.config.Pool, pgx.RowTo[int64], sql+` RETURNING revision`,
		store, draft.Revision, draft.BasedOn, draft.Document, draft.Author, draft.SavedAt)
	return draft, overtakenIfMissing(err)
}

// StartDraft replaces a revision, or with zero the lack of a draft, by a programme made from the version in force.
func (s *Stores) StartDraft(ctx context.Context, store shop.Store, from policy.Programme, revision int64, author string) (Draft, error) {
	current, err := s.Policy(ctx, store.ID, Current)
	if err != nil {
		return Draft{}, err
	}
	document, err := from.Over(&current.Document, store.Currency)
	if err != nil {
		return Draft{}, err
	}
	return s.SaveDraft(ctx, store.ID, Draft{Revision: revision, BasedOn: current.Number, Document: document, Author: author})
}

// DiscardDraft forgets a revision.
func (s *Stores) DiscardDraft(ctx context.Context, store shop.StoreID, revision int64) error {
	_, err := TakeDraft(ctx, s.config.Pool, store, revision)
	return err
}

// PublishDraft turns a revision into the next version.
func (s *Stores) PublishDraft(ctx context.Context, store shop.StoreID, revision int64, edition Edition) (int, error) {
	return s.publish(ctx, store, edition, func(tx pgx.Tx) (policy.Document, error) { return TakeDraft(ctx, tx, store, revision) })
}

// TakeDraft returns a revision's document, and leaves the store without a draft.
func TakeDraft(ctx context.Context, q db.Querier, store shop.StoreID, revision int64) (policy.Document, error) {
	document, err := db.One(ctx, q, pgx.RowTo[policy.Document],
		`DELETE FROM policy_drafts WHERE store_id = $1 AND revision = $2 RETURNING document`, store, revision)
	return document, overtakenIfMissing(err)
}

func overtakenIfMissing(err error) error {
	if errors.Is(err, shop.ErrNotFound) {
		return ErrOvertaken
	}
	return err
}
