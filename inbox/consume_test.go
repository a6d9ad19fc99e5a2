package inbox_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/shop"
)

func TestEventsWaitForTheirStoreAndFollowItsAuthorization(t *testing.T) {
	p := newRig(t).newProcess()
	p.consume()
	p.post("new seen 1", "other seen 1", "new useless 1", "new seen 2")
	p.wantApplied("new")
	p.wantQueue("waiting", "waiting", "waiting")

	p.post("new seen 3", "new authorized -", "new seen 4")
	p.wantApplied("new", "authorized", "1", "2", "3", "4")
	p.wantQueue("waiting")
}

func TestUnreadableEventsBecomeDeadLettersAtOnce(t *testing.T) {
	p := newRig(t).newProcess()
	p.post("noise", "a bought garbled", "a useless 1", "a seen 1")
	p.consume()
	p.wantApplied("a", "1")
	p.wantQueue("dead", "dead")

	cause := shop.Explain(errors.New("unreadable \ufffd"))
	want := []inbox.DeadLetter{
		{Decoder: "lines", ReceivedAt: testrig.Start, Attempts: 1, Error: cause},
		{
			Store: "a", Decoder: "lines", Kind: "bought", ReceivedAt: testrig.Start, Attempts: 1, Error: cause,
			Stops: []shop.Identifier{"cart:garbled", "buyer"},
		},
	}
	var (
		got   []inbox.DeadLetter
		after int64
	)
	for range want {
		page, err := p.DeadLetters(t.Context(), inbox.DeadLetterQuery{After: after, Limit: 1})
		if err != nil || len(page) != 1 {
			t.Fatalf("the page is %v, %v", page, err)
		}
		got, after = append(got, page[0]), page[0].ID
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(inbox.DeadLetter{}, "ID", "Key")); diff != "" {
		t.Errorf("dead letters (-want +got):\n%s", diff)
	}
}

func TestBadEventBacksOffAndDiesAlone(t *testing.T) {
	for _, cart := range []string{"fails", "panics"} {
		t.Run(cart, func(t *testing.T) {
			p := newRig(t).newProcess()
			p.post("a seen 1", "a seen "+cart, "a seen 2", "b seen 1")
			p.consume()
			p.wantApplied("a", "1", "2")
			p.wantApplied("b", "1")

			for _, minutes := range []int{1, 2, 4, 8, 16, 32, 60} {
				due, err := db.One(t.Context(), p.Pool, pgx.RowTo[time.Time], `SELECT due_at FROM inbox_queue WHERE status = 'due'`)
				assert.NoError(p, err)
				wait, least := due.Sub(p.Now()), time.Duration(minutes)*time.Minute
				if wait < least || wait > least+least/10 {
					t.Fatalf("the wait is %v, want about %v", wait, least)
				}
				p.Advance(wait)
				p.settle()
			}
			letters := p.deadLetters("a")
			if len(letters) != 1 || letters[0].Attempts != 8 || !strings.Contains(letters[0].Error.English, "the cart "+cart) {
				t.Errorf("the dead letters are %+v", letters)
			}
			p.post("a seen 3")
			p.wantApplied("a", "1", "2", "3")
		})
	}
}

func TestLostConnectionCostsNoAttempt(t *testing.T) {
	p := newRig(t).newProcess()
	p.post("a seen 1")
	assert.NoError(p, db.Tx(t.Context(), p.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(t.Context(), `LOCK applied`)
		p.consume()
		p.await(`(SELECT bool_or(pg_terminate_backend(pid)) FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event_type = 'Lock')`)
		return err
	}))
	p.wantApplied("a", "1") // an attempt would have put it off, and the clock stands still
}

func TestOperatorReplaysOrDiscardsOnlyTheStoresDeadLetters(t *testing.T) {
	p := newRig(t).newProcess()
	p.post("a bought fails", "b bought fails")
	p.consume()
	p.settle()
	refused := func(why string, store shop.StoreID, id int64) {
		t.Helper()
		for _, err := range []error{p.Replay(t.Context(), store, id), p.Discard(t.Context(), store, id)} {
			if !errors.Is(err, shop.ErrNotFound) {
				t.Errorf("%s: got %v", why, err)
			}
		}
	}
	refused("still being retried", "a", 1)
	p.exhaust()
	ofA, ofB := p.deadLetters("a"), p.deadLetters("b")
	if len(ofA) != 1 || len(ofB) != 1 {
		t.Fatalf("the dead letters are %+v and %+v, want one each", ofA, ofB)
	}
	refused("another store's", "b", ofA[0].ID)
	p.wantStops("a", "buyer", "cart:fails")

	alerts := func() string {
		all, err := alert.List(t.Context(), p.Pool, alert.Query{Store: "a", Limit: 9})
		assert.NoError(p, err)
		return fmt.Sprintf("%d, open: %t", len(all), all[0].ResolvedAt.IsZero())
	}
	assert.NoError(p, p.Replay(t.Context(), "a", ofA[0].ID))
	assert.Equal(t, "dead letters at once", len(p.deadLetters("a")), 1)
	p.settle()
	again := p.deadLetters("a")[0]
	assert.Equal(t, "after failing again", []any{again.Attempts, again.Replaying, again.ReplayedAt.IsZero(), alerts()},
		[]any{9, false, false, "1, open: true"})

	p.fixed.Store(true)
	assert.NoError(p, p.Replay(t.Context(), "a", ofA[0].ID))
	assert.NoError(p, p.Discard(t.Context(), "b", ofB[0].ID))
	p.post("b bought fails")
	const wakeCarts = "store.changed dead_letter.changed"
	p.wantApplied("a", wakeCarts, "fails", wakeCarts)
	assert.Equal(t, "alerts once it is applied", alerts(), "1, open: false")
	p.wantApplied("b", wakeCarts)
	p.wantStops("b")
	refused("applied", "a", ofA[0].ID)
}

func TestStopShowsUntilItIsApplied(t *testing.T) {
	p := newRig(t).newProcess()
	p.post("new bought 1", "new seen 2")
	p.wantStops("new", "buyer", "cart:1")
	p.wantStops("a")

	p.consume()
	p.settle()
	p.wantQueue("waiting", "waiting")
	p.wantStops("new", "buyer", "cart:1")

	p.post("new authorized -")
	p.settle()
	p.wantStops("new")
}
