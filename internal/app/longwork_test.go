package app_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

const (
	requestsAtOnce = 25
	importsPath    = "/consents/imports?channel=sms&all_consented=true&source=crm&evidence=form"
	oneNumber      = "phone\n0551234567\n"
)

// neighbours is two stores in a process that has three shared connections and one for long work.
type neighbours struct {
	*testing.T
	w           *world.World
	busy, other *world.Store
}

func newNeighbours(t *testing.T) neighbours {
	t.Helper()
	w := worldtest.New(t)
	w.Config.DatabaseURL += "&pool_max_conns=4"
	w.Restart()
	policy := worldtest.Policy("", "1h")
	return neighbours{t, w, w.LiveStore("Greedy", policy), w.LiveStore("Other", policy)}
}

// hold keeps database locks until release is called, as a far larger store or another process would.
func (n neighbours) hold(lock func(pgx.Tx) error) (release func()) {
	n.Helper()
	tx, err := n.w.Pool.Begin(n.Context())
	assert.NoError(n.T, err)
	release = func() { _ = tx.Rollback(context.WithoutCancel(n.Context())) }
	n.Cleanup(release)
	assert.NoError(n.T, lock(tx))
	return release
}

func (n neighbours) holdTable(table string) (release func()) {
	n.Helper()
	return n.hold(func(tx pgx.Tx) error {
		_, err := tx.Exec(n.Context(), `LOCK `+table)
		return err
	})
}

func (n neighbours) blocked() int {
	return worldtest.Rows(n.w, "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
}

// sendMany makes one request many times at once. finish waits for them, and counts their statuses.
func (n neighbours) sendMany(times int, request func() world.Reply) (answered func() int, finish func() map[int]int) {
	var asking sync.WaitGroup
	replies := make(chan world.Reply, times)
	for range times {
		asking.Go(func() { replies <- request() })
	}
	return func() int { return len(replies) }, func() map[int]int {
		asking.Wait()
		statuses := map[int]int{}
		for range times {
			reply := <-replies
			statuses[reply.Status]++
			if reply.Status == http.StatusTooManyRequests && reply.Header.Get("Retry-After") == "" {
				n.Error("a full queue does not say when to ask again")
			}
		}
		return statuses
	}
}

func (n neighbours) call(method, path, body string) func() world.Reply {
	return func() world.Reply { return n.w.Call(method, n.busy.Path(path), body) }
}

// upload previews a list in the console. Its file is too large to be kept in memory.
func (n neighbours) upload() func() world.Reply {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	assert.NoError(n.T, form.WriteField("channel", "sms"))
	assert.NoError(n.T, form.WriteField("all_consented", "on"))
	file, err := form.CreateFormFile("file", "list.csv")
	assert.NoError(n.T, err)
	_, err = io.WriteString(file, oneNumber+strings.Repeat("\n", 100<<10))
	assert.NoError(n.T, err)
	assert.NoError(n.T, form.Close())
	session := n.w.SignIn(n.busy.Key("owner"), "en").Session
	header := http.Header{"Content-Type": {form.FormDataContentType()}, "Cookie": {session.Name + "=" + session.Value}}
	return func() world.Reply {
		return n.w.Send(http.MethodPost, n.w.URL()+n.busy.Page("/consent/import"), header, body.String())
	}
}

// wantReminder takes a cart from its webhook to its reminder.
func (n neighbours) wantReminder(store *world.Store) {
	n.Helper()
	shopper := store.Consenting("Sara")
	store.Abandon(fakesalla.Cart{Shopper: shopper})
	n.w.Skip(time.Hour)
	assert.Equal(n.T, "reminders", len(store.Received(shopper)), 1)
}

func TestLongWorkOfOneStoreLeavesAnotherAlone(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	n := newNeighbours(t)
	imported := world.Decode[struct{ ID string }](n.w, n.call(http.MethodPost, importsPath, oneNumber)())
	const shopper = `{"address": "0551234567"}`
	for _, c := range []struct {
		kind    string
		request func() world.Reply
		status  int
	}{
		{"imports", n.call(http.MethodPost, importsPath, oneNumber), 200},
		{"imports in the console", n.upload(), 200},
		{"exports of skipped rows", n.call(http.MethodGet, "/consents/imports/"+imported.ID+"/skipped", ""), 200},
		{"undos", n.call(http.MethodDelete, "/consents/imports/"+imported.ID, ""), 204},
		{"exports of consents", n.call(http.MethodGet, "/consents/export", ""), 200},
		{"exports of carts", n.call(http.MethodGet, "/exports/carts?format=xlsx", ""), 200},
		{"summaries", n.call(http.MethodGet, "/reports/summary", ""), 200},
		{"backtests", n.call(http.MethodPost, "/policies/backtests", "{}"), 200},
		{"exports of a shopper", n.call(http.MethodPost, "/shoppers/export", shopper), 200},
		{"erasures", n.call(http.MethodPost, "/shoppers/erase", shopper), 204},
	} {
		// The first in the queue is an import that cannot end, however fast the machine.
		release := n.holdTable("import_listings")
		_, finishFirst := n.sendMany(1, n.call(http.MethodPost, importsPath, "phone\n0557654321\n"))
		n.w.Await("the first import to stall", func() bool { return n.blocked() == 1 })
		answered, finish := n.sendMany(requestsAtOnce, c.request)

		n.wantReminder(n.other)
		assert.Equal(t, c.kind+" that went round the queue", answered(), 0)
		assert.Equal(t, "connections that "+c.kind+" wait on", n.blocked(), 1)

		release()
		n.wantReminder(n.other)
		assert.Equal(t, "the first import", finishFirst(), map[int]int{200: 1})
		assert.Equal(t, c.kind, finish(), map[int]int{c.status: requestsAtOnce})
	}
	n.w.Await("the uploads to be removed", func() bool {
		left, err := os.ReadDir(os.TempDir())
		return err == nil && len(left) == 0
	})
}

func TestWorkThatWaitsForAnotherProcessHoldsNoConnection(t *testing.T) {
	n := newNeighbours(t)
	release := n.hold(func(tx pgx.Tx) error { return longwork.Lock(t.Context(), tx, n.busy.StoreID()) })
	answered, finish := n.sendMany(longwork.MaxPerStore+1, n.call(http.MethodPost, importsPath, oneNumber))
	n.w.Await("the queue to be full", func() bool { return answered() == 1 })

	n.w.Must(http.MethodPost, n.other.Path(importsPath), oneNumber)
	n.w.Must(http.MethodGet, n.busy.Path("/reports/summary"), "")
	assert.Equal(t, "connections that wait", n.blocked(), 0)
	for _, request := range []func() world.Reply{n.upload(), n.call(http.MethodPost, "/shoppers/erase", `{"address": "0551234567"}`)} {
		_, refused := n.sendMany(1, request)
		assert.Equal(t, "more work", refused(), map[int]int{429: 1})
	}

	release()
	assert.Equal(t, "the imports", finish(), map[int]int{200: longwork.MaxPerStore, 429: 1})
}

func TestSlowUploadsHoldNoTurnAndLeaveWithTheirCallers(t *testing.T) {
	n := newNeighbours(t)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	var uploading sync.WaitGroup
	refused := make(chan struct{}, longwork.MaxPerStore+1)
	for range cap(refused) {
		file, _ := io.Pipe()
		context.AfterFunc(ctx, func() { _ = file.Close() })
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.w.URL()+"/api/v1"+n.busy.Path(importsPath), file)
		assert.NoError(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + n.w.Config.AdminToken}, "Expect": {"100-continue"}}
		uploading.Go(func() {
			if response, err := http.DefaultClient.Do(request); err == nil {
				_ = response.Body.Close()
				refused <- struct{}{}
			}
		})
	}
	n.w.Await("the queue to be full", func() bool { return len(refused) == 1 })
	n.w.Must(http.MethodPost, n.other.Path(importsPath), oneNumber)

	leave()
	uploading.Wait()
	n.w.Await("a place", func() bool { return n.call(http.MethodPost, importsPath, oneNumber)().Status == http.StatusOK })
}

