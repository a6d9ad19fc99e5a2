package policy_test

import (
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
)

func TestCompareNamesWhatWasAddedRemovedOrChanged(t *testing.T) {
	tested := func() policy.Document {
		d := policy.Default()
		d.Variants = []policy.Variant{
			{Name: "B", Percent: 20, Steps: policy.Default().Steps}, {Name: "C", Percent: 20, Steps: policy.Default().Steps[:1]},
		}
		return d
	}
	for name, c := range map[string]struct {
		edit func(*policy.Document)
		want []string
	}{
		"nothing":           {func(*policy.Document) {}, nil},
		"a delay":           {func(d *policy.Document) { d.Steps[1].After *= 2 }, []string{"steps[1].after"}},
		"the middle step":   {func(d *policy.Document) { d.Steps = slices.Delete(d.Steps, 1, 2) }, []string{"-steps[1]"}},
		"the first variant": {func(d *policy.Document) { d.Variants = d.Variants[1:] }, []string{"-variants[0]"}},
		"the order of channels": {
			func(d *policy.Document) { slices.Reverse(d.Variants[0].Steps[2].Messages) }, []string{"variants[0].steps[2].messages"},
		},
		"earlier delays, and one more step": {func(d *policy.Document) {
			d.Steps = append(d.Steps, d.Steps[2])
			d.Steps[1].After, d.Steps[2].After = policy.Duration(4*time.Hour), d.Steps[1].After
			d.Steps[3].After *= 2
		}, []string{"steps[1].after", "steps[2].after", "+steps[3]"}},
		"a step in between, and a later text": {func(d *policy.Document) {
			d.Steps[2].Messages[1].Text.English = "Hello"
			d.Steps = slices.Insert(d.Steps, 1, policy.Step{After: policy.Duration(4 * time.Hour)})
		}, []string{"+steps[1]", "steps[3].messages[1].text.en"}},
	} {
		before, after := tested(), tested()
		c.edit(&after)
		var got []string
		for _, d := range before.Compare(&after) {
			switch {
			case d.Before == nil:
				d.Field = "+" + d.Field
			case d.After == nil:
				d.Field = "-" + d.Field
			}
			got = append(got, d.Field)
		}
		assert.Equal(t, name, got, c.want)
	}
}
