package app_test

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// recorder notes the statements that an Awda runs alone or as polls, so that a test can run them again on more rows.
type recorder struct {
	mu         sync.Mutex
	statements map[string]statement
}

type statement struct {
	args     []any
	inTx     bool
	settings string // the statement that prepared the planner for it
}

var explainable = regexp.MustCompile(`^\s*(SELECT|WITH|UPDATE|DELETE)\b`)

// record restarts a world's Awda with a recorder on its shared pool.
func record(t *testing.T, w *world.World) *recorder {
	r := &recorder{statements: map[string]statement{}}
	open := w.Config.OpenPools
	w.Config.Ticks = queue.EveryPoll
	w.Config.OpenPools = func(ctx context.Context, url, name string) (db.Pools, error) {
		pools, err := open(ctx, url, name)
		assert.NoError(t, err)
		config := pools.Shared.Config()
		config.ConnConfig.Tracer = r
		traced, err := pgxpool.NewWithConfig(ctx, config)
		return db.Pools{Shared: traced, Long: pools.Long, Close: func() { traced.Close(); pools.Close() }}, err
	}
	w.Restart()
	return r
}

func (r *recorder) TraceQueryStart(ctx context.Context, conn *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	if explainable.MatchString(query.SQL) {
		r.statements[query.SQL] = statement{args: query.Args, inTx: conn.PgConn().TxStatus() != 'I'}
	}
	return ctx
}

func (*recorder) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// TraceBatchStart notes a poll or a claim, which is a batch of the planner's settings and one statement.
func (r *recorder) TraceBatchStart(ctx context.Context, _ *pgx.Conn, start pgx.TraceBatchStartData) context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	if queries := start.Batch.QueuedQueries; len(queries) == 2 && strings.Contains(queries[0].SQL, "enable_sort") {
		r.statements[queries[1].SQL] = statement{args: queries[1].Arguments, settings: queries[0].SQL}
	}
	return ctx
}

func (*recorder) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}

func (*recorder) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData) {}

// during returns the statements that run from the start of an action until each of some words has been in one.
func (r *recorder) during(w *world.World, action func(), words ...string) (statements map[string]statement) {
	r.mu.Lock()
	clear(r.statements)
	r.mu.Unlock()
	action()
	for _, word := range words {
		w.Await("a statement with "+word, func() bool {
			r.mu.Lock()
			defer r.mu.Unlock()
			statements = maps.Clone(r.statements)
			return strings.Contains(strings.Join(slices.Collect(maps.Keys(statements)), "\n"), word)
		})
	}
	return statements
}

// expectNoGrowth fails for each statement that reads more pages after grow than deeper indexes explain.
func expectNoGrowth(t *testing.T, w *world.World, statements map[string]statement, allowance int, grow func()) {
	t.Helper()
	w.StopProcesses()
	pages := func() map[string]int {
		assert.Must(w.Pool.Exec(t.Context(), `ANALYZE`))
		read, undo := map[string]int{}, errors.New("undo")
		for sql, s := range statements {
			run := func(tx pgx.Tx) error {
				assert.Must(tx.Exec(t.Context(), s.settings))
				read[sql] = pgtest.Pages(t, tx, sql, s.args...)
				return undo
			}
			if s.inTx { // with the planner's settings that it had
				assert.Equal(t, "the outcome", errors.Is(db.Tx(t.Context(), w.Pool, run), undo), true)
			} else {
				assert.Equal(t, "the outcome", errors.Is(pgx.BeginFunc(t.Context(), w.Pool, run), undo), true)
			}
		}
		return read
	}
	before := pages()
	grow()
	for sql, after := range pages() {
		if after > before[sql]+allowance {
			t.Errorf("%d pages became %d: %s", before[sql], after, sql)
		}
	}
}

