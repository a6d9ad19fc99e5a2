package console

import (
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/awda/awda/policy"
)

// Steps that share a delay are alternatives, and the editor draws them as the branches of one step.

func (f policyForm) delayOf(step string) (policy.Duration, bool) {
	return tryDecode[policy.Duration](f.scalar(step+".after", durationType))
}

// Stages divides a sequence's steps into runs with the same delay.
func (f policyForm) Stages(steps []string) (stages [][]string) {
	for i, step := range steps {
		if i > 0 && f.sameDelay(step, steps[i-1]) {
			stages[len(stages)-1] = append(stages[len(stages)-1], step)
		} else {
			stages = append(stages, []string{step})
		}
	}
	return stages
}

func (f policyForm) sameDelay(a, b string) bool {
	first, readable := f.delayOf(a)
	second, alsoReadable := f.delayOf(b)
	return readable && alsoReadable && first == second
}

// Branches returns a step and its alternatives, in order.
func (f policyForm) Branches(step string) []string {
	for _, stage := range f.Stages(f.Siblings(step)) {
		if slices.Contains(stage, step) {
			return stage
		}
	}
	return nil
}

// HasCondition reports whether a step has a condition.
func (f policyForm) HasCondition(step string) bool {
	return f.decode(step+".when", reflect.TypeFor[policy.Condition](), true) != nil
}

// HasLaterBranch reports whether another alternative follows a step.
func (f policyForm) HasLaterBranch(step string) bool {
	branches := f.Branches(step)
	return slices.Index(branches, step) < len(branches)-1
}

// NeedsCondition reports whether a step would take every cart from the alternatives after it.
func (f policyForm) NeedsCondition(step string) bool {
	return f.HasLaterBranch(step) && !f.HasCondition(step)
}

// HasRoom reports whether a sequence may have another step.
func (f policyForm) HasRoom(steps []string) bool { return len(steps) < policy.MaxSteps }

// addBranch adds an alternative to a step, with the wording of its last branch but no condition or coupon. If a branch
// for everyone else is there already, that one stays last.
func (f policyForm) addBranch(step string) {
	branches := f.Branches(step)
	last := branches[len(branches)-1]
	list, i := splitEntry(last)
	at := i
	if f.HasCondition(last) {
		at++
	}
	f.rearrange(list, func(entries []url.Values) []url.Values {
		branch := maps.Clone(entries[i])
		maps.DeleteFunc(branch, func(name string, _ []string) bool {
			return strings.HasPrefix(name, ".when.") || strings.HasPrefix(name, ".coupon.") || strings.Contains(name, ".with_coupon.")
		})
		return slices.Insert(entries, at, branch)
	})
	f.openStep(indexed(list, at))
}

// separateBranch makes the last of some alternatives a step of its own, an hour after the others.
func (f policyForm) separateBranch(step string) {
	if after, ok := f.delayOf(step); ok {
		f.encode(step+".after", reflect.ValueOf(after+policy.Duration(time.Hour)))
	}
}

// WhoGets words the carts that a branch is for.
func (e editor) WhoGets(step string) string {
	switch when, readable := tryDecode[policy.Condition](e.decode(step+".when", reflect.TypeFor[policy.Condition](), false)); {
	case e.NeedsCondition(step), !readable:
		return e.visit.t("branch.unchosen")
	case when.AdmitsAll():
		return e.visit.t("branch.rest")
	default:
		return strings.Join(e.visit.conditionParts(when), " · ")
	}
}
