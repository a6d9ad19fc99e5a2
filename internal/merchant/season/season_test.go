package season_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const day = 24 * time.Hour

// shown is a season as the API shows it.
type shown struct {
	ID, State string
	Overtaken bool
	Choices   []string
	WaitsFor  string `json:"waits_for"`
}

type version struct {
	Version     int
	Season      string
	ReturnsTo   int       `json:"returns_to"`
	PublishedAt time.Time `json:"published_at"`
	Document    policy.Document
}

// saying returns a policy with one step, which says a word on WhatsApp, and with some further fields.
func saying(word string, fields ...string) string {
	return fmt.Sprintf(`{%s}`, strings.Join(append(fields,
		`"steps": [{"after": "1h", "messages": [{"channel": "whatsapp", "text": {"en": "`+word+`"}}]}]`), ", "))
}

// schedule makes a season that runs between two days of January 2027. The world begins on the 4th. An end of 0 is none.
func schedule(s *world.Store, document string, start, end int) string {
	draft := world.Decode[struct{ Revision int }](s.World,
		s.World.Must(http.MethodPut, s.Path("/policies/draft"), `{"revision": 0, "based_on": 1, "document": `+document+`}`))
	body := fmt.Sprintf(`{"name": "Sale", "starts_at": "2027-01-%02dT00:00"`, start)
	if end != 0 {
		body += fmt.Sprintf(`, "ends_at": "2027-01-%02dT00:00"`, end)
	}
	path := s.Path(fmt.Sprintf("/policies/draft/schedule?revision=%d", draft.Revision))
	return world.Decode[shown](s.World, s.World.Must(http.MethodPost, path, body+"}")).ID
}

func read(s *world.Store, id string) shown {
	s.World.Settle()
	return worldtest.Get[shown](s, "/seasons/"+id)
}

func order(s *world.Store, id, what, body string) int {
	return s.World.Call(http.MethodPost, s.Path("/seasons/"+id+"/"+what), body).Status
}

// inForce returns the word that the store's policy says, and its daily cap.
func inForce(s *world.Store) string {
	d := worldtest.Get[version](s, "/policies/current").Document
	return fmt.Sprint(d.Steps[0].Messages[0].Text.English, " ", d.DailyCap)
}

func alerts(s *world.Store) []string {
	s.World.Settle()
	return slices.DeleteFunc(s.Alerts(), func(kind string) bool { return !strings.HasPrefix(kind, "season") })
}

func TestASeasonStartsAndEndsOnceWithItsTextsApproved(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	w.Config.PublicURL = w.URL() // or each process would take the other's templates for those of another installation
	w.AddProcess()
	s := w.LiveStore("Store", saying("Ordinary"))
	s.Connect(s.WhatsApp)
	first, second := schedule(s, saying("Friday"), 6, 8), schedule(s, saying("Monday"), 8, 9)
	w.Settle()
	s.CallBack(shop.WhatsApp, s.WhatsApp.ApproveAll()) // a text that is submitted any later stays pending

	var carts []fakesalla.Cart
	for range 6 { // at 10:00 on each day from the 4th
		shopper := s.NewShopper("Sara")
		s.GrantWhatsApp(shopper)
		carts = append(carts, s.Abandon(fakesalla.Cart{Shopper: shopper}))
		w.Pass(day)
	}
	got := sliceutil.Map(carts, func(cart fakesalla.Cart) string { return s.Received(cart.Shopper)[0].Text })
	assert.Equal(t, "each day's text", got, []string{"Ordinary", "Ordinary", "Friday", "Friday", "Monday", "Ordinary"})

	history := sliceutil.Map(worldtest.Get[struct{ Policies []version }](s, "/policies").Policies, func(v version) string {
		return fmt.Sprint(v.Version, " ", v.PublishedAt.Format("2 15:04"), " ", v.Season, " ", v.ReturnsTo)
	})
	assert.Equal(t, "the versions, at midnight in Riyadh", history[:5], []string{
		"6 8 21:00 " + second + " 4", "5 7 21:00 " + second + " 0", "4 7 21:00 " + first + " 2", "3 5 21:00 " + first + " 0", "2 4 07:00  0",
	})
	var logged []string
	for _, e := range worldtest.Get[struct{ Entries []struct{ Operation string } }](s, "/audit").Entries {
		if strings.Contains(e.Operation, "season") || e.Operation == "schedule-draft" {
			logged = append(logged, e.Operation)
		}
	}
	assert.Equal(t, "the audit log", logged,
		[]string{"season-ended", "season-started", "season-ended", "season-started", "schedule-draft", "schedule-draft"})
	assert.Equal(t, "alerts", len(alerts(s)), 0)
}

func TestASeasonsTextNeverStandsInAfterItsEnd(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", saying("Ordinary"))
	s.Connect(s.WhatsApp)
	schedule(s, saying("Friday"), 5, 6)
	w.Settle()
	s.CallBack(shop.WhatsApp, s.WhatsApp.ApproveAll())
	w.Skip(day)
	ordinary := slices.DeleteFunc(s.WhatsApp.Submitted(), func(t fakeproviders.Template) bool { return t.Body != "Ordinary" })
	s.CallBack(shop.WhatsApp, s.WhatsApp.Review("PAUSED", "NONE", ordinary...))
	w.Settle()
	open := w.Must(http.MethodGet, s.Path("/alerts?open=true"), "").Body
	assert.Equal(t, "it is told of before the return", strings.Contains(open, `For the season Sale:\nStep 1 (en) is paused`), true)
	w.Skip(day)
	shopper := s.NewShopper("Sara")
	s.GrantWhatsApp(shopper)
	cart := s.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Pass(2 * time.Hour)
	assert.Equal(t, "what the cart waits for", s.View(cart).WaitingFor, shop.WaitTemplate)
}