func TestAnImportsRowLocksHoldNeitherStopsNorTheGate(t *testing.T) {
	n := newNeighbours(t)
	stopping, reminded := n.busy.Consenting("Huda"), n.busy.Consenting("Sara")
	n.busy.Abandon(fakesalla.Cart{Shopper: stopping})
	n.busy.Abandon(fakesalla.Cart{Shopper: reminded})
	release := n.holdTable("import_listings") // which an import writes after its records
	_, finishImport := n.sendMany(1, n.call(http.MethodPost, importsPath, fmt.Sprintf("phone\n%s\n%s\n", stopping.Phone, reminded.Phone)))
	n.w.Await("the import to stall", func() bool { return n.blocked() == 1 })

	// These repeat one of the import's own records, so they must wait for it.
	answered, finish := n.sendMany(6, n.call(http.MethodPost, "/consents", fmt.Sprintf(`{"records": [{"address": %q, "channel": "sms",
		"status": "granted", "source": "crm",
		"evidence": "form The importer stated that everyone on the list had consented (all_consented)."}]}`, reminded.Phone)))
	n.busy.Revoke(stopping)
	n.w.Skip(time.Hour)
	assert.Equal(t, "reminders after the stop", len(n.busy.Received(stopping)), 0)
	assert.Equal(t, "reminders to a listed shopper", len(n.busy.Received(reminded)), 1)
	n.w.Await("the repeats to give their connections up", func() bool { return n.blocked() == 1 })
	assert.Equal(t, "repeats that did not wait", answered(), 0)

	release()
	assert.Equal(t, "the import", finishImport(), map[int]int{200: 1})
	assert.Equal(t, "the repeats", finish(), map[int]int{200: 6})
}
