package policy

import (
	"regexp"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// EarlierTexts lists, for each WhatsApp text of a version, the texts that its step had before and that may go out while
// it waits for Meta. The newest comes first.
type EarlierTexts map[StepTemplate][]OwnTemplate

// EarlierTexts follows each of the document's steps back through the documents before it, which come newest first. It
// stops where the step's offer was different: a shopper must not be promised what the step no longer gives.
func (d *Document) EarlierTexts(before []*Document) EarlierTexts {
	earlier := EarlierTexts{}
	for _, sequence := range d.sequences() {
		for i, step := range sequence.steps {
			past := pastSteps(sequence.steps, i, sequence.name, before)
			for _, t := range step.ownTemplates() {
				// A text that another of her steps now has would reach the shopper twice.
				if texts := sliceutil.Without(t.earlierIn(past), d.textsBeside(t)); len(texts) > 0 {
					earlier[t] = texts
				}
			}
		}
	}
	return earlier
}

// textsBeside returns the WhatsApp texts of each sequence that has a given one. A shopper is in one group of a test, so
// the other groups' texts never reach her.
func (d *Document) textsBeside(t StepTemplate) (texts []OwnTemplate) {
	for _, sequence := range d.sequences() {
		templates := slices.Concat(sliceutil.Map(sequence.steps, Step.ownTemplates)...)
		if slices.Contains(templates, t) {
			texts = append(texts, sliceutil.Map(templates, func(other StepTemplate) OwnTemplate { return other.OwnTemplate })...)
		}
	}
	return texts
}

// pastSteps returns what a step was in each earlier document, as far back as it can be told. A step is known by its
// position or, if steps were added or removed, by its delay. Its condition must be the same, since a text that was
// written for other carts, such as those whose price has dropped, may be false of these.
func pastSteps(steps []Step, i int, sequence string, before []*Document) (past []Step) {
	for _, document := range before {
		now, earlier := steps[i], document.stepsOf(sequence)
		if len(earlier) != len(steps) {
			i = slices.IndexFunc(earlier, func(step Step) bool { return step.After == now.After && equal(step.When, now.When) })
		}
		if i < 0 || !equal(earlier[i].When, now.When) {
			break
		}
		steps, past = earlier, append(past, earlier[i])
	}
	return past
}

func (t StepTemplate) earlierIn(past []Step) (texts []OwnTemplate) {
	if t.Waits {
		return nil
	}
	for _, step := range past {
		templates := step.ownTemplates()
		i := slices.IndexFunc(templates, func(old StepTemplate) bool { return old.Language == t.Language && old.Couponed == t.Couponed })
		if i < 0 || templates[i].Offer != t.Offer || !slices.Equal(offerIn(templates[i].Text), offerIn(t.Text)) {
			break
		}
		if texts = append(texts, templates[i].OwnTemplate); templates[i].Waits { // the marketer has withdrawn those before it
			break
		}
	}
	return texts
}

// termsPattern matches what the terms of an offer are written with: a number, or a code in capitals.
var termsPattern = regexp.MustCompile(`[0-9]+|[A-Z]{4,}`)

// offerIn lists the parts of a text that could state an offer: its numbers and codes, and its words for a discount.
func offerIn(text string) []string {
	return append(termsPattern.FindAllString(shop.LatinDigits(text), -1), offerPattern.FindAllString(simplified(text), -1)...)
}
