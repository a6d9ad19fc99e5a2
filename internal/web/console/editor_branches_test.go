package console

import (
	"net/url"
	"strings"
	"testing"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
)

func TestArrangingStepsAndBranches(t *testing.T) {
	f := policyForm{url.Values{}}
	f.fill(policy.Default())
	want := func(delays, open string) {
		t.Helper()
		got := sliceutil.Map(f.Steps(), func(step string) string {
			after, _ := f.delayOf(step)
			if f.HasCondition(step) {
				return after.String() + "?"
			}
			return after.String()
		})
		assert.Equal(t, "the steps, and the open one", strings.Join(got, " ")+" "+f.Get("open"), delays+" "+open)
	}
	f.addStepBefore("steps[0]")
	want("30m 1h 24h 72h", "0")
	f.addBranch("steps[2]") // before the one for everyone else
	f.Set("steps[2].when.min_orders", "2")
	want("30m 1h 24h? 24h 72h", "2")
	f.Set("steps[4].when.min_orders", "2")
	f.addBranch("steps[4]") // after the one that has a condition
	want("30m 1h 24h? 24h 72h? 72h", "5")
	f.separateBranch("steps[5]")
	want("30m 1h 24h? 24h 72h? 73h", "5")
	_, err := f.document()
	assert.NoError(t, err)
}
