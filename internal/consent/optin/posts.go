package optin

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const (
	// lifetime is how long one half of an opt-in waits for the other.
	lifetime = 7 * 24 * time.Hour
	// maxUnmatched is how many posts a store keeps. The oldest make room, since a
	// cart is abandoned within hours or not at all.
	maxUnmatched = 20_000
)

// answerKind says how a post stands to the wording that its evidence quotes.
type answerKind string

const (
	answeredNow     answerKind = "answered"
	answeredEarlier answerKind = "answered_earlier" // about another cart
	wordingAssumed  answerKind = "wording_assumed"  // it named no version, so the one in force is quoted
)

// answer is a post to a store that asks.
type answer struct {
	post
	store  shop.StoreID
	manner answerKind
}

// acceptPost commits a post. It does the same work whether or not a cart bears it out.
func (s *Service) acceptPost(ctx context.Context, p post, client string) error {
	store, err := s.findStore(ctx, p.Store)
	if err != nil || store == nil || p.Version < 0 || p.Version > store.Version {
		return err
	}
	if err := s.rates.take(store.Store, client, s.config.Now()); err != nil {
		return err
	}
	a := answer{post: p, store: store.Store, manner: answeredNow}
	a.Language = store.chooseLanguage(p.Language)
	if p.Version == 0 {
		a.Version, a.manner = store.Version, wordingAssumed
	} else if p.Event == repeated {
		a.manner = answeredEarlier
	}
	_, err = s.writes.Do(ctx, struct{}{}, a)
	return err
}

// A row's first post stands, so that a replay cannot change its evidence. One that
// completes a row makes it due.
const savePostsSQL = `
	INSERT INTO opt_ins AS o (store_id, cart_id, identifier, version, language, manner, posted_at, expires_at)
	SELECT DISTINCT ON (store_id, cart_id, customer) store_id, cart_id, customer, version, language, manner, $7::timestamptz, $8::timestamptz
	FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::text[], $6::text[])
		WITH ORDINALITY AS p (store_id, cart_id, customer, version, language, manner, position)
	ORDER BY store_id, cart_id, customer, position
	ON CONFLICT (store_id, cart_id, identifier) DO UPDATE SET
		version = excluded.version, language = excluded.language, manner = excluded.manner, posted_at = $7, expires_at = $7
		WHERE o.posted_at IS NULL`

const makeRoomSQL = `
	DELETE FROM opt_ins WHERE ctid = ANY(ARRAY(
		SELECT surplus.ctid FROM (SELECT DISTINCT unnest($1::text[])) AS s (id), LATERAL (
			SELECT ctid FROM opt_ins WHERE store_id = s.id AND sealed_addresses IS NULL ORDER BY posted_at DESC OFFSET $2) surplus))`

func (s *Service) savePosts(ctx context.Context, _ struct{}, answers []answer) ([]struct{}, error) {
	now := s.config.Now()
	yeses := slices.DeleteFunc(slices.Clone(answers), func(a answer) bool { return !a.Event.consents() })
	storeOf := func(a answer) string { return string(a.store) }
	return make([]struct{}, len(answers)), db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		var writes pgx.Batch
		writes.Queue(savePostsSQL, sliceutil.Map(yeses, storeOf),
			sliceutil.Map(yeses, func(a answer) string { return string(a.Cart) }),
			sliceutil.Map(yeses, func(a answer) string { return string(a.Customer.Identifier(s.config.Hasher, a.store)) }),
			sliceutil.Map(yeses, func(a answer) int { return a.Version }),
			sliceutil.Map(yeses, func(a answer) string { return string(a.Language) }),
			sliceutil.Map(yeses, func(a answer) string { return string(a.manner) }),
			now, now.Add(lifetime))
		writes.Queue(makeRoomSQL, sliceutil.Map(yeses, storeOf), maxUnmatched)
		writes.Queue(addTotalsSQL, sliceutil.Map(answers, storeOf), sliceutil.Map(answers, func(a answer) string { return string(a.Event) }))
		return tx.SendBatch(ctx, &writes).Close()
	})
}