func TestAfterDowntimeOnlyASeasonWithTimeLeftStarts(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", saying("Ordinary"))
	begun, missed, late := schedule(s, saying("Begun"), 5, 7), schedule(s, saying("Missed"), 8, 9), schedule(s, saying("Late"), 10, 20)
	w.Skip(day)
	w.StopProcesses()
	w.Clock.Skip(6 * day)
	w.AddProcess()
	w.AddProcess()
	assert.Equal(t, "states", []string{read(s, begun).State, read(s, missed).State, read(s, late).State},
		[]string{"ended", "missed", "running"})
	assert.Equal(t, "the version in force", worldtest.Get[version](s, "/policies/current").Version, 5)
	assert.Equal(t, "alerts", alerts(s), []string{"season_missed"})

	w.Must(http.MethodPatch, s.Path("/seasons/"+missed), `{"starts_at": "2027-01-21T00:00", "ends_at": ""}`)
	assert.Equal(t, "alerts once it has new times", len(alerts(s)), 0)
	assert.Equal(t, "ending from a stale page", order(s, late, "end?revision=1", ""), http.StatusConflict)
	assert.Equal(t, "ending early", order(s, late, "end", ""), http.StatusOK)
	assert.Equal(t, "the policy then", inForce(s), "Ordinary 0")
	assert.Equal(t, "ending twice", order(s, late, "end", ""), http.StatusConflict)
	w.Skip(10 * day)
	assert.Equal(t, "a season with no end", []string{read(s, missed).State, inForce(s)}, []string{"published", "Missed 0"})
}

func TestAnOvertakenSeasonAsksAtOnceAndWaitsForTheAnswer(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	cases := []struct {
		running         bool // when a colleague publishes
		choice          string
		answered, after string // what is in force
		store           *world.Store
		id              string
	}{
		{running: false, choice: "overwrite", answered: "Friday 0", after: "Changed 7"},
		{running: false, choice: "keep_rules", answered: "Friday 7", after: "Changed 7"},
		{running: false, choice: "cancel", answered: "Changed 7", after: "Changed 7"},
		{running: true, choice: "overwrite", answered: "Ordinary 0", after: "Ordinary 0"},
		{running: true, choice: "keep_rules", answered: "Ordinary 7", after: "Ordinary 7"},
		{running: true, choice: "cancel", answered: "Changed 7", after: "Changed 7"},
	}
	for i := range cases {
		c := &cases[i]
		if c.store = w.LiveStore("Store", saying("Ordinary")); c.running {
			c.id = schedule(c.store, saying("Friday"), 5, 6)
		} else {
			c.id = schedule(c.store, saying("Friday"), 6, 8)
		}
	}
	w.Skip(day)
	for _, c := range cases {
		assert.Equal(t, "an answer to no question", order(c.store, c.id, "answer", `{"choice": "overwrite"}`), http.StatusConflict)
		c.store.Publish(saying("Changed", `"daily_cap": 7`))
		assert.Equal(t, "alerts", alerts(c.store), []string{"season_overtaken"})
	}
	w.Skip(day) // past the start of the one kind, and the end of the other
	for _, c := range cases {
		name := fmt.Sprintf("%s, running %t", c.choice, c.running)
		assert.Equal(t, name+": unanswered", inForce(c.store), "Changed 7")
		assert.Equal(t, name+": choices", read(c.store, c.id).Choices, []string{"keep_rules", "overwrite"})
		what, body := "answer", `{"choice": "`+c.choice+`"}`
		if c.choice == "cancel" {
			what, body = "cancel", ""
		}
		assert.Equal(t, name+": about another version", order(c.store, c.id, what+"?replaces=1", body), http.StatusConflict)
		assert.Equal(t, name, order(c.store, c.id, what, body), http.StatusOK)
		assert.Equal(t, name+": answered", inForce(c.store), c.answered)
		assert.Equal(t, name+": alerts", len(alerts(c.store)), 0)
	}
	w.Skip(3 * day)
	for _, c := range cases {
		assert.Equal(t, fmt.Sprintf("%s, running %t: at last", c.choice, c.running), inForce(c.store), c.after)
	}
}

func TestASeasonExpectsWhatThoseBeforeItLeave(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", saying("Ordinary"))
	first := schedule(s, saying("First"), 5, 7)
	w.Skip(day)
	lasting, last := schedule(s, saying("Lasting"), 8, 0), schedule(s, saying("Last"), 9, 12)
	assert.Equal(t, "alerts", len(alerts(s)), 0)

	s.Publish(saying("First, mended"))
	assert.Equal(t, "the choices if only steps changed", read(s, first).Choices, []string{"overwrite"})
	w.Skip(4 * day)
	assert.Equal(t, "the next", read(s, lasting), shown{ID: lasting, State: "scheduled", WaitsFor: first})

	s.Publish(saying("Ordinary")) // which answers the question too
	assert.Equal(t, "states", []string{read(s, first).State, read(s, lasting).State, read(s, last).State},
		[]string{"ended", "published", "running"})
	w.Skip(4 * day)
	assert.Equal(t, "the policy at last", inForce(s), "Lasting 0")
}
