package workflow

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/shop"
)

// drawHistory returns what a unit might have recorded of two carts, in turn.
func drawHistory(t *rapid.T, at time.Time) (log []logRow, reads []readRow) {
	var (
		causes = rapid.SampledFrom([]cause{
			byGate, byGate, byGate, byVerification,
			{actor: actorStore, trigger: byGate.trigger},
			{actor: actorEngine, trigger: byGate.trigger, event: []byte{1}},
			{actor: actorEngine, trigger: byGate.trigger, note: []byte{2}},
		})
		words     = rapid.SampledFrom([]string{"", "unknown", "sent", "a \"code\",\n<رمز> \\"})
		documents = rapid.SampledFrom([][]byte{nil, nil, []byte(`{"a":1}`), []byte(`{"b":2}`)})
		small     = rapid.IntRange(0, 2)
	)
	changes, readCounts := map[shop.CartID]int{}, map[shop.CartID]int{}
	for i := range rapid.IntRange(1, 16).Draw(t, "length") {
		cart, by := rapid.SampledFrom([]shop.CartID{"a", "b"}).Draw(t, "cart"), causes.Draw(t, "cause")
		if small.Draw(t, "kind") == 0 {
			readCounts[cart]++
			reads = append(reads, readRow{
				cart: cart, number: readCounts[cart], at: at.Add(-time.Duration(i) * time.Second), trigger: by.trigger, result: strconv.Itoa(i),
				snapshot: documents.Draw(t, "snapshot"),
			})
			continue
		}
		changes[cart]++
		log = append(log, logRow{
			cause: by, cart: cart, sequence: changes[cart], read: readCounts[cart], attempt: small.Draw(t, "attempt"),
			from: words.Draw(t, "from"), to: words.Draw(t, "to"), reason: words.Draw(t, "reason"), outcome: words.Draw(t, "outcome"),
			version: small.Draw(t, "version"), plan: documents.Draw(t, "plan"),
		})
	}
	return log, reads
}

func TestTheViewsGiveBackEveryChangeAndRead(t *testing.T) {
	t.Parallel()
	ctx, pool, at, stores := t.Context(), pgtest.Pool(t), time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC), 0
	rapid.Check(t, func(t *rapid.T) {
		stores++
		store := shop.StoreID(strconv.Itoa(stores))
		log, reads := drawHistory(t, at)
		var writes pgx.Batch
		saveHistory(&writes, store, historyRows(at, log, reads))
		if err := pool.SendBatch(ctx, &writes).Close(); err != nil {
			t.Fatal(err)
		}
		storedLog := assert.Must(db.Collect(ctx, pool, func(row pgx.CollectableRow) (r logRow, err error) {
			err = row.Scan(&r.cart, &r.sequence, &r.attempt, &r.from, &r.to, &r.reason, &r.outcome, &r.actor, &r.trigger, &r.event, &r.note,
				&r.version, &r.read, &r.plan)
			return r, err
		}, `
			SELECT cart_id, sequence, coalesce(attempt, 0), from_state, to_state, reason, coalesce(outcome, ''), actor, trigger, event_key,
				sealed_note, policy_version, coalesce(read, 0), facts
			FROM cart_log WHERE store_id = $1 AND at = $2`, store, at))
		storedReads := assert.Must(db.Collect(ctx, pool, func(row pgx.CollectableRow) (r readRow, err error) {
			err = row.Scan(&r.cart, &r.number, db.ScanTime(&r.at), &r.trigger, &r.result, (*pack.JSON)(&r.snapshot))
			return r, err
		}, `SELECT cart_id, number, at, trigger, result, snapshot FROM cart_reads WHERE store_id = $1`, store))
		wantSameRows(t, storedLog, log)
		wantSameRows(t, storedReads, reads)
	})
}

func wantSameRows[Row any](t *rapid.T, got, want []Row) {
	sorted := func(rows []Row) []string {
		return slices.Sorted(slices.Values(sliceutil.Map(rows, func(row Row) string { return fmt.Sprintf("%+v", row) })))
	}
	if !slices.Equal(sorted(got), sorted(want)) {
		t.Fatalf("got %v, want %v", sorted(got), sorted(want))
	}
}
