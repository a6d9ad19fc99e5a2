package weekly_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

const day = 24 * time.Hour

func TestAWeekIsEmailedOnceUnlessItIsEmptyOrSwitchedOff(t *testing.T) {
	w := worldtest.New(t)
	mail := w.UseMailServer()
	w.AddProcess()
	s := w.LiveStore("دار <b>الورد", worldtest.Policy("", "1h"))
	w.Must(http.MethodPut, s.Path("/prices"), `{"currency": "SAR", "sms": "0.10"}`)
	sell := func(total string) {
		cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة")})
		s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("no consent")})
		w.Pass(2 * time.Hour)
		w.Deliver(s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: cart.Shopper, Total: total})))
	}
	sunday := worldtest.Monday.Add(6*day - time.Hour)
	nextSunday := func() {
		w.Skip(sunday.Sub(w.Clock.Now()))
		sunday = sunday.Add(7 * day)
	}
	wantEmail := func(count int, phrases ...string) {
		t.Helper()
		emails := mail.Received(s.OwnAddress())
		if len(emails) != count {
			t.Fatalf("the store has had %d emails, want %d", len(emails), count)
		}
		last := emails[count-1]
		for _, phrase := range phrases {
			if text := last.Subject + last.Text + last.HTML; !strings.Contains(text, phrase) || strings.Contains(last.HTML, "<b>") {
				t.Errorf("the email lacks %q, or has the store's markup: %s", phrase, text)
			}
		}
	}

	sell("300")
	nextSunday()
	wantEmail(1, "أسبوعك في عودة", `dir="rtl"`, "سلات متروكة: 2", "300.00", "/reports?from=2027-01-03&to=2027-01-09")

	assert.Must(w.Pool.Exec(t.Context(), `UPDATE report_tasks SET due_at = $1`, w.Clock.Now())) // as if a process had died after sending
	w.Settle()
	wantEmail(1)

	s.Patch(`{"language": "en"}`)
	sell("1200")
	nextSunday()
	wantEmail(2, "Your week in Awda", "From 10 Jan to 16 Jan", "Reminders sent: 1 (The week before: 1)",
		"1,200.00 (The week before: SAR", "No consent (1)", "Settings → Emails")

	nextSunday()
	wantEmail(2)

	owner := w.SignIn(s.Key("owner"), "en")
	owner.Post(s.Page("/settings/weekly-email"), url.Values{})
	assert.Equal(t, "the switch", worldtest.Get[struct{ Enabled bool }](s, "/weekly-email").Enabled, false)
	sell("1")
	nextSunday()
	w.Must(http.MethodPut, s.Path("/weekly-email"), `{"enabled": true}`)
	sell("2")
	wantEmail(2)
	nextSunday()
	wantEmail(3, "From 31 Jan to 6 Feb")

	s.Publish(`{` + worldtest.UnpaidSteps("30m") + `}`)
	s.LeaveUnpaid(fakesalla.Order{Shopper: s.Consenting("unpaid")})
	w.Pass(2 * time.Hour)
	nextSunday()
	wantEmail(4, "Reminders to pay are counted apart: 1 sent, and 0 recovered")
}
