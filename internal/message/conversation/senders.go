package conversation

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// followsReminderSQL takes the people as $2, the channel as $3, the start of the reply period as $4, and the provider's id
// for a quoted message as $5.
const followsReminderSQL = `
	SELECT EXISTS (SELECT FROM conversations WHERE store_id = $1 AND identifier = ANY($2) AND channel = $3 AND open_until > $4)
		OR EXISTS (` + remindersToSQL + ` AND m.permitted_at > $4)
		OR EXISTS (SELECT FROM outbox WHERE store_id = $1 AND provider_id = $5)`

// overflowsSQL takes the side as $2, the time as $3, the people as $4, the channel as $5, maxPerDay as $6, and whether
// the message asks for an answer as $7.
const overflowsSQL = `
	SELECT EXISTS (
		SELECT FROM conversations c
		WHERE store_id = $1 AND identifier = ANY($4) AND channel = $5 AND (open_until > $3 OR NOT $7) AND (` + keptTodaySQL + `) > $6)`

// FollowsReminder reports whether a reply or an echo is worth storing in the inbox: its shopper was recently reminded or has
// a conversation. It says no once the conversation has noted that it keeps no more from that side today, unless the message
// would open it.
func (s Service) FollowsReminder(ctx context.Context, store shop.StoreID, notice outbox.Notice) (bool, error) {
	mayBeTied, err := s.tieMayWait(ctx, store, notice) // first, so that a tie is seen either in the inbox or in its table
	if err != nil {
		return false, err
	}
	people, err := s.peopleIn(ctx, store, notice)
	if err != nil {
		return false, err
	}
	if len(people) == 0 && mayBeTied {
		return true, nil
	}
	now := s.Now()
	follows, err := db.One(ctx, s.Pool, pgx.RowTo[bool], followsReminderSQL,
		store, people, notice.Channel, now.Add(-replyPeriod), db.Text(notice.Result.ProviderID))
	if err != nil || !follows {
		return false, err
	}
	overflows, err := db.One(ctx, s.Pool, pgx.RowTo[bool], overflowsSQL,
		store, sideOf(notice.Kind), now, people, notice.Channel, maxPerDay, asks(notice.Notice))
	return !overflows, err
}

// tieMayWait reports whether a notice shows no number, and an event in the inbox has one of its ids. That may be the
// receipt which says whose id it is.
func (s Service) tieMayWait(ctx context.Context, store shop.StoreID, notice outbox.Notice) (bool, error) {
	if notice.Address != "" {
		return false, nil
	}
	return db.One(ctx, s.Pool, pgx.RowTo[bool], `SELECT EXISTS (SELECT FROM stops($1, $2) named WHERE named = ANY($2))`,
		store, identifiersOf(notice.Recipient.Hashed(s.Hasher, store)))
}

// needsIDsSQL takes the people as $2, the notice's ids other than its address as $3, and all of them as $4.
const needsIDsSQL = `
	SELECT EXISTS (SELECT FROM recipient_stops WHERE store_id = $1 AND recipient_id = ANY($4))
		OR EXISTS (SELECT FROM stops($1, $3) stopped WHERE stopped = ANY($3))
		OR EXISTS (SELECT FROM cart_people p JOIN outbox USING (store_id, cart_id) WHERE p.store_id = $1 AND p.identifier = ANY($2))
			AND NOT $3::text[] <@ ARRAY(SELECT recipient_id::text FROM recipient_ids WHERE store_id = $1 AND identifier = ANY($2))`

// NeedsIDs reports whether a stop could depend on which number the provider's ids in a notice belong to. It could if one has
// come under those ids, even one that is still in the inbox, or if they are new ids of someone with a planned or sent reminder.
func (s Service) NeedsIDs(ctx context.Context, store shop.StoreID, notice outbox.Notice) (bool, error) {
	if notice.Recipient == (shop.RecipientIDs{}) {
		return false, nil
	}
	people, err := s.peopleIn(ctx, store, notice)
	if err != nil {
		return false, err
	}
	return db.One(ctx, s.Pool, pgx.RowTo[bool], needsIDsSQL, store, people,
		identifiersOf(notice.Recipient.Hashed(s.Hasher, store)), identifiersOf(notice.RecipientIDs(s.Hasher, store)))
}

// peopleIn returns the identifiers of a notice's address, and of the addresses that its provider's ids are tied to.
func (s Service) peopleIn(ctx context.Context, store shop.StoreID, notice outbox.Notice) ([]string, error) {
	people, err := db.Collect(ctx, s.Pool, pgx.RowTo[string],
		db.ForEach("$2", `SELECT identifier FROM recipient_ids WHERE store_id = $1 AND recipient_id = wanted`),
		store, identifiersOf(notice.RecipientIDs(s.Hasher, store)))
	if notice.Address != "" {
		people = append(people, string(notice.Address.Identifier(s.Hasher, store)))
	}
	return people, err
}

func identifiersOf(ids []shop.RecipientID) []string {
	return sliceutil.Map(ids, func(id shop.RecipientID) string { return string(id.Identifier) })
}
