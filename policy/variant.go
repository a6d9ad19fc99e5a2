package policy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/awda/awda/shop"
)

// Control is the name of a document's own steps in an A/B test.
const Control = "control"

const maxVariants = 3

var variantPattern = regexp.MustCompile(`^[\p{L}\p{N}]([\p{L}\p{M}\p{N} _%-]{0,38}[\p{L}\p{M}\p{N}%])?$`)

// Variant is another sequence of steps, which some people get in place of the document's own.
type Variant struct {
	Name    string `json:"name"`
	Percent int    `json:"percent" doc:"Its share of people. Those who get no variant get the document's own steps."`
	Steps   []Step `json:"steps"`
}

// VariantOf names the steps that a person gets, or returns "" if there is no test.
// The draw depends on the variants' names, so that the same test keeps its groups
// from version to version and a new one does not inherit them.
func (d *Document) VariantOf(person shop.Identifier) string {
	if !d.HasTest() {
		return ""
	}
	number := draw(strings.Join(d.VariantNames(), "/"), person)
	for _, variant := range d.Variants {
		if number -= variant.Percent; number < 0 {
			return variant.Name
		}
	}
	return Control
}

// VariantNames lists Control and then each variant.
func (d *Document) VariantNames() []string {
	names := []string{Control}
	for _, variant := range d.Variants {
		names = append(names, variant.Name)
	}
	return names
}

// WithVariant returns the document with a variant's steps in place of its own. For any other
// name it returns the document itself.
func (d *Document) WithVariant(name string) *Document {
	i := slices.IndexFunc(d.Variants, func(variant Variant) bool { return variant.Name == name })
	if i < 0 {
		return d
	}
	varied := *d
	varied.Steps, varied.Variants = d.Variants[i].Steps, nil
	return &varied
}

func (p *problems) checkVariants(at path, variants []Variant) {
	if !p.checkCount(at, len(variants), 0, maxVariants) {
		return
	}
	taken, left := []string{Control}, 100
	for i, variant := range variants {
		name, percent := at.index(i).field("name"), at.index(i).field("percent")
		switch {
		case !variantPattern.MatchString(variant.Name):
			p.add(name, errVariantName)
		case slices.Contains(taken, variant.Name):
			p.add(name, errVariantNameTaken)
		}
		taken = append(taken, variant.Name)
		if variant.Percent < 1 || variant.Percent > 99 {
			p.add(percent, shop.ErrOutOfRange(1, 99))
		} else if left -= variant.Percent; left < 1 {
			p.add(percent, errVariantShare)
		}
		p.checkSteps(at.index(i).field("steps"), variant.Steps, shop.AbandonedCart)
	}
}
