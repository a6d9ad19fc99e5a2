package workflow

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// A stop says what it applies to by names. A name is a shop.Identifier: the keyed hash of an address or a customer id,
// the id of a cart or a message, or shop.Everyone for the whole store.
//
// stopsSQL takes the names of the unit's carts and people as $2, and returns those that are stopped, with the store's
// switches. The SQL function stops() finds the names that an event in the inbox carries, the addresses that the consent
// ledger bars, and a disconnected store; its current definition is in migrations/00016_lists.sql. A purchase that has
// left the inbox is not among them: it is in the unit's facts by then, and planning cancels the message.
//
// The second half finds an opt-out that waits under one of WhatsApp's ids for a person, and returns the address in $3
// that the id belongs to.
var stopsSQL = `
	SELECT ARRAY(
		SELECT * FROM stops($1, $2)
		UNION ALL
		SELECT identifier
		FROM (` + db.ForEach("$3", `
			SELECT identifier, recipient_id FROM recipient_ids WHERE store_id = $1 AND identifier = wanted`) + `) tied
		WHERE recipient_id IN (SELECT unnest(stops) FROM inbox_queue WHERE store_id = $1 AND stops IS NOT NULL)
	), paused, hold(stores), mode FROM stores WHERE id = $1`

const deadLettersSQL = `
	SELECT unnest($2::text[]) INTERSECT SELECT unnest(stops) FROM inbox_queue WHERE store_id = $1 AND stops IS NOT NULL AND status = 'dead'`

// loadStops returns the stopped names among those of the unit's carts, people and messages.
//
// It must ask in one statement. With two, the inbox could apply a stop between them, and neither would see it.
// The same statement reads the store's switches again, because the unit's locks do not keep them from changing.
func (u *unit) loadStops(ctx context.Context, tx pgx.Tx, s scope) (stopped []shop.Identifier, err error) {
	messages := u.messageNames(slices.Collect(maps.Values(u.carts)))
	names := slices.Concat(u.allPeople(s), u.allCarts(s), u.channelNames(s), messages, []shop.Identifier{shop.Everyone})
	err = tx.QueryRow(ctx, stopsSQL, u.store.ID, sliceutil.Strings(names), sliceutil.Strings(u.allPeople(s))).
		Scan(&stopped, &u.store.Paused, &u.store.Hold, &u.store.Mode)
	if u.deadLetters = nil; err == nil && len(stopped) > 0 { // this only names the cause, so it may come a moment later
		u.deadLetters, err = db.Collect(ctx, tx, pgx.RowTo[shop.Identifier], deadLettersSQL, u.store.ID, sliceutil.Strings(stopped))
	}
	if err != nil {
		return nil, fmt.Errorf("look for stops: %w", err)
	}
	return stopped, nil
}

// isStopped reports whether any of the stopped names is the cart's, its person's, that of an address or a message by
// which the person was reminded, or the name that stands for the whole store.
func (u *unit) isStopped(c *cart, stopped []shop.Identifier) bool {
	if len(stopped) == 0 {
		return false
	}
	siblings := u.siblingCarts(c)
	person := personNames(c, siblings)
	messages := u.messageNames(append(siblings, c))
	own := slices.Concat(person, u.messaged.of(person), messages, []shop.Identifier{c.id.Identifier(), shop.Everyone})
	return sliceutil.Overlap(stopped, own)
}

// isBarred reports whether a stop applies to the cart's address on one channel only, as an imported "no" does.
func (c *cart) isBarred(channel shop.Channel, stopped []shop.Identifier) bool {
	return c.snapshot != nil && slices.Contains(stopped, c.snapshot.address(channel).On(channel))
}

func (u *unit) messageNames(carts []*cart) (names []shop.Identifier) {
	for _, c := range carts {
		for _, m := range c.messages {
			names = append(names, m.Names(u.config.Hasher, u.store.ID)...)
		}
	}
	return names
}

// channelNames returns a name for each of the unit's people on each channel that its messages use. The consent ledger bars
// a channel without taking the person's lock, so a bar may be newer than the facts that the unit loaded.
func (u *unit) channelNames(s scope) (names []shop.Identifier) {
	used := map[shop.Channel]bool{}
	for _, c := range u.carts {
		for _, m := range c.messages {
			used[m.Channel] = true
		}
	}
	for _, person := range u.allPeople(s) {
		for channel := range used {
			names = append(names, person.On(channel))
		}
	}
	return names
}
