package outgoing_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

// reader follows a store's feed.
type reader struct {
	store  *world.Store
	cursor string
}

func (r *reader) page(query string) (events []event, more bool) {
	page := call[struct {
		Events []event
		Next   string `json:"next_cursor"`
		More   bool   `json:"has_more"`
	}](r.store.World, http.MethodGet, r.store.Path("/events?cursor="+r.cursor+"&"+query), "")
	r.cursor = page.Next
	return page.Events, page.More
}

func (r *reader) catchUp(query string) (all []event) {
	for more := true; more; {
		var events []event
		events, more = r.page(query)
		all = append(all, events...)
	}
	return all
}

func types(events []event) []string {
	return sliceutil.Map(events, func(e event) string { return e.Type })
}

// logChange writes to both logs as a transaction of the engine's would, and returns what the feed should say.
func logChange(ctx context.Context, tx pgx.Tx, s *world.Store, cart string, sequence int) ([]string, error) {
	name := fmt.Sprint(cart, "/", sequence)
	flood := alert.Condition{Store: s.StoreID(), Kind: alert.CartFlood, Subject: name}
	if err := alert.Raise(ctx, tx, flood, shop.Explanation{}, time.Now()); err != nil {
		return nil, err
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO cart_history (store_id, cart_id, sequence, read, at, changes, actor, trigger)
		VALUES ($1, $2, $3, 0, now(), '[["", "observed", "", 1]]', 'awda', 'timer')`, s.StoreID(), cart, sequence)
	return []string{"cart.observed " + name, "alert.raised " + name}, err
}

func names(events []event) []string {
	return slices.Sorted(slices.Values(sliceutil.Map(events, func(e event) string {
		if e.Data.Cart == "" {
			return e.Type + " " + e.Data.Subject
		}
		return fmt.Sprint(e.Type, " ", e.Data.Cart, "/", e.Data.Sequence)
	})))
}

func TestFeedTellsACartsStory(t *testing.T) {
	w, s := liveStore(t)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Pass(time.Hour)
	cause(w.LiveStore("Other", ""), 1)
	r := reader{store: s}
	assert.Equal(t, "events", types(r.catchUp("limit=3")), []string{
		"consent.granted", "consent.granted", "cart.observed", "cart.verified_abandoned", "cart.eligible", "message.pending", "cart.scheduled",
		"message.sending", "message.sent", "cart.dispatched",
	})
	w.Deliver(s.CartPurchased(cart))
	w.Settle()
	assert.Equal(t, "what is new", types(r.catchUp("")), []string{"cart.converted"})
	assert.Equal(t, "by type",
		types((&reader{store: s}).catchUp("types=message.sent,cart.converted")), []string{"message.sent", "cart.converted"})
}

func TestCartThatIsHeardOfAgainAfterItsErasureHasNewEventIDs(t *testing.T) {
	w, s := liveStore(t)
	cart, r := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")}), reader{store: s}
	w.Settle()
	first := r.catchUp("types=cart.observed")[0]
	w.Must(http.MethodPost, s.Path("/shoppers/erase"), `{"address": "`+cart.Shopper.Phone+`"}`)
	w.Skip(time.Minute)
	s.Abandon(cart)
	w.Settle()
	if again := r.catchUp("types=cart.suppressed")[0]; again.Data.Cart != first.Data.Cart || again.ID == first.ID {
		t.Errorf("got %+v and then %+v, want two events of one cart", first, again)
	}
}

func TestAnErasureIsOneOptOutForEachAddress(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", worldtest.Policy("", "1h"))
	cart, r := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")}), reader{store: s}
	w.Pass(2 * time.Hour)
	subjects := func(query string) []string {
		return slices.Sorted(slices.Values(sliceutil.Map(r.catchUp(query), func(e event) string { return e.Data.Subject })))
	}
	phoneAndEmail := slices.Compact(subjects("types=consent.granted"))
	w.Must(http.MethodPost, s.Path("/shoppers/erase"), `{"address": "`+cart.Shopper.Phone+`"}`)
	assert.Equal(t, "reminders and addresses", []int{len(s.Received(cart.Shopper)), len(phoneAndEmail)}, []int{1, 2})
	assert.Equal(t, "the opt-outs' subjects", subjects("types=consent.revoked"), phoneAndEmail)
}

func TestOnlyAConsentThatTakesEffectIsAnEvent(t *testing.T) {
	w, s := liveStore(t)
	r := reader{store: s}
	record := func(status string, dated bool) []string {
		w.Skip(time.Minute)
		at := ""
		if dated {
			at = `, "at": "` + w.Clock.Now().Format(time.RFC3339) + `"`
		}
		w.Must(http.MethodPost, s.Path("/consents"),
			`{"records": [{"address": "0551234567", "channel": "sms", "status": "`+status+`", "source": "till", "evidence": "A form"`+at+`}]}`)
		return types(r.catchUp(""))
	}
	assert.Equal(t, "a revocation", record("revoked", false), []string{"consent.revoked"})
	assert.Equal(t, "its repeat", record("revoked", false), []string{})
	assert.Equal(t, "a grant that it overrules", record("granted", false), []string{})
	assert.Equal(t, "a grant dated later", record("granted", true), []string{"consent.granted"})
	assert.Equal(t, "the same revocation after that", record("revoked", false), []string{"consent.revoked"})
}

func TestTransactionThatCommitsLateIsNeitherSkippedNorWaitedFor(t *testing.T) {
	w, s := liveStore(t)
	e, r := s.OpenEndpoint(`"events": ["consent.granted", "cart.observed"]`), reader{store: s}
	slow, err := w.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = slow.Rollback(context.Background()) }()
	if _, err := logChange(t.Context(), slow, s, "7", 1); err != nil {
		t.Fatal(err)
	}
	cause(s, 1)
	assert.Equal(t, "while it runs", types(r.catchUp("")), []string{"consent.granted"})
	if err := slow.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	w.Settle()
	assert.Equal(t, "once it has committed", types(r.catchUp("")), []string{"alert.raised", "cart.observed"})
	assert.Equal(t, "at the endpoint", types(eventsAt(t, e)), []string{"consent.granted", "cart.observed"})
}

func TestReaderSeesEveryEventOfConcurrentWritersOnce(t *testing.T) {
	const seed, writers, transactions = 8, 4, 30
	w, s := liveStore(t)
	e := s.OpenEndpoint(`"events": ["cart.observed", "alert.raised"], "batches": true`)
	var (
		group     errgroup.Group
		committed [writers][]string
	)
	for i := range writers {
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		write := func(cart string) error {
			tx, err := w.Pool.Begin(t.Context())
			if err != nil {
				return err
			}
			defer func() { _ = tx.Rollback(context.Background()) }()
			var written []string
			for sequence := range 1 + random.IntN(3) {
				events, err := logChange(t.Context(), tx, s, cart, sequence+1)
				if err == nil { // lingering makes transactions commit in another order than they began in
					_, err = tx.Exec(t.Context(), `SELECT pg_sleep($1)`, random.Float64()*random.Float64()/25)
				}
				if written = append(written, events...); err != nil {
					return err
				}
			}
			if random.IntN(6) == 0 {
				return nil
			}
			committed[i] = append(committed[i], written...)
			return tx.Commit(t.Context())
		}
		group.Go(func() (err error) {
			for n := 0; n < transactions && err == nil; n++ {
				err = write(fmt.Sprint(i, "-", n))
			}
			return err
		})
	}
	done := make(chan error, 1)
	go func() { done <- group.Wait() }()

	var seen []event
	r, random := reader{store: s}, rand.New(rand.NewPCG(seed, writers))
	for len(done) == 0 {
		events, _ := r.page(fmt.Sprint("limit=", 1+random.IntN(8)))
		seen = append(seen, events...)
	}
	if err := <-done; err != nil || len(seen) == 0 {
		t.Fatalf("%d events were read while the writers ran: %v", len(seen), err)
	}
	want := slices.Sorted(slices.Values(slices.Concat(committed[:]...)))
	assert.Equal(t, "read from the feed", names(append(seen, r.catchUp("")...)), want)
	w.Settle()
	assert.Equal(t, "delivered",
		names(slices.Concat(sliceutil.Map(eventsAt(t, e), func(batch event) []event { return batch.Events })...)), want)
}

func TestCursorOfAnotherClusterIsRefusedAndAnEndpointGoesOn(t *testing.T) {
	const ahead = `{"seen": "9000000000:9000000000:"}`
	w, s := liveStore(t)
	for _, cursor := range []string{ahead, `{"seen": "soon"}`, `{"until": "5:1:"}`, `[]`} {
		reply := w.Call(http.MethodGet, s.Path("/events?cursor="+base64.RawURLEncoding.EncodeToString([]byte(cursor))), "")
		assert.Equal(t, cursor, reply.Status, http.StatusUnprocessableEntity)
	}
	e := s.OpenEndpoint(grants)
	if _, err := w.Pool.Exec(t.Context(), `UPDATE webhook_endpoints SET feed_cursor = $1`, ahead); err != nil {
		t.Fatal(err)
	}
	w.Settle()
	cause(s, 1)
	assert.Equal(t, "requests", len(e.Received()), 1)
}
