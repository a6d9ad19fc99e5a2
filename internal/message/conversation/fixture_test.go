package conversation_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const day = 24 * time.Hour

// fixture is a live store that has WhatsApp.
type fixture struct {
	*world.Store
	t *testing.T
	w *world.World
}

// setUp keeps the default policy if it is given none.
func setUp(t *testing.T, w *world.World, policy string) fixture {
	t.Helper()
	s := w.LiveStore("دار الورد", policy)
	s.ConnectWhatsApp()
	return fixture{s, t, w}
}

// remind fills in some carts, each of a new shopper who has had the first reminder.
func (f fixture) remind(carts ...*fakesalla.Cart) {
	f.t.Helper()
	for _, cart := range carts {
		shopper := f.Consenting("سارة")
		f.GrantWhatsApp(shopper)
		*cart = f.Abandon(fakesalla.Cart{Shopper: shopper})
	}
	f.w.Pass(time.Hour + time.Minute)
	for _, cart := range carts {
		assert.Equal(f.t, "reminders", len(f.WhatsApp.Received(phone(*cart))), 1)
	}
}

func phone(cart fakesalla.Cart) shop.Address { return shop.Address(cart.Shopper.Phone) }

func (f fixture) writes(cart fakesalla.Cart, text string) {
	f.t.Helper()
	f.CallBack(shop.WhatsApp, f.WhatsApp.Replied(phone(cart), text))
	f.w.Settle()
}

// got returns the reminders or the answers that a cart's shopper has had on WhatsApp.
func (f fixture) got(cart fakesalla.Cart, answers bool) []fakeproviders.Attempt {
	f.w.Settle()
	return sliceutil.WithoutFunc(f.WhatsApp.Received(phone(cart)), func(a fakeproviders.Attempt) bool { return a.FreeText != answers })
}

func (f fixture) reminders(cart fakesalla.Cart) int { return len(f.got(cart, false)) }

func (f fixture) answers(cart fakesalla.Cart) []string {
	return sliceutil.Map(f.got(cart, true), func(a fakeproviders.Attempt) string { return a.Text })
}

type entry struct {
	Number                            int
	From, Kind, Text, Status, Refusal string
	HasMedia                          bool      `json:"has_media"`
	ReadAt                            time.Time `json:"read_at"`
}

type thread struct {
	ID, Address, Refusal string
	Cart                 shop.CartID
	Open, Unanswered     bool
	WaitingSince         time.Time `json:"waiting_since"`
	WindowEndsAt         time.Time `json:"window_ends_at"`
	LastEntry            int       `json:"last_entry"`
	Writers              []string
	Entries              []entry
}

func (t thread) waits() bool { return !t.WaitingSince.IsZero() }

func (t thread) last() entry { return t.Entries[len(t.Entries)-1] }

func (t thread) outline() []string {
	return sliceutil.Map(t.Entries, func(e entry) string { return strings.TrimSpace(e.From + " " + e.Kind + " " + e.Status) })
}

type page struct {
	Conversations []thread
	Waiting       int
	NextCursor    string `json:"next_cursor"`
}

func (p page) carts() []shop.CartID {
	return sliceutil.Map(p.Conversations, func(t thread) shop.CartID { return t.Cart })
}

// route returns the API's path of the conversation about a cart.
func (f fixture) route(cart fakesalla.Cart) string {
	f.t.Helper()
	replies := worldtest.Get[struct {
		Replies []struct{ Conversation string }
	}](f.Store, "/carts/"+string(cart.ID)).Replies
	if len(replies) == 0 {
		f.t.Fatal("the cart has no replies")
	}
	return "/conversations/" + replies[0].Conversation
}

func (f fixture) thread(cart fakesalla.Cart) thread {
	f.t.Helper()
	return worldtest.Get[thread](f.Store, f.route(cart))
}

// answer posts an answer, and returns the reply's status and its code.
func (f fixture) answer(cart fakesalla.Cart, body string) string {
	f.t.Helper()
	reply := f.w.Call(http.MethodPost, f.Path(f.route(cart)+"/messages"), body)
	return strings.TrimSpace(fmt.Sprint(reply.Status, " ", world.Decode[struct{ Code string }](f.w, reply).Code))
}

func (f fixture) wantAnswer(cart fakesalla.Cart, body, want string) {
	f.t.Helper()
	assert.Equal(f.t, "the reply to "+body[:min(len(body), 80)], f.answer(cart, body), want)
}

func (f fixture) as(key, method, path, body string) world.Reply {
	return f.w.Fetch(method, f.w.URL()+"/api/v1"+f.Path(path), key, body)
}

// holdInbox lets the store's events be acknowledged but not applied.
func (f fixture) holdInbox() (release func()) {
	tx := assert.Must(f.w.Pool.Begin(f.t.Context()))
	assert.Must(tx.Exec(f.t.Context(), `SELECT pg_advisory_xact_lock($1)`, db.LockKey("inbox", string(f.StoreID()))))
	release = func() { _ = tx.Rollback(context.Background()) }
	f.t.Cleanup(release)
	return release
}

// awaitGate waits until the gate has put an answer back for an event in the inbox, or has sent every answer.
func (f fixture) awaitGate() {
	f.w.Await("the gate to decide", func() bool {
		return assert.Must(db.One(f.t.Context(), f.w.Pool, pgx.RowTo[bool],
			`SELECT NOT EXISTS (SELECT FROM chat_outbox WHERE status = 'pending' AND reason = '')`))
	})
}
