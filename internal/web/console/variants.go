package console

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// The editor shows one step at a time. The form's "open" field is that step's index among all steps: first the policy's
// own, then each variant's, and last those for unpaid orders.

var variantPattern = regexp.MustCompile(`^variants\[(\d+)\]\.`)

// unpaidList names the steps for unpaid orders.
const unpaidList = "unpaid_steps"

// sequence is the policy's own steps, or a variant's.
type sequence struct {
	Variant string // the path of the variant's fields; empty for the policy's own steps
	List    string
	Steps   []string
}

func (f policyForm) Sequences() []sequence {
	sequences := []sequence{{List: "steps", Steps: f.rows("steps")}}
	for _, variant := range f.rows("variants") {
		sequences = append(sequences, sequence{variant, variant + ".steps", f.rows(variant + ".steps")})
	}
	return sequences
}

// UnpaidSteps returns the names of the steps for unpaid orders.
func (f policyForm) UnpaidSteps() []string { return f.rows(unpaidList) }

// Steps returns the names of every sequence's steps.
func (f policyForm) Steps() (steps []string) {
	for _, s := range f.Sequences() {
		steps = append(steps, s.Steps...)
	}
	return append(steps, f.UnpaidSteps()...)
}

// Place returns a step's index among all steps, or -1.
func (f policyForm) Place(step string) int { return slices.Index(f.Steps(), step) }

// openStep shows a step, and the journey of the people who get it.
func (f policyForm) openStep(step string) {
	f.Set("open", strconv.Itoa(f.Place(step)))
	f.Set("journey.variant", strings.TrimSuffix(variantPattern.FindString(step), "."))
	if kindOfField(step) == shop.UnpaidOrder {
		f.Set("journey.variant", unpaidList)
	}
}

// Number returns a step's number within its own sequence, from 1.
func (f policyForm) Number(step string) int { return slices.Index(f.Siblings(step), step) + 1 }

// ButtonID returns the id of the button that opens a step, such as "open-0" or, in the first variant, "open-0-of-1".
func (f policyForm) ButtonID(step string) string {
	id := "open-" + strconv.Itoa(f.Number(step)-1)
	if variant := variantPattern.FindStringSubmatch(step); variant != nil {
		id += "-of-" + strconv.FormatInt(parseID(variant[1])+1, 10)
	}
	if kindOfField(step) == shop.UnpaidOrder {
		id += "-unpaid"
	}
	return id
}

// Siblings returns the steps of a step's sequence.
func (f policyForm) Siblings(step string) []string {
	return f.rows(lastIndex.ReplaceAllString(step, ""))
}

// VariantOf returns the name that was typed for a step's variant, or "".
func (f policyForm) VariantOf(step string) string {
	return f.value(variantPattern.FindString(step) + "name")
}

// ControlShare returns the share of people that the variants leave for the policy's own steps.
func (f policyForm) ControlShare() string { return percent(f.unshared()) }

func (f policyForm) unshared() int {
	left := 100
	for _, variant := range f.rows("variants") {
		share, _ := strconv.Atoi(f.value(variant + ".percent")) // a mistake is marked at its field
		left -= share
	}
	return max(0, left)
}

// addVariant adds a variant as a copy of the policy's own steps, with half of their people. The other variants keep
// the shares that were typed for them.
func (f policyForm) addVariant() {
	others := f.rows("variants")
	variant := indexed("variants", len(others))
	for name, values := range maps.Clone(f.Values) {
		if strings.HasPrefix(name, "steps[") {
			f.Values[variant+"."+name] = values
		}
	}
	letter := 'B'
	for slices.ContainsFunc(others, func(other string) bool { return f.value(other+".name") == string(letter) }) {
		letter++
	}
	f.Set(variant+".name", string(letter))
	f.Set(variant+".percent", strconv.Itoa(max(1, f.unshared()/2)))
	f.openStep(indexed(variant+".steps", 0))
}

// variantIn takes a field's prefix, such as "variants[0].". It returns the document with that variant's steps, and the
// variant's label.
func (v *visit) variantIn(document *policy.Document, prefix string) (_ *policy.Document, name string) {
	i := int(parseID(variantPattern.FindStringSubmatch(prefix)[1]))
	if document == nil || i < 0 || i >= len(document.Variants) {
		return nil, v.t("variant.named", "Name", v.text(prefix+"name"))
	}
	name = document.Variants[i].Name
	return document.WithVariant(name), v.t("variant.named", "Name", name)
}
