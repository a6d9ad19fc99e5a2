package policy_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func zone(t failer, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return location
}

// planDue plans a cart whose only step falls due at a given moment.
func planDue(windows []policy.QuietWindow, zone *time.Location, due time.Time) policy.Decision {
	d, f := policy.Default(), readyFacts()
	d.QuietHours, d.MaxCartAge, d.Steps = windows, hours(1000), d.Steps[:1]
	before := due.Add(-time.Hour).UTC()
	f.Zone, f.StartedAt, f.HeardAt, f.LastActivity, f.Cart.CreatedAt = zone, before, before, before, before
	return d.Plan(f, before)
}

func TestQuietHours(t *testing.T) {
	type windows = []policy.QuietWindow
	usual := windows{{From: 20 * 60, To: 9 * 60}, {From: 20 * 60, To: 12 * 60, During: policy.Ramadan}}
	night := windows{{From: 22 * 60, To: 9 * 60}}
	untilHalfPastTwo := windows{{From: 22 * 60, To: 150}}
	ramadanNight := windows{{From: 20 * 60, To: 12 * 60, During: policy.Ramadan}}
	allRamadan := windows{{From: 0, To: 720, During: policy.Ramadan}, {From: 720, To: 0, During: policy.Ramadan}}
	friday := []policy.Weekday{"fri"}
	neverOnFriday := windows{{From: 21 * 60, To: 9 * 60}, {Days: friday}}
	prayer, fridayNight := windows{{From: 690, To: 810, Days: friday}}, windows{{From: 22 * 60, To: 6 * 60, Days: friday}}
	eidDays := policy.DateRange{From: 20260320, To: 20260322}
	eid, eidNights := append(windows{{Dates: eidDays}}, usual...), windows{{From: 22 * 60, To: 6 * 60, Dates: eidDays}}

	for _, test := range []struct {
		name, zone string
		windows    windows
		due, want  string
	}{
		{"none", "Asia/Riyadh", nil, "2026-06-01T03:00:00+03:00", "2026-06-01T03:00:00+03:00"},
		{"just before the start", "Asia/Riyadh", usual, "2026-06-01T19:59:59.9+03:00", "2026-06-01T19:59:59.9+03:00"},
		{"start included", "Asia/Riyadh", usual, "2026-06-01T20:00:00+03:00", "2026-06-02T06:00:00Z"},
		{"just before the end", "Asia/Riyadh", usual, "2026-06-02T08:59:59.9+03:00", "2026-06-02T09:00:00+03:00"},
		{"end excluded", "Asia/Riyadh", usual, "2026-06-02T09:00:00+03:00", "2026-06-02T09:00:00+03:00"},
		{"the store's zone", "Asia/Tokyo", usual, "2026-06-01T15:00:00+03:00", "2026-06-02T09:00:00+09:00"},
		{
			"a chain of windows", "UTC",
			windows{{From: 180, To: 300}, {From: 90, To: 180}, {From: 60, To: 120}},
			"2026-06-01T01:10:00Z",
			"2026-06-01T05:00:00Z",
		},

		{"clocks go back in the night", "Europe/Paris", night, "2026-10-24T23:00:00+02:00", "2026-10-25T08:00:00Z"},
		{"clocks go forward in the night", "Europe/Paris", night, "2026-03-28T23:00:00+01:00", "2026-03-29T07:00:00Z"},
		{"the end is skipped", "Europe/Paris", untilHalfPastTwo, "2026-03-28T23:00:00+01:00", "2026-03-29T03:00:00+02:00"},
		{"the end comes twice", "Europe/Paris", untilHalfPastTwo, "2026-10-24T23:00:00+02:00", "2026-10-25T02:30:00+02:00"},
		{"the repeated hour is quiet again", "Europe/Paris", untilHalfPastTwo, "2026-10-25T02:10:00+01:00", "2026-10-25T02:30:00+01:00"},
		{
			"clocks go back out of a window", "Europe/Paris",
			windows{{From: 150, To: 300}},
			"2026-10-25T02:40:00+02:00",
			"2026-10-25T02:00:00+01:00",
		},
		{"midnight is skipped", "Africa/Cairo", windows{{From: 22 * 60, To: 0}}, "2024-04-25T23:00:00+02:00", "2024-04-26T01:00:00+03:00"},
		{"the end of a leap year", "Europe/Paris", night, "2040-12-31T23:00:00+01:00", "2041-01-01T09:00:00+01:00"},

		{"the morning before Ramadan", "Asia/Riyadh", usual, "2026-02-17T08:00:00+03:00", "2026-02-17T09:00:00+03:00"},
		{"into its first morning", "Asia/Riyadh", usual, "2026-02-17T21:00:00+03:00", "2026-02-18T12:00:00+03:00"},
		{"its last morning", "Asia/Riyadh", usual, "2026-03-19T10:00:00+03:00", "2026-03-19T12:00:00+03:00"},
		{"its last night", "Asia/Riyadh", usual, "2026-03-20T10:00:00+03:00", "2026-03-20T12:00:00+03:00"},
		{"the night after", "Asia/Riyadh", usual, "2026-03-20T21:00:00+03:00", "2026-03-21T09:00:00+03:00"},
		{"its eve", "Asia/Riyadh", ramadanNight, "2026-02-17T23:59:00+03:00", "2026-02-17T23:59:00+03:00"},
		{"its first minute, by the local date", "Asia/Riyadh", ramadanNight, "2026-02-18T00:00:00+03:00", "2026-02-18T12:00:00+03:00"},
		{"the whole month", "Asia/Riyadh", allRamadan, "2026-02-18T10:00:00+03:00", "2026-03-20T00:00:00+03:00"},
		{"beyond the calendar", "Asia/Riyadh", usual, "2090-06-01T10:00:00+03:00", "2090-06-01T12:00:00+03:00"},

		{"moving the day keeps the opening hour", "Asia/Riyadh", neverOnFriday, "2026-06-05T18:13:00+03:00", "2026-06-06T06:00:00Z"},
		{"Thursday night runs into Friday", "Asia/Riyadh", neverOnFriday, "2026-06-04T21:00:00+03:00", "2026-06-06T06:00:00Z"},
		{"Friday prayer", "Asia/Riyadh", prayer, "2026-06-05T12:00:00+03:00", "2026-06-05T13:30:00+03:00"},
		{"the same hour on Thursday", "Asia/Riyadh", prayer, "2026-06-04T12:00:00+03:00", "2026-06-04T12:00:00+03:00"},
		{"Friday by the local date", "Asia/Riyadh", windows{{Days: friday}}, "2026-06-04T21:30:00Z", "2026-06-06T00:00:00+03:00"},
		{"Friday's night ends on Saturday", "Asia/Riyadh", fridayNight, "2026-06-06T01:00:00+03:00", "2026-06-06T06:00:00+03:00"},
		{"Friday's small hours are Thursday's night", "Asia/Riyadh", fridayNight, "2026-06-05T01:00:00+03:00", "2026-06-05T01:00:00+03:00"},
		{"a day of 25 hours", "Europe/Paris", windows{{Days: []policy.Weekday{"sun"}}}, "2026-10-25T00:00:00+02:00", "2026-10-26T00:00:00+01:00"},

		{"the eve of Eid", "Asia/Riyadh", eid, "2026-03-19T19:00:00+03:00", "2026-03-19T19:00:00+03:00"},
		{"from Ramadan through Eid", "Asia/Riyadh", eid, "2026-03-19T20:00:00+03:00", "2026-03-23T09:00:00+03:00"},
		{"the last night of Eid", "Asia/Riyadh", eidNights, "2026-03-23T01:00:00+03:00", "2026-03-23T06:00:00+03:00"},
		{"the same dates a year later", "Asia/Riyadh", eid, "2027-03-21T15:00:00+03:00", "2027-03-21T15:00:00+03:00"},
	} {
		t.Run(test.name, func(t *testing.T) {
			due, want := instant(t, test.due), instant(t, test.want)
			got := planDue(test.windows, zone(t, test.zone), due)
			if got.Verdict != policy.Send || !got.Next.At.Equal(want) || (got.Next.DelayedBy == policy.QuietHours) != want.After(due) {
				t.Errorf("got %+v, want a send at %s", got, want.UTC())
			}
		})
	}
}

