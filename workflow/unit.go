package workflow

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// scope names the carts and people that a piece of work is about.
type scope struct {
	carts   []shop.CartID
	people  []shop.Identifier // beyond those that the carts already have
	reads   []shop.Cart       // as the store has just given them
	claimed bool              // the carts existed a moment ago, so the work is dropped if one has been erased since
}

// addRead adds a cart that has just been read.
func (s *scope) addRead(id shop.CartID, r cartRead) {
	s.carts, s.people, s.reads = append(s.carts, id), append(s.people, r.people...), append(s.reads, r.cart)
}

// unit is one transaction's view of some of a store's carts: those in its scope,
// and all others of the same people.
type unit struct {
	config *Config
	now    time.Time
	store  shop.Store
	policy *policy.Version
	cause  cause // of the changes being made

	carts    map[shop.CartID]*cart
	byPerson map[shop.Identifier][]*cart
	consents map[shop.Identifier]shop.Consent
	details  shop.Details
	clicks   map[shop.MessageRef]time.Time // loaded only if the policy goes by them
	talks    map[shop.CartID]time.Time     // until when a conversation about each cart is open
	saidYes  map[shop.Identifier]bool      // customers whose answer on the storefront waits for a cart to be read
	erasures shop.Erasures
	owners   addressOwners
	messaged messagedAddresses
	aliases  aliasTable
	orders   orderTable
	mutes    muteTable
	arms     armTable
	day      dayCount

	deadLetters []shop.Identifier // those of the stopped names that a dead letter carries; only loadStops sets this

	emptied    []*cart
	newReads   []readRow
	newlyLeft  []*cart
	objections []shop.Objection
	recipients pgx.Batch // changes to providers' ids for people
	evidence   []accountEvidence
	log        []logRow

	err error // the first illegal transition; it fails the transaction
}

// transact is withUnit in a transaction of its own.
func (e *Engine) transact(ctx context.Context, store shop.StoreID, s scope, fn func(pgx.Tx, *unit) error) error {
	return db.Tx(ctx, e.config.Pool, func(tx pgx.Tx) error {
		return e.withUnit(ctx, tx, store, s, func(u *unit) error { return fn(tx, u) })
	})
}

// share is transact in a transaction that other stores' units may share.
func (e *Engine) share(ctx context.Context, with *db.Sharer, store shop.StoreID, s scope, fn func(pgx.Tx, *unit) error) error {
	return with.Tx(ctx, store, len(s.carts), func(tx pgx.Tx) error {
		return e.withUnit(ctx, tx, store, s, func(u *unit) error { return fn(tx, u) })
	})
}

// withUnit locks and loads a unit, lets fn change it in memory, and writes the changes.
func (e *Engine) withUnit(ctx context.Context, tx pgx.Tx, store shop.StoreID, s scope, fn func(*unit) error) error {
	u := &unit{config: &e.config, carts: map[shop.CartID]*cart{}, byPerson: map[shop.Identifier][]*cart{}}
	if err := u.lock(ctx, tx, store, s); err != nil {
		return err
	}
	if err := u.loadFacts(ctx, tx, store, s); err != nil {
		return err
	}
	e.policies.Store(store, &u.policy.Document)
	u.now = e.config.Now()
	u.applyErasuresAndPlaceholders()
	if err := fn(u); err != nil {
		return err
	}
	for _, c := range u.carts {
		u.noteWaits(c)
		u.noteWatch(c)
	}
	if u.err != nil {
		return u.err
	}
	db.AfterCommit(tx, func() {
		e.metrics.count(u.log)
		e.metrics.countRecovered(u.carts)
	})
	return u.save(ctx, tx)
}

// lock locks the scope's people, then their carts, then those carts' messages. Every writer comes through here, so all
// take their locks in that order.
//
// Locking only the cart's row would not do. An order must exclude a permit for a cart that it does not name, and two
// carts of one person must not both pass the same cap.
func (u *unit) lock(ctx context.Context, tx pgx.Tx, store shop.StoreID, s scope) error {
	people, err := u.findPeople(ctx, tx, store, s)
	if err != nil {
		return fmt.Errorf("find people: %w", err)
	}
	var (
		carts []*cart
		locks pgx.Batch
	)
	lockPeople(&locks, store, slices.Concat(people, sliceutil.Map(s.carts, shop.CartID.Identifier)))
	db.Queue(&locks, &carts, scanCart, lockCartsSQL, store, sliceutil.Strings(s.carts), sliceutil.Strings(people))
	if err := tx.SendBatch(ctx, &locks).Close(); err != nil {
		return fmt.Errorf("lock people and carts: %w", err)
	}
	for _, c := range carts {
		u.carts[c.id] = c
		for _, person := range c.people {
			u.byPerson[person] = append(u.byPerson[person], c)
			if _, locked := slices.BinarySearch(people, person); !locked && slices.Contains(s.carts, c.id) {
				return db.ErrRetry // it gained an identifier while we waited
			}
		}
	}
	if s.claimed && slices.ContainsFunc(s.carts, func(id shop.CartID) bool { return u.carts[id] == nil }) {
		return errErased
	}
	if len(carts) == 0 {
		return nil
	}
	messages, err := u.config.Outbox.Lock(ctx, tx, store, slices.Collect(maps.Keys(u.carts)))
	for _, m := range messages {
		u.carts[m.Cart].messages = append(u.carts[m.Cart].messages, m)
	}
	return err
}

