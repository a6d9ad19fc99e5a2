package links

import (
	"context"
	"net/http"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

const (
	// minHumanDelay is less than a person takes to read a message and tap its link, or to tap both of its links.
	minHumanDelay = 10 * time.Second
	clicksPerLink = 100
)

// Suspicion says why a click was probably not the shopper's.
type Suspicion string

// The suspicions.
const (
	NotABrowser Suspicion = "not_a_browser" // a preview, a prefetch or a program
	TooSoon     Suspicion = "too_soon"      // just after the message went out or arrived
	EveryLink   Suspicion = "every_link"    // the unsubscribe link was fetched with it
)

// Click is one visit to a message's cart link.
type Click struct {
	Attempt   int // of the cart's message
	At        time.Time
	Suspicion Suspicion // empty if it counts
}

// Clicks returns a cart's clicks, oldest first.
func Clicks(ctx context.Context, q db.Querier, store shop.StoreID, cart shop.CartID) ([]Click, error) {
	return db.Collect(ctx, q, func(row pgx.CollectableRow) (c Click, err error) {
		err = row.Scan(&c.Attempt, db.ScanTime(&c.At), &c.Suspicion)
		return c, err
	}, `SELECT attempt, at, coalesce(suspicion, '') FROM clicks WHERE store_id = $1 AND cart_id = $2 ORDER BY id`, store, cart)
}

// LastClicks returns the time of the last click that counts, for each of some carts' messages that has one.
func LastClicks(ctx context.Context, q db.Querier, store shop.StoreID, carts []shop.CartID) (map[shop.MessageRef]time.Time, error) {
	type click struct {
		shop.MessageRef
		At time.Time
	}
	clicks, err := db.Collect(ctx, q, pgx.RowToStructByPos[click], db.ForEach("$2", `
		SELECT cart_id, attempt, max(at) FROM clicks WHERE store_id = $1 AND cart_id = wanted AND suspicion IS NULL
		GROUP BY cart_id, attempt`), store, carts)
	last := map[shop.MessageRef]time.Time{}
	for _, c := range clicks {
		last[c.MessageRef] = c.At
	}
	return last, err
}

// Every browser calls itself Mozilla. So do some robots, which then give their name too.
var (
	browserAgent = regexp.MustCompile(`^(Mozilla|Opera)/`)
	robotAgent   = regexp.MustCompile(`(?i)bot[/;)-]|bot$|crawl|spider|preview|externalhit|headless|scan|` +
		`proofpoint|mimecast|barracuda|ms-office|google-|https?://`)
)

func suspicionOf(r *http.Request, m *outbox.Message, now time.Time) Suspicion {
	agent, prefetch := r.UserAgent(), r.Header.Get("Sec-Purpose")+r.Header.Get("Purpose")
	switch {
	case r.Method != http.MethodGet || prefetch != "" || !browserAgent.MatchString(agent) || robotAgent.MatchString(agent):
		return NotABrowser
	case now.Sub(m.PermittedAt) < minHumanDelay || now.Sub(m.DeliveredAt) < minHumanDelay:
		return TooSoon
	default:
		return ""
	}
}

// noteClick records a click. It only logs a failure, since reaching the cart matters more than the count.
func (h Handler) noteClick(ctx context.Context, from link, suspicion Suspicion) {
	now := h.Now()
	_, err := h.Pool.Exec(ctx, `
		WITH counted AS (
			UPDATE links SET clicks = clicks + 1 WHERE store_id = $1 AND cart_id = $2 AND cart_token = $3 AND clicks < $4
			RETURNING attempt, stop_seen_at
		)
		INSERT INTO clicks (store_id, cart_id, attempt, at, suspicion)
		SELECT $1, $2, attempt, $5, coalesce($6, CASE WHEN stop_seen_at > $7 THEN $8 END) FROM counted`,
		from.Store, from.Cart, from.CartToken, clicksPerLink, now, db.Text(suspicion), now.Add(-minHumanDelay), EveryLink)
	if err == nil && suspicion == "" {
		err = h.Engine.NoteClick(ctx, from.Store, from.Cart)
	}
	if err != nil {
		h.Logger.Warn("cannot record a click", "store", from.Store, "cart", from.Cart, "error", err)
	}
}

// noteStopPage records a fetch of the unsubscribe page, and marks the clicks just before it as suspect. A mail scanner
// fetches both links together, and a shopper does not.
func (h Handler) noteStopPage(ctx context.Context, from link) {
	now := h.Now()
	// Two statements, so that the second sees a click whose row lock the first waited for.
	var writes pgx.Batch
	writes.Queue(`UPDATE links SET stop_seen_at = $4 WHERE store_id = $1 AND cart_id = $2 AND cart_token = $3`,
		from.Store, from.Cart, from.CartToken, now)
	writes.Queue(`UPDATE clicks SET suspicion = $5 WHERE store_id = $1 AND cart_id = $2 AND attempt = $3 AND at > $4 AND suspicion IS NULL`,
		from.Store, from.Cart, from.Attempt, now.Add(-minHumanDelay), EveryLink)
	if err := h.Pool.SendBatch(ctx, &writes).Close(); err != nil {
		h.Logger.Warn("cannot record a visit", "store", from.Store, "cart", from.Cart, "error", err)
	}
}
