package policy_test

import (
	"fmt"
	"testing"

	"github.com/awda/awda/policy"
)

func limitsOf(d policy.Document) string {
	return fmt.Sprint(d.MinGap, " ", d.FrequencyCap.Messages, " ", d.MaxCartAge)
}

func TestOmittedLimitsFollowTheSteps(t *testing.T) {
	long := stepsAt("45m sms", "4h sms", "24h sms", "120h sms")
	for document, want := range map[string]string{
		``:                        "16h 3 168h",
		stepsAt("1h sms"):         "16h 3 168h",
		long:                      "3h15m 4 216h",
		`"min_gap":null,` + long:  "3h15m 4 216h",
		`"min_gap":"16h",` + long: "16h 4 216h",
		`"min_gap":"0s",` + long:  "0s 4 216h",

		`"frequency_cap":{"per":"24h"},` + long:                        "3h15m 4 216h",
		`"frequency_cap":{"messages":3},"max_cart_age":"168h",` + long: "3h15m 3 168h",
		`"variants":[{"name":"long","percent":50,` + long + `}]`:       "3h15m 4 216h",
		stepsAt("2562047h sms"):                                        "16h 3 2562047h47m16.854775807s",
	} {
		if got := limitsOf(mustParse(t, "{"+document+"}")); got != want {
			t.Errorf("%.70s: got %s, want %s", document, got, want)
		}
	}
}

func TestUntouchedLimitsMoveWithTheSteps(t *testing.T) {
	const usual = `"min_gap":"16h","frequency_cap":{"messages":3},"max_cart_age":"168h",`
	const chosen = `"min_gap":"2h","frequency_cap":{"messages":2},"max_cart_age":"100h",`
	short, long := stepsAt("1h sms", "5h sms"), stepsAt("1h sms", "2h sms", "24h sms", "120h sms")
	for _, test := range []struct {
		name, before, steps string
		typed               policy.Duration // as the gap, in the same edit
		want                string
	}{
		{"the usual ones", usual + short, long, 0, "1h 4 216h"},
		{"those that the steps implied", long, short, 0, "4h 3 168h"},
		{"chosen ones", chosen + short, long, 0, "2h 2 100h"},
		{"the usual gap, typed just now", short, long, hours(16), "16h 4 216h"},
	} {
		before := mustParse(t, "{"+test.before+"}")
		edited := before
		edited.Steps = mustParse(t, "{"+test.steps+"}").Steps
		if test.typed != 0 {
			edited.MinGap = test.typed
		}
		unmoved := edited
		moved := edited.MoveLimits(&before)
		said := fmt.Sprint(moved.MinGap.To, " ", moved.Messages.To, " ", moved.MaxCartAge.To)
		if got := limitsOf(edited); got != test.want || said != got || moved.Any() != (got != limitsOf(unmoved)) {
			t.Errorf("%s: got %s and %+v, want %s", test.name, got, moved, test.want)
		}
	}
}
