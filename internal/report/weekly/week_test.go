package weekly

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/assert"
)

func TestAWeekIsDueOnSundayMorningInItsZone(t *testing.T) {
	for _, c := range []struct{ zone, now, days, next string }{
		{"Asia/Riyadh", "2027-01-10T05:59:59Z", "2026-12-27 2027-01-02", "2027-01-10T06:00:00Z"},
		{"Asia/Riyadh", "2027-01-10T06:00:00Z", "2027-01-03 2027-01-09", "2027-01-17T06:00:00Z"},
		{"Asia/Riyadh", "2027-01-16T21:30:00Z", "2027-01-03 2027-01-09", "2027-01-17T06:00:00Z"},
		{"Pacific/Auckland", "2027-01-09T20:00:00Z", "2027-01-03 2027-01-09", "2027-01-16T20:00:00Z"},
		{"Europe/London", "2027-03-22T00:00:00Z", "2027-03-14 2027-03-20", "2027-03-28T08:00:00Z"}, // the clocks change that night
	} {
		zone := assert.Must(time.LoadLocation(c.zone))
		w := latestDue(assert.Must(time.Parse(time.RFC3339, c.now)), zone)
		assert.Equal(t, c.zone+" at "+c.now,
			[]string{w.query().From + " " + w.query().To, w.next().due(zone).UTC().Format(time.RFC3339)}, []string{c.days, c.next})
	}
}
