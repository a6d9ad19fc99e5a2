package console

import (
	"errors"
	"slices"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Mistakes are found afresh whenever the form is shown, so each stays at its field until it is put right.

// check returns the form's document, or else its mistakes.
func (f policyForm) check() (policy.Document, shop.FieldErrors) {
	document, err := f.document()
	mistakes, _ := errors.AsType[shop.FieldErrors](err)
	for i, mistake := range mistakes {
		// The policy asks a WhatsApp message without wording for a template's name. The page offers the text first.
		if wording, ok := strings.CutSuffix(mistake.Field, ".template"); ok {
			mistakes[i].Field = wording + ".text"
		}
	}
	return document, mistakes
}

// findWarnings finds what the review would warn of. That needs a document, and so a form without mistakes.
func (e *editor) findWarnings() error {
	if len(e.Mistakes) > 0 {
		return nil
	}
	inForce, err := e.visit.currentPolicy()
	if err != nil {
		return err
	}
	ending := e.document.EndsTest(&inForce.Document)
	e.EndsTest, e.Warnings = len(ending) > 0, slices.Concat(ending, e.visit.warningsOf(&e.document))
	return nil
}

// markMistakes adds the form's mistakes to the problems that the templates show at their fields.
func (e *editor) markMistakes() {
	for _, mistake := range e.Mistakes {
		if !slices.ContainsFunc(e.visit.problems, func(known shop.FieldError) bool { return known.Field == mistake.Field }) {
			e.visit.problems = append(e.visit.problems, mistake)
		}
	}
}

// reveal makes the page scroll to a field, and opens its step if it has one.
func (e *editor) reveal(field string) {
	e.Reveal = field
	if i := slices.IndexFunc(e.Steps(), func(step string) bool { return isWithin(field, step) }); i >= 0 {
		e.Open = i
	}
}

// isWithin reports whether a field is a part of the document, or belongs to it.
func isWithin(field, part string) bool {
	rest, ok := strings.CutPrefix(field, part)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func within(problems shop.FieldErrors, part string) shop.FieldErrors {
	return sliceutil.WithoutFunc(problems, func(p shop.FieldError) bool { return !isWithin(p.Field, part) })
}

// The editor's templates call the methods below.

func (e editor) MistakesIn(part string) shop.FieldErrors { return within(e.Mistakes, part) }

func (e editor) WarningsIn(part string) shop.FieldErrors { return within(e.Warnings, part) }

// StepWarnings returns a step's warnings, except those that are shown at one of its messages.
func (e editor) StepWarnings(step string) shop.FieldErrors {
	return sliceutil.WithoutFunc(e.WarningsIn(step), func(p shop.FieldError) bool { return strings.HasPrefix(p.Field, step+".messages[") })
}

// OtherWarnings returns the warnings that belong to no step, and not to the quiet hours.
func (e editor) OtherWarnings() shop.FieldErrors {
	places := append(e.Steps(), "quiet_hours")
	return sliceutil.WithoutFunc(e.Warnings, func(p shop.FieldError) bool {
		return slices.ContainsFunc(places, func(place string) bool { return isWithin(p.Field, place) })
	})
}
