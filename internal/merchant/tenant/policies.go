package tenant

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const maxNoteRunes = 500

// ErrOvertaken reports that someone else changed the policy or its draft meanwhile.
var ErrOvertaken = errors.New("someone else has changed the policy meanwhile")

// Edition says who publishes a version, and why.
type Edition struct {
	Author   string
	Note     string
	Replaces int // the version that the author believes to be in force; zero for any
}

// Publish makes a document the store's current policy, and returns its version.
func (s *Stores) Publish(ctx context.Context, store shop.StoreID, document policy.Document, edition Edition) (int, error) {
	return s.publish(ctx, store, edition, func(pgx.Tx) (policy.Document, error) { return document, nil })
}

// Restore publishes an old version's document as a new version.
func (s *Stores) Restore(ctx context.Context, store shop.StoreID, number int, edition Edition) (int, error) {
	old, err := s.Policy(ctx, store, number)
	if err != nil {
		return 0, err
	}
	return s.Publish(ctx, store, old.Document, edition)
}

func (s *Stores) publish(
	ctx context.Context, store shop.StoreID, edition Edition, take func(pgx.Tx) (policy.Document, error),
) (version int, err error) {
	if utf8.RuneCountInString(edition.Note) > maxNoteRunes || strings.ContainsFunc(edition.Note, unicode.IsControl) {
		return 0, shop.Refuse("note", shop.ErrNotShortLine(maxNoteRunes))
	}
	err = db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, store); err != nil {
			return err
		}
		document, err := take(tx)
		if err != nil {
			return err
		}
		version, err = s.PublishIn(ctx, tx, store, policy.Version{Document: document, Author: edition.Author, Note: edition.Note})
		if err == nil && edition.Replaces != 0 && edition.Replaces != version-1 {
			return ErrOvertaken
		}
		return err
	})
	return version, err
}

// PublishIn publishes a version now, in a transaction that has locked the store, and returns its number.
func (s *Stores) PublishIn(ctx context.Context, tx pgx.Tx, store shop.StoreID, version policy.Version) (int, error) {
	version.PublishedAt = s.config.Now()
	number, err := s.config.Policies.Publish(ctx, tx, store, version)
	if err != nil {
		return 0, err
	}
	audit.Note(ctx, audit.Version, number)
	return number, s.AnnouncePolicy(ctx, tx, store)
}

// AnnouncePolicy tells whoever follows a store's policy that the one in force, or one to come, has changed.
func (s *Stores) AnnouncePolicy(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	return s.announce(ctx, tx, store, "policy")
}

// Policies returns up to limit of the store's versions, newest first. Before is
// the last number of the page before, or zero.
func (s *Stores) Policies(ctx context.Context, store shop.StoreID, before, limit int) (versions []policy.Version, err error) {
	from := before - 1
	if before == 0 {
		from = math.MaxInt
	}
	err = db.Snapshot(ctx, s.config.Pool, func(tx pgx.Tx) error {
		versions, err = s.config.Policies.List(ctx, tx, store, from, limit)
		return err
	})
	return versions, err
}

// Current stands for the version in force.
const Current = -1

// Policy returns one version, or shop.ErrNotFound.
func (s *Stores) Policy(ctx context.Context, store shop.StoreID, number int) (policy.Version, error) {
	versions, err := s.Policies(ctx, store, number+1, 1)
	if err != nil {
		return policy.Version{}, err
	}
	if len(versions) == 0 || number != Current && versions[0].Number != number {
		return policy.Version{}, fmt.Errorf("policy version: %w", shop.ErrNotFound)
	}
	return versions[0], nil
}

// InForce returns the current version as the workflow sees it, with the texts that its steps had before. Callers share
// the result and must not change it.
func (s *Stores) InForce(ctx context.Context, store shop.StoreID) (version *policy.Version, err error) {
	err = db.Snapshot(ctx, s.config.Pool, func(tx pgx.Tx) error {
		version, err = s.config.Policies.Current(ctx, tx, store)
		return err
	})
	return version, err
}
