package policy_test

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// checkProperty runs a property from a fixed seed, unless -rapid.seed names another.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func TestDocumentsRoundTrip(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		d := drawDocument(t)
		d.Backfill = policy.Duration(rapid.Int64Min(0).Draw(t, "backfill"))
		d.Steps[0].Messages[1].Text.Arabic = rapid.StringMatching(`س[^{}\p{Cc}]{0,40}\{\{unsubscribe_link\}\}`).Draw(t, "text")
		checkRoundTrip(t, d)
	})
}

func TestSendIsAtTheEarliestAllowedMoment(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		s, next := drawSend(t)
		due := s.due(next.Step)
		if next.At.Before(due) || !s.allows(next.At, next.Channel) || !next.At.Before(s.LastActivity.Add(time.Duration(s.MaxCartAge))) {
			t.Fatalf("%+v is not allowed; due at %s", next, due)
		}
		if (next.DelayedBy != "") != next.At.After(due) {
			t.Fatalf("%+v misreports being held; due at %s", next, due)
		}
		for moment := due; moment.Before(next.At); moment = moment.Add(tick) {
			if s.allows(moment, next.Channel) {
				t.Fatalf("%+v could have gone at %s", next, moment)
			}
		}
	})
}

func TestReplanningIsStable(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		s, want := drawSend(t)
		for _, now := range []time.Time{s.now.Add(want.At.Sub(s.now) / 2), want.At} {
			got := s.Plan(s.Facts, now).Next
			if got.Step != want.Step || got.Channel != want.Channel || !got.At.Equal(want.At) {
				t.Fatalf("at %s: %+v, want %+v", now, got, want)
			}
		}
	})
}

// tick divides every drawn time, so that trying each tick misses no opening.
const tick = 30 * time.Minute

func drawTicks(t *rapid.T, label string, least, most int) time.Duration {
	return time.Duration(rapid.IntRange(least, most).Draw(t, label)) * tick
}

func drawDocument(t *rapid.T) policy.Document {
	duration := func(label string, most int) policy.Duration { return policy.Duration(drawTicks(t, label, 0, most)) }
	d := policy.Default()
	d.Settle, d.MinCartAge, d.MinGap = duration("settle", 8), duration("min_cart_age", 8), duration("min_gap", 60)
	d.FrequencyCap = policy.FrequencyLimit{Messages: rapid.IntRange(1, 4).Draw(t, "messages"), Per: duration("messages per", 200)}
	d.SequenceCap = policy.SequenceLimit{Sequences: rapid.IntRange(1, 3).Draw(t, "sequences"), Per: duration("sequences per", 200)}
	after := duration("first after", 10)
	for i := range d.Steps {
		d.Steps[i].After = after
		after += duration("until the next", 60) + policy.Duration(tick)
	}
	d.QuietHours = []policy.QuietWindow{}
	for range rapid.IntRange(0, 3).Draw(t, "windows") {
		from, length := rapid.IntRange(0, 47).Draw(t, "from"), 16-rapid.IntRange(1, 15).Draw(t, "shortfall")
		d.QuietHours = append(d.QuietHours, drawNarrowed(t, policy.QuietWindow{
			From:   policy.TimeOfDay(from * 30),
			To:     policy.TimeOfDay((from + length) % 48 * 30),
			During: rapid.SampledFrom([]policy.Season{"", policy.Ramadan}).Draw(t, "during"),
		}))
	}
	if rapid.Bool().Draw(t, "a whole day") {
		wholeDay := drawNarrowed(t, policy.QuietWindow{})
		wholeDay.Days = drawSome(t, "its day", weekdays, 1, 1)
		d.QuietHours = append(d.QuietHours, wholeDay)
	}
	return d
}

var weekdays = []policy.Weekday{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

func drawNarrowed(t *rapid.T, w policy.QuietWindow) policy.QuietWindow {
	if rapid.Bool().Draw(t, "by day") {
		w.Days = drawSome(t, "days", weekdays, 1, 7)
	}
	if rapid.Bool().Draw(t, "by channel") {
		w.Channels = drawSome(t, "channels", shop.Channels(), 1, 3)
	}
	w.Dates = rapid.SampledFrom([]policy.DateRange{{}, {}, {From: 20260320, To: 20260329}, {From: 20260218, To: 20261024}}).Draw(t, "dates")
	return w
}

func drawSome[T comparable](t *rapid.T, label string, choices []T, least, most int) []T {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(choices), least, most, rapid.ID).Draw(t, label)
}

