package season

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestAPlanIsChecked(t *testing.T) {
	t.Parallel()
	zone := shop.ZoneName("Africa/Cairo").Location() // its clocks skip the first hour of 30 April 2027
	day := func(month time.Month, day int) time.Time { return time.Date(2027, month, day, 0, 0, 0, 0, zone) }
	now := day(time.February, 10).Add(time.Hour)
	running := Season{ID: 1, Name: "Ramadan", State: Running, StartsAt: day(time.February, 8), EndsAt: day(time.March, 9)}
	fresh := Season{Name: "New", State: Scheduled}
	missed := Season{ID: 3, Name: "Winter", State: Scheduled, StartsAt: day(time.January, 1), EndsAt: day(time.January, 5)}
	others := agenda{running, {ID: 2, Name: "Summer", State: Scheduled, StartsAt: day(time.June, 1)}}
	times := func(start, end string) Plan { return Plan{StartsAt: &start, EndsAt: &end} }
	for name, c := range map[string]struct {
		season Season
		plan   Plan
		want   string
	}{
		"as another ends":         {fresh, times("2027-03-09T00:00", "2027-03-12T00:00"), ""},
		"with an offset":          {fresh, times("2027-03-08T22:00:00Z", ""), ""},
		"in Arabic digits":        {fresh, times("٢٠٢٧-٠٣-١٠T٠٠:٠٠", ""), ""},
		"before another ends":     {fresh, times("2027-03-08T23:59", ""), "starts_at season_overlaps"},
		"now, during another":     {fresh, times("", "2027-02-11T00:00"), "starts_at season_overlaps"},
		"around a publication":    {fresh, times("2027-05-30T00:00", "2027-06-02T00:00"), "starts_at season_overlaps"},
		"with a publication":      {fresh, times("2027-06-01T00:00", ""), "starts_at season_overlaps"},
		"in the past":             {fresh, times("2027-02-01T00:00", ""), "starts_at season_time_past"},
		"too far ahead":           {fresh, times("2027-07-01T00:00", "2207-07-02T00:00"), "ends_at season_time_far"},
		"with no length":          {fresh, times("2027-07-01T00:00", "2027-07-01T00:00"), "ends_at season_ends_first"},
		"at no time":              {fresh, times("Friday", ""), "starts_at season_time"},
		"at a skipped time":       {fresh, times("2027-04-30T00:30", ""), "starts_at season_time_skipped"},
		"without a name":          {running, Plan{Name: new(" ")}, "name required"},
		"with two lines":          {running, Plan{Name: new("a\nb")}, "name not_short_line"},
		"with a long name":        {running, Plan{Name: new(strings.Repeat("س", 101))}, "name not_short_line"},
		"repeating its start":     {running, times("2027-02-08T00:00", "2027-03-20T00:00"), ""},
		"moving its start":        {running, times("2027-02-20T00:00", "2027-03-20T00:00"), "starts_at season_started"},
		"dropping its end":        {running, Plan{EndsAt: new("")}, "ends_at required"},
		"running into another":    {running, Plan{EndsAt: new("2027-06-02T00:00")}, "ends_at season_overlaps"},
		"missed, and not retimed": {missed, Plan{Name: new("Spring")}, "ends_at season_time_past"},
	} {
		var got string
		if problems, ok := errors.AsType[shop.FieldErrors](c.plan.apply(&c.season, others, zone, now)); ok {
			got = problems[0].Field + " " + string(problems[0].Problem.Code())
		}
		assert.Equal(t, name, got, c.want)
	}
}
