package report

import (
	"testing"

	"github.com/awda/awda/internal/report/lift"
)

func TestTheOfferIsTheSmallestHoldoutWithAFairWait(t *testing.T) {
	history := lift.History{Orders: lift.SampleOf(50, 1000)}
	for _, test := range []struct {
		perDay          float64
		percent         int
		fair, overAYear bool
	}{{0, 10, true, false}, {500, 10, true, false}, {120, 20, true, false}, {30, 50, false, false}, {3, 50, false, true}} {
		o := outlook{history: history, forecast: lift.NewForecast(history, nil, nil), perDay: test.perDay, window: DefaultWindow}
		if got := o.offer(); got.Percent != test.percent || (got.Days <= fairWait) != test.fair || got.TooSlow != test.overAYear {
			t.Errorf("%v people a day: got %+v", test.perDay, got)
		}
	}
}