// drawSend draws a cart that gets a reminder near a change of the clocks or an end of Ramadan.
func drawSend(t *rapid.T) (scene, policy.Reminder) {
	s := scene{Document: drawDocument(t), Facts: readyFacts()}
	s.Zone = zone(t, rapid.SampledFrom([]string{"Europe/Paris", "Asia/Riyadh", "America/Santiago", "Australia/Lord_Howe"}).Draw(t, "zone"))
	day := rapid.SampledFrom([]time.Time{
		date(time.March, 29), date(time.October, 25), date(time.April, 5), ramadanStart, ramadanEnd,
	}).Draw(t, "day")
	s.LastActivity = day.Add(drawTicks(t, "activity", -60, 20))
	s.StartedAt, s.Cart.CreatedAt = s.LastActivity, s.LastActivity
	s.HeardAt = s.LastActivity.Add(drawTicks(t, "heard", 0, 4))
	s.now = s.HeardAt.Add(drawTicks(t, "now", 0, 60))
	s.Consented = drawSome(t, "consented", shop.Channels(), 1, 3)
	s.MaxCartAge = hours(400)
	for i, step := range s.Steps {
		s.Steps[i].Messages = rapid.Permutation(step.Messages).Draw(t, "preference")
	}
	for range rapid.IntRange(0, 6).Draw(t, "contacts") {
		cart := rapid.SampledFrom([]shop.CartID{"a", "b", "c", "this"}).Draw(t, "cart")
		s.Contacts = append(s.Contacts, policy.Contact{Cart: cart, At: s.now.Add(-drawTicks(t, "ago", 0, 100))})
	}
	if used := rapid.IntRange(0, 2).Draw(t, "used"); used > 0 {
		s.use(used)
	}
	decision := s.Plan(s.Facts, s.now)
	if decision.Verdict != policy.Send || decision.Next.Step <= s.Used.Position || !slices.Contains(s.Consented, decision.Next.Channel) {
		t.Fatalf("got %+v, want a later step on a consented channel", decision)
	}
	return s, decision.Next
}

func date(month time.Month, day int) time.Time {
	return time.Date(2026, month, day, 0, 0, 0, 0, time.UTC)
}

var ramadanStart, ramadanEnd = date(time.February, 18), date(time.March, 20)

// What follows restates the rules for one moment at a time, as a check on the planner's arithmetic.

func (s *scene) due(step int) time.Time {
	return slices.MaxFunc([]time.Time{
		s.now,
		s.LastActivity.Add(time.Duration(s.Steps[step-1].After)),
		s.HeardAt.Add(time.Duration(s.Settle)),
		s.Cart.CreatedAt.Add(time.Duration(s.MinCartAge)),
	}, time.Time.Compare)
}

func (s *scene) allows(moment time.Time, channel shop.Channel) bool {
	within := func(t time.Time, window policy.Duration) bool { return moment.Sub(t) < time.Duration(window) }
	messages, startedWithin := 0, map[shop.CartID]bool{}
	for _, contact := range s.Contacts {
		if within(contact.At, s.MinGap) {
			return false
		}
		if within(contact.At, s.FrequencyCap.Per) {
			messages++
		}
		soFar, seen := startedWithin[contact.Cart]
		startedWithin[contact.Cart] = (soFar || !seen) && within(contact.At, s.SequenceCap.Per)
	}
	sequences := 0
	for _, counts := range startedWithin {
		if counts {
			sequences++
		}
	}
	_, begun := startedWithin[s.Cart.ID]
	return messages < s.FrequencyCap.Messages && (begun || sequences < s.SequenceCap.Sequences) && !s.quiet(moment, channel)
}

func (s *scene) quiet(moment time.Time, channel shop.Channel) bool {
	local := moment.In(s.Zone)
	today := date(local.Month(), local.Day())
	wall := today.Add(time.Duration(local.Hour()*60+local.Minute()) * time.Minute)
	inRamadan := func(day time.Time) bool { return !day.Before(ramadanStart) && day.Before(ramadanEnd) }
	for _, window := range s.QuietHours {
		for _, day := range []time.Time{today.AddDate(0, 0, -1), today} {
			if !windowApplies(window, day, channel) {
				continue
			}
			start := day.Add(time.Duration(window.From) * time.Minute)
			end := start.Add(time.Duration((window.To-window.From+1439)%1440+1) * time.Minute)
			if !wall.Before(start) && wall.Before(end) && (window.During == "" || inRamadan(day) || inRamadan(today)) {
				return true
			}
		}
	}
	return false
}

func windowApplies(w policy.QuietWindow, day time.Time, channel shop.Channel) bool {
	date := day.Format(time.DateOnly)
	return (w.Channels == nil || slices.Contains(w.Channels, channel)) &&
		(w.Days == nil || slices.Contains(w.Days, policy.Weekday(strings.ToLower(day.Format("Mon"))))) &&
		(w.Dates == policy.DateRange{} || w.Dates.From.String() <= date && date <= w.Dates.To.String())
}
