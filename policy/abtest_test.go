package policy_test

import (
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func twoVariants() policy.Document {
	return assert.Must(withVariants(variantOf("B", 20), variantOf("C", 30)))
}

func TestOnlyAChangeOfGroupsOrStepsEndsATest(t *testing.T) {
	type document = policy.Document
	for name, c := range map[string]struct {
		change func(*document)
		want   []string
	}{
		"nothing":             {change: func(*document) {}},
		"an excluded product": {change: func(d *document) { d.Exclude.Products = []shop.ProductID{"7"} }},
		"holdout and limits":  {change: func(d *document) { d.HoldoutPercent, d.MinGap, d.QuietHours = 10, 0, nil }},
		"an empty list":       {change: func(d *document) { d.Variants[0].Steps[0].Messages[0].Parameters = []string{} }},

		"no variants": {func(d *document) { d.Variants = nil }, []string{"variants ends_test_removed"}},
		"one fewer":   {func(d *document) { d.Variants = d.Variants[:1] }, []string{"variants ends_test_groups"}},
		"a name":      {func(d *document) { d.Variants[0].Name = "D" }, []string{"variants ends_test_groups"}},
		"their order": {func(d *document) { d.Variants[0], d.Variants[1] = d.Variants[1], d.Variants[0] }, []string{"variants ends_test_groups"}},
		"a share":     {func(d *document) { d.Variants[1].Percent++ }, []string{"variants[1].percent ends_test_share"}},
		"fewer steps": {func(d *document) { d.Steps = d.Steps[:2] }, []string{"steps ends_test_steps"}},
		"a text and a delay": {
			func(d *document) { d.Steps[1].Messages[1].Text.English += "!"; d.Variants[1].Steps[0].After++ },
			[]string{"steps[1] ends_test_steps", "variants[1].steps[0] ends_test_steps"},
		},
		"the order of channels": {
			func(d *document) { m := d.Steps[0].Messages; m[0], m[1] = m[1], m[0] }, []string{"steps[0] ends_test_steps"},
		},
	} {
		inForce, draft := twoVariants(), twoVariants()
		c.change(&draft)
		var got []string
		for _, warning := range draft.EndsTest(&inForce) {
			got = append(got, warning.Field+" "+string(warning.Problem.Code()))
		}
		assert.Equal(t, name, got, c.want)
		assert.Equal(t, name+" continues it", draft.ContinuesTest(&inForce), c.want == nil)
	}
}

func TestStartingATestEndsAndContinuesNone(t *testing.T) {
	plain, test := policy.Default(), twoVariants()
	assert.Equal(t, "warnings", len(test.EndsTest(&plain)), 0)
	assert.Equal(t, "continued", test.ContinuesTest(&plain), false)
}

func TestAdoptingAGroupKeepsItsStepsAndDropsTheTest(t *testing.T) {
	test, plain := twoVariants(), policy.Default()
	for name, steps := range map[string][]policy.Step{policy.Control: test.Steps, "C": test.Variants[1].Steps} {
		adopted, ok := test.Adopt(name)
		assert.Equal(t, name, []any{ok, adopted.HasTest(), adopted.Steps}, []any{true, false, steps})
	}
	_, unknown := test.Adopt("D")
	_, untested := plain.Adopt(policy.Control)
	assert.Equal(t, "an unknown group, and no test", []bool{unknown, untested}, []bool{false, false})
}
