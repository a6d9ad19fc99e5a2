package conversation

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Refusal is why an answer is not sent. It is an error, and also the code by which the API and the console know it.
type Refusal string //nolint:errname // it is also recorded as the reason of a cancelled answer

// The refusals.
//
//nolint:errname // as for their type
const (
	Uninstalled   Refusal = "uninstalled"
	OptedOut      Refusal = "opted_out"
	TextOnly      Refusal = "text_only"
	WindowClosed  Refusal = "window_closed"
	Paused        Refusal = "paused"
	NoChannel     Refusal = "no_channel"
	ChannelPaused Refusal = "channel_paused"
	DeadLetter    Refusal = "dead_letter"
	TooLate       Refusal = "too_late"
)

// Refusals lists them all.
func Refusals() []Refusal {
	return []Refusal{Uninstalled, OptedOut, TextOnly, WindowClosed, Paused, NoChannel, ChannelPaused, DeadLetter, TooLate}
}

var refusalTexts = map[Refusal]string{
	Uninstalled:   "the store has uninstalled Awda",
	OptedOut:      "the shopper has opted out, and has not written since",
	TextOnly:      "the shopper has opted out, so an answer can have no link and no coupon",
	WindowClosed:  "the window for answering has closed: 24 hours after the shopper's last message on WhatsApp, and 7 days by SMS",
	Paused:        "the store's sending is paused",
	NoChannel:     "the conversation's channel is not connected",
	ChannelPaused: "the conversation's channel is paused",
	DeadLetter:    "an event about the shopper, which may be an opt-out, is a dead letter",
	TooLate:       "the answer could not be sent within ten minutes",
}

func (r Refusal) Error() string { return refusalTexts[r] }

// facts is all that decides whether a conversation may be answered.
type facts struct {
	*row
	store shop.Store

	eventWaits bool      // one that may be her opt-out, or an uninstall, is still in the inbox
	deadLetter bool      // and it will stay there until an operator acts
	optedOutAt time.Time // the latest time; zero unless an opt-out is in force
}

// waitingEventsSQL looks in the inbox for the people $2, WhatsApp's ids for them, and the names $3.
const waitingEventsSQL = `
	SELECT count(*) > 0, count(*) FILTER (WHERE status = 'dead') > 0 FROM inbox_queue
	WHERE store_id = $1 AND stops IS NOT NULL
		AND stops && ($2::text[] || $3::text[] ||
			ARRAY(SELECT recipient_id::text FROM recipient_ids WHERE store_id = $1 AND identifier = ANY($2)))`

var optedOutAtSQL = `SELECT max(at) FROM (` + db.ForEach("$2", `
	SELECT greatest(recorded_at, last_at) AS at FROM consents_judged
	WHERE store_id = $1 AND identifier = wanted AND in_force
		AND (status = 'revoked' OR status = 'unsubscribed' AND channel = $3)`) + `) refusals`

// factsOf reads the inbox first, and then what its events change. So an event that was acknowledged before it began is seen
// in the one place or the other, even if it is applied meanwhile.
func (s Service) factsOf(ctx context.Context, tx pgx.Tx, c *row) (facts, error) {
	f := facts{row: c}
	people, err := db.Collect(ctx, tx, pgx.RowTo[string],
		`SELECT unnest(identifiers) FROM carts WHERE store_id = $1 AND id = $2 UNION SELECT $3`, c.store, c.cart, c.identifier)
	if err != nil {
		return f, err
	}
	reminders, err := s.Outbox.List(ctx, tx, c.store, c.cart)
	if err != nil {
		return f, err
	}
	names := []shop.Identifier{shop.Everyone}
	for _, m := range reminders {
		names = append(names, m.Names(s.Hasher, c.store)...)
	}
	if err := tx.QueryRow(ctx, waitingEventsSQL, c.store, people, sliceutil.Strings(names)).Scan(&f.eventWaits, &f.deadLetter); err != nil {
		return f, fmt.Errorf("look for stops: %w", err)
	}
	if err := tx.QueryRow(ctx, optedOutAtSQL, c.store, people, c.channel).Scan(db.ScanTime(&f.optedOutAt)); err != nil {
		return f, fmt.Errorf("look for opt-outs: %w", err)
	}
	f.store, err = s.Stores.Store(ctx, tx, c.store)
	return f, err
}

func (f facts) optedOut() bool { return !f.optedOutAt.IsZero() }

// wroteSinceOptOut goes by both of her last message's times, since it may have been written before the opt-out and have
// arrived after it. Its own time has no fractions.
func (f facts) wroteSinceOptOut() bool {
	return f.heardAt.After(f.optedOutAt) && !f.writtenAt.Before(f.optedOutAt.Truncate(time.Second))
}

// refusal returns why an answer must not go, or "" if it may. Offers says that the answer has a link or a coupon.
func (f facts) refusal(offers bool, now time.Time) Refusal {
	switch account, connected := f.store.Accounts[f.channel]; {
	case f.store.Connection == shop.Disconnected:
		return Uninstalled
	case f.optedOut() && !f.wroteSinceOptOut():
		return OptedOut
	case !now.Before(f.windowEnd()):
		return WindowClosed
	case f.store.Paused || f.store.Hold != "":
		return Paused
	case !connected:
		return NoChannel
	case account.Halted():
		return ChannelPaused
	case f.deadLetter:
		return DeadLetter
	case f.optedOut() && offers:
		return TextOnly
	default:
		return ""
	}
}
