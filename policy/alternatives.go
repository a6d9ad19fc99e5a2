package policy

import "slices"

// Steps with the same delay are alternatives. A cart gets the first of them whose condition holds, and no other.

// alternativeFor returns the index of the step that the cart gets at a delay, or -1 for none.
//
// A step whose facts the store has yet to be asked for is taken to apply, so that it comes to the gate, which asks. If
// the store did not answer, a later alternative that certainly applies goes in its place. Without one, the step waits.
func (p *planner) alternativeFor(after Duration) int {
	inDoubt := -1
	for i := range p.Steps {
		if p.Steps[i].After != after {
			continue
		}
		switch answer := p.holds(p.Steps[i].When); {
		case answer == yes, answer == unread && p.reachable(i):
			return i
		case answer != no && inDoubt < 0:
			inDoubt = i
		}
	}
	return inDoubt
}

func (p *planner) applies(step int) bool {
	return p.alternativeFor(p.Steps[step].After) == step && !p.repeats(step)
}

// nextApplying returns the index of the first step from one on that applies to
// the cart, or the number of steps if none does.
func (p *planner) nextApplying(step int) int {
	for step < len(p.Steps) && !p.applies(step) {
		step++
	}
	return step
}

// mayApplyFrom reports whether a step from one on applies to the cart, or could come to.
func (p *planner) mayApplyFrom(step int) bool {
	for ; step < len(p.Steps); step++ {
		if p.mayHold(p.Steps[step].When) && !p.repeats(step) {
			return true
		}
	}
	return false
}

// hasAStepForCart reports whether any step is meant for such a cart, whatever this one has had.
func (p *planner) hasAStepForCart() bool {
	return slices.ContainsFunc(p.Steps, func(step Step) bool { return p.mayHold(step.When) })
}

// afterAlternatives returns the index of the first step that has a longer delay than one, or the number of steps.
func (d *Document) afterAlternatives(step int) int {
	next := step + 1
	for next < len(d.Steps) && d.Steps[next].After == d.Steps[step].After {
		next++
	}
	return next
}

// alternativesUpTo counts the steps, up to and including one, that only repeat an earlier step's delay.
func (d *Document) alternativesUpTo(step int) (count int) {
	for i := 1; i <= step; i++ {
		if d.Steps[i].After == d.Steps[i-1].After {
			count++
		}
	}
	return count
}