// findPeople returns, in order, the identifiers of the scope, of its carts and of their customers.
func (u *unit) findPeople(ctx context.Context, tx pgx.Tx, store shop.StoreID, s scope) ([]shop.Identifier, error) {
	var (
		known []shop.Identifier
		reads pgx.Batch
	)
	// Otherwise every statement of a small unit is planned anew, which costs more than running it.
	reads.Queue(`SET LOCAL plan_cache_mode = force_generic_plan`)
	db.Queue(&reads, &known, pgx.RowTo[shop.Identifier],
		db.ForEach("$2", `SELECT unnest(identifiers) FROM carts WHERE store_id = $1 AND id = wanted`), store, sliceutil.Strings(s.carts))
	if err := tx.SendBatch(ctx, &reads).Close(); err != nil {
		return nil, err
	}
	people := sliceutil.SortedSet(known, s.people)
	err := u.aliases.load(ctx, tx, store, people)
	return sliceutil.SortedSet(u.aliases.expand(people)), err
}

func lockPeople(locks *pgx.Batch, store shop.StoreID, people []shop.Identifier) {
	keys := sliceutil.Map(people, func(person shop.Identifier) int64 { return db.LockKey(string(store), string(person)) })
	locks.Queue(`SELECT count(pg_advisory_xact_lock(key)) FROM unnest($1::bigint[]) key`, sliceutil.SortedSet(keys))
}

// loadFacts runs after the locks, so it sees whatever their last holder wrote.
func (u *unit) loadFacts(ctx context.Context, tx pgx.Tx, store shop.StoreID, s scope) (err error) {
	if u.store, err = u.config.Stores.Store(ctx, tx, store); err != nil {
		return fmt.Errorf("load the store: %w", err)
	}
	if u.policy, err = u.config.Policies.Current(ctx, tx, store); err != nil {
		return fmt.Errorf("load the policy: %w", err)
	}
	people := u.allPeople(s)
	peopleAndCarts := slices.Concat(people, u.allCarts(s))
	var reads pgx.Batch
	u.loadSnapshots(&reads)
	u.erasures = u.config.Consents.QueueErasures(&reads, store, peopleAndCarts)
	u.owners.load(&reads, store, u.config.Hasher, people)
	u.messaged.load(&reads, store, people)
	u.orders.load(&reads, store, peopleAndCarts, u.cartIDs(s))
	u.mutes.load(&reads, store, people)
	u.arms.load(&reads, store, people)
	u.talks = u.config.Conversations.QueueEnds(&reads, store, slices.Collect(maps.Keys(u.carts)))
	if u.store.StorefrontConsent {
		u.saidYes = u.config.OptIns.QueueAnswered(&reads, store, people)
	}
	if err := tx.SendBatch(ctx, &reads).Close(); err != nil {
		return fmt.Errorf("load facts: %w", err)
	}
	if u.consents, err = u.config.Consents.InForce(ctx, tx, store, u.allPeople(s)); err != nil {
		return fmt.Errorf("load consents: %w", err)
	}
	return u.loadDetails(ctx, tx, s)
}

func (u *unit) allPeople(s scope) []shop.Identifier {
	people := sliceutil.SortedSet(slices.Collect(maps.Keys(u.byPerson)), u.aliases.expand(s.people))
	return sliceutil.SortedSet(people, u.messaged.of(people))
}

func (u *unit) cartIDs(s scope) []shop.CartID {
	return sliceutil.SortedSet(slices.Collect(maps.Keys(u.carts)), s.carts)
}

func (u *unit) allCarts(s scope) []shop.Identifier {
	return sliceutil.Map(u.cartIDs(s), shop.CartID.Identifier)
}

func (u *unit) save(ctx context.Context, tx pgx.Tx) error {
	var (
		changed  []*cart
		messages []*outbox.Message
		writes   pgx.Batch
	)
	for _, c := range u.carts {
		if c.cartRow != c.stored {
			changed = append(changed, c)
		}
		messages = append(messages, c.messages...)
	}
	store := u.store.ID
	if err := u.saveMessaged(ctx, tx, &writes); err != nil {
		return err
	}
	u.config.emptyCarts(&writes, store, u.emptied)
	saveCarts(&writes, store, changed)
	savePeople(&writes, store, changed)
	saveHistory(&writes, store, historyRows(u.now, u.log, u.newReads))
	saveCounts(&writes, store, u.newlyLeft)
	writes.QueuedQueries = append(writes.QueuedQueries, u.recipients.QueuedQueries...)
	u.owners.save(&writes, store)
	u.aliases.save(&writes, store)
	u.orders.save(&writes, store)
	u.mutes.save(&writes, store)
	u.arms.save(&writes, store)
	u.saveEntries(&writes, changed)
	u.savePastActivity(&writes, changed)
	u.saveTotals(&writes, changed)
	if err := tx.SendBatch(ctx, &writes).Close(); err != nil {
		return fmt.Errorf("save carts: %w", err)
	}
	if err := u.config.Outbox.Save(ctx, tx, store, messages); err != nil {
		return err
	}
	if err := u.saveWatches(ctx, tx, changed); err != nil {
		return err
	}
	if err := u.reportFlood(ctx, tx, changed); err != nil {
		return err
	}
	return u.saveProviderFeedback(ctx, tx)
}
