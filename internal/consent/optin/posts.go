package optin

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const (
	// Lifetime is how long a post waits for its cart to be read, or a cart for its post.
	Lifetime = 7 * 24 * time.Hour
	// maxUnmatched is how many posts without a cart a store keeps. The oldest
	// are deleted first, since a cart is abandoned within hours or not at all.
	maxUnmatched = 20_000
)

// manner says how sure it is that the shopper saw, for this cart, the wording that the evidence quotes.
type manner string

const (
	answeredNow     manner = "answered"
	answeredEarlier manner = "answered_earlier" // about another cart
	wordingAssumed  manner = "wording_assumed"  // it named no version, so the one in force is quoted
)

// answer is a valid post to a store that has its question switched on.
type answer struct {
	post
	store  shop.StoreID
	manner manner
}

// acceptPost commits a post. It does the same work whether or not a cart matches it, so that its timing tells a forger nothing.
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

// savePostsSQL keeps only the first post for a cart, so that a replay cannot change its evidence.
// If the cart has been read already, the row expires at once, which makes Run record its grants.
const savePostsSQL = `
	INSERT INTO opt_ins AS o (store_id, cart_id, identifier, version, language, manner, posted_at, expires_at)
	SELECT DISTINCT ON (store_id, cart_id, customer) store_id, cart_id, customer, version, language, manner,
		@now::timestamptz, @expires_at::timestamptz
	FROM unnest(@stores::text[], @carts::text[], @customers::text[], @versions::int[], @languages::text[], @manners::text[])
		WITH ORDINALITY AS p (store_id, cart_id, customer, version, language, manner, position)
	ORDER BY store_id, cart_id, customer, position
	ON CONFLICT (store_id, cart_id, identifier) DO UPDATE SET
		version = excluded.version, language = excluded.language, manner = excluded.manner, posted_at = @now, expires_at = @now
		WHERE o.posted_at IS NULL`

const makeRoomSQL = `
	DELETE FROM opt_ins WHERE ctid = ANY(ARRAY(
		SELECT surplus.ctid FROM (SELECT DISTINCT unnest($1::text[])) AS s (id), LATERAL (
			SELECT ctid FROM opt_ins WHERE store_id = s.id AND sealed_addresses IS NULL ORDER BY posted_at DESC OFFSET $2) surplus))`

func (s *Service) savePosts(ctx context.Context, _ struct{}, answers []answer) ([]struct{}, error) {
	now := s.config.Now()
	yeses := sliceutil.WithoutFunc(answers, func(a answer) bool { return !a.Event.consents() })
	storeOf := func(a answer) string { return string(a.store) }
	return make([]struct{}, len(answers)), db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		var writes pgx.Batch
		writes.Queue(savePostsSQL, pgx.NamedArgs{
			"now": now, "expires_at": now.Add(Lifetime),
			"stores":    sliceutil.Map(yeses, storeOf),
			"carts":     sliceutil.Map(yeses, func(a answer) string { return string(a.Cart) }),
			"customers": sliceutil.Map(yeses, func(a answer) string { return string(a.Customer.Identifier(s.config.Hasher, a.store)) }),
			"versions":  sliceutil.Map(yeses, func(a answer) int { return a.Version }),
			"languages": sliceutil.Map(yeses, func(a answer) string { return string(a.Language) }),
			"manners":   sliceutil.Map(yeses, func(a answer) string { return string(a.manner) }),
		})
		writes.Queue(makeRoomSQL, sliceutil.Map(yeses, storeOf), maxUnmatched)
		writes.Queue(addTotalsSQL, sliceutil.Map(answers, storeOf), sliceutil.Map(answers, func(a answer) string { return string(a.Event) }))
		return tx.SendBatch(ctx, &writes).Close()
	})
}