func TestQuietHoursByChannel(t *testing.T) {
	hush := func(s *scene, channel shop.Channel) {
		s.QuietHours = []policy.QuietWindow{{From: 10 * 60, To: 14 * 60, Channels: only(channel)}}
	}
	runPlanTests(t, []planTest{
		{"the preferred channel is waited for", func(s *scene) { hush(s, shop.WhatsApp) }, send(1, 4, policy.QuietHours)},
		{"another channel's window", func(s *scene) { hush(s, shop.SMS) }, firstStep},
		{"a fallback keeps its own hours", func(s *scene) { hush(s, shop.WhatsApp); s.fail(1, shop.WhatsApp, false) }, sendBy(shop.SMS, 1, 1)},
	})
}

func TestRamadanDates(t *testing.T) {
	for first, last := range map[string]string{
		"2020-04-24": "2020-05-23",
		"2021-04-13": "2021-05-12",
		"2022-04-02": "2022-05-01",
		"2023-03-23": "2023-04-20",
		"2024-03-11": "2024-04-09",
		"2025-03-01": "2025-03-29",
		"2026-02-18": "2026-03-19",
		"2027-02-08": "2027-03-08",
		"2028-01-28": "2028-02-25",
	} {
		start, end := instant(t, first+"T10:00:00+03:00"), instant(t, last+"T10:00:00+03:00")
		for day := start.AddDate(0, 0, -2); day.Before(end.AddDate(0, 0, 3)); day = day.AddDate(0, 0, 1) {
			if got, want := countsAsRamadan(day), !day.Before(start) && !day.After(end); got != want {
				t.Errorf("%s counts as Ramadan: %t, want %t", day.Format(time.DateOnly), got, want)
			}
		}
	}
}

func TestRamadanAtTheEdgesOfTheCalendar(t *testing.T) {
	for day, want := range map[string]bool{"1937-03-13": true, "1937-03-14": false, "2077-11-16": false, "2077-11-17": true} {
		if got := countsAsRamadan(instant(t, day+"T10:00:00+03:00")); got != want {
			t.Errorf("%s counts as Ramadan: %t, want %t", day, got, want)
		}
	}
}

func TestEndlessQuietDropsTheStep(t *testing.T) {
	got := planDue([]policy.QuietWindow{{From: 0, To: 720}, {From: 720, To: 0}}, riyadh, activity)
	if got.Verdict != policy.Rest || got.Next.DelayedBy != policy.QuietHours {
		t.Errorf("got %+v, want a rest for quiet hours", got)
	}
}

func countsAsRamadan(morning time.Time) bool {
	return planDue([]policy.QuietWindow{{From: 0, To: 720, During: policy.Ramadan}}, riyadh, morning).Next.DelayedBy == policy.QuietHours
}

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}