func TestNothingOnATimerReadsTheStoresThatOnlyWait(t *testing.T) {
	w := worldtest.New(t, func(c *app.Config) { c.GuardWindow, c.GuardMessages, c.GuardEvents = 24*time.Hour, 1, 1 })
	w.UseMailServer()
	s := w.LiveStore("Store", worldtest.Policy(`"settle": "2h"`, "0s", "24h"))
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Reminded")})
	w.Pass(3 * time.Hour)
	s.Publish(worldtest.Policy(`"settle": "2h"`, "6h", "24h"))
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Scheduled")})
	w.Pass(2*time.Hour + time.Minute)
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Observed")})
	r := record(t, w)
	w.Settle()
	assert.Equal(t, "what waits",
		[]int{worldtest.Rows(w, "outbox WHERE status = 'pending'"), worldtest.Rows(w, "carts WHERE read_at IS NOT NULL")}, []int{1, 1})

	timers := r.during(w, func() { w.Clock.Skip(6 * time.Minute) },
		"half_hour_of(wake_at)", "report_tasks", "mailed_at", "harmed", "FROM spells", "pruned_at", "status = 'waiting'")
	expectNoGrowth(t, w, timers, 8, func() { pgtest.CopyStore(t, w.Pool, s.StoreID(), 2000) })
}

func TestAPauseAndAListOfChangesReadNoOldClosedCart(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", worldtest.Policy(`"max_cart_age": "24h"`, "1h"))
	bought, unreachable := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")}), s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("Hind")})
	w.Deliver(s.CartPurchased(bought))
	w.Pass(25 * time.Hour)
	assert.Equal(t, "the closed carts", []string{s.View(bought).State, s.View(unreachable).Reason}, []string{"converted", "no_consent"})
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Noura")})
	r := record(t, w)
	w.Settle()

	changes := s.Path("/carts?updated_since=" + w.Clock.Now().Add(-time.Hour).Format(time.RFC3339))
	statements := r.during(w, func() {
		s.Patch(`{"paused": true}`)
		w.Must(http.MethodGet, changes, "")
		w.Must(http.MethodGet, changes+"&reason=no_consent", "")
	}, "carts_mendable", "changed_at >= @changed")
	maps.DeleteFunc(statements, func(sql string, _ statement) bool { return !strings.Contains(sql, "FROM carts") })
	expectNoGrowth(t, w, statements, 30, func() {
		pgtest.CopyCart(t, w.Pool, bought.ID, 10_000)
		pgtest.CopyCart(t, w.Pool, unreachable.ID, 10_000)
	})
}

// A plan that is made while a table is small and has no statistics lasts until the table is analysed.
func TestACartsHistoryIsFoundByItsKeyAndTheFeedByItsIndex(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	r := record(t, w)
	feed := r.during(w, func() { w.Must(http.MethodGet, s.Path("/events"), "") }, "WITH page")
	usesFeedIndex := func(sql string, args ...any) bool {
		plan := assert.Must(db.Lookup(t.Context(), w.Pool, pgx.RowTo[string], `EXPLAIN `+sql, args...))
		return strings.Contains(strings.Join(plan, "\n"), "cart_history_feed")
	}
	for rows := 20; rows <= 400; rows += 20 {
		assert.Must(w.Pool.Exec(t.Context(), `
			INSERT INTO cart_history (store_id, cart_id, read, sequence, at, read_at, trigger, snapshot)
			SELECT 'other', $1::int - n, 1, 0, now(), now(), 'gate', repeat('x', 300)::bytea FROM generate_series(1, 20) n`, rows))
		if usesFeedIndex(`SELECT (SELECT snapshot FROM cart_reads WHERE store_id = $1 AND cart_id = id AND number = length(id))
			FROM unnest('{1, 2}'::text[]) id`, s.StoreID()) {
			t.Fatalf("with %d rows in the table, a cart's read is sought among all of its store's", rows)
		}
	}
	for sql, statement := range feed {
		if strings.Contains(sql, "WITH page") && !usesFeedIndex(sql, statement.args...) {
			t.Error("the feed does not use its index")
		}
	}
}
