package policy_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
)

func TestAlternativesInAnotherOrderAreNotTheSame(t *testing.T) {
	t.Parallel()
	build := func() policy.Document {
		return assert.Must(policy.HighValueProgramme.Over(new(policy.Default()), "SAR"))
	}
	d, swapped := build(), build()
	assert.Equal(t, "before the swap", d.Same(&swapped), true)
	swapped.Steps[1], swapped.Steps[2] = swapped.Steps[2], swapped.Steps[1]
	assert.Equal(t, "after it", d.Same(&swapped), false)
}

func TestRuleChangesLeaveOutTheLimitsThatFollowedSteps(t *testing.T) {
	t.Parallel()
	ordinary := policy.Default()
	sale := assert.Must(policy.WhiteFridayProgramme.Over(&ordinary, "SAR"))
	edited := assert.Must(policy.WhiteFridayProgramme.Over(&ordinary, "SAR"))
	edited.Steps[1].After = policy.Duration(6 * time.Hour)
	assert.Equal(t, "the edit moves a limit", edited.MoveLimits(&sale).Any(), true)
	_, changed := ordinary.WithRuleChanges(&sale, &edited)
	assert.Equal(t, "a rule has changed", changed, false)

	edited.Exclude.EmailDomains = []string{"example.com"}
	want := policy.Default()
	want.Exclude.EmailDomains = edited.Exclude.EmailDomains
	got, _ := ordinary.WithRuleChanges(&sale, &edited)
	assert.Equal(t, "how the result differs", len(want.Compare(&got)), 0)
}
