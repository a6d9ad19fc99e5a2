package report

import (
	"fmt"
	"testing"
	"time"

	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/testkit/assert"
)

// The expected bounds were found apart from gonum, by bisection on the binomial distribution's tail.
func TestAChannelIsPausedOnlyWhenSurelyOverItsLimit(t *testing.T) {
	hosts := tenant.GuardLimits{OptOuts: tenant.GuardLimit{Host: 4}, Complaints: tenant.GuardLimit{Host: 0.3}}
	optOuts := func(own, host float64) tenant.GuardLimits {
		return tenant.GuardLimits{OptOuts: tenant.GuardLimit{Own: own, Host: host}}
	}
	for name, c := range map[string]struct {
		messages, optOuts, complaints int
		limits                        tenant.GuardLimits
		want                          string
	}{
		"ten stops in 205":         {205, 10, 0, hosts, ""},
		"thirteen":                 {205, 13, 0, hosts, ""},
		"fourteen":                 {205, 14, 0, hosts, "guard_opt_outs 4.18>4 "},
		"the same rate, at length": {2050, 100, 0, hosts, "guard_opt_outs 4.12>4 "},
		"everyone":                 {200, 200, 0, hosts, "guard_opt_outs 98.51>4 "},
		"too few messages":         {199, 199, 0, hosts, ""},
		"too few complaints":       {205, 9, 9, hosts, ""},
		"complaints":               {205, 10, 10, hosts, "guard_complaints 2.67>0.3 "},
		"the owner's limit":        {205, 10, 0, optOuts(2, 4), "guard_opt_outs 2.67>2 "},
		"the host's, now lower":    {205, 10, 0, optOuts(3, 2), "guard_opt_outs 2.67>2 "},
		"only the owner's":         {205, 10, 0, optOuts(2, 0), "guard_opt_outs 2.67>2 "},
		"no limit":                 {205, 205, 0, optOuts(0, 0), ""},
	} {
		var got string
		counted := objections{Messages: c.messages, OptOuts: c.optOuts, Complaints: c.complaints}
		for _, p := range (Limits{Messages: 200, Events: 10}).pausesFor(counted, c.limits, time.Time{}) {
			got += fmt.Sprintf("%s %g>%g ", p.Kind, p.LeastPercent, p.LimitPercent)
		}
		assert.Equal(t, name, got, c.want)
	}
}
