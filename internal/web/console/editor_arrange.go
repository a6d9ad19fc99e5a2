package console

import (
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// arrangeEditor adds, removes, moves or opens a part of the form, and saves nothing. The button's "op" value says what
// to do, such as "remove steps[1]". A channel's name as the verb adds a message for that channel.
func arrangeEditor(v *visit) error {
	f := policyForm{v.form}
	verb, name, _ := strings.Cut(v.text("op"), " ")
	list, i := splitEntry(name)
	count, reveal := len(f.rows(list)), ""
	switch exists := 0 <= i && i < count; {
	case verb == "open":
		f.openStep(name)
	case verb == "reveal":
		reveal = name
	case verb == "remove" && exists:
		f.remove(name, v.entryLabel(name))
	case verb == "undo":
		f.undoRemoval()
	case verb == "raise" && exists && i > 0:
		f.rearrange(list, func(entries []url.Values) []url.Values {
			entries[i-1], entries[i] = entries[i], entries[i-1]
			return entries
		})
		if f.Place(name) >= 0 { // a branch, which stays open
			f.openStep(indexed(list, i-1))
		}
	case verb == "branch" && f.Place(name) >= 0:
		f.addBranch(name)
	case verb == "before" && f.Place(name) >= 0:
		f.addStepBefore(f.Branches(name)[0])
	case verb == "separate" && f.Place(name) >= 0:
		f.separateBranch(name)
	case verb == "add" && list == "quiet_hours":
		reveal = indexed(list, count) + ".from"
		f.Set(reveal, "")
	case verb == "add" && list == "variants":
		f.addVariant()
	case verb == "add" && list == unpaidList && count == 0:
		f.encode(unpaidList, reflect.ValueOf(policy.ReadyUnpaidSteps()))
		f.openStep(indexed(unpaidList, 0))
	case verb == "add" && strings.HasSuffix(list, "steps"):
		f.addStep(list, count)
	default:
		f.addMessage(list, shop.Channel(verb))
	}
	return v.showEditor(func(e *editor) {
		if mistakes := e.MistakesIn(name); verb == "open" && len(mistakes) > 0 {
			reveal = mistakes[0].Field
		}
		e.reveal(reveal)
	})
}

// splitEntry splits a name such as "steps[1]" into its list and its index, which is 0 if it has none.
func splitEntry(name string) (list string, index int) {
	suffix := lastIndex.FindString(name)
	return strings.TrimSuffix(name, suffix), int(parseID(strings.Trim(suffix, "[]")))
}

// readySteps returns the steps whose wording a new part of a list starts with.
func readySteps(list string) []policy.Step {
	if kindOfField(list) == shop.UnpaidOrder {
		return policy.ReadyUnpaidSteps()
	}
	return policy.Default().Steps
}

// addStep adds a step with the default wording, due a day after the last one.
func (f policyForm) addStep(list string, index int) {
	defaults := readySteps(list)
	step := defaults[min(len(f.Stages(f.rows(list))), len(defaults)-1)]
	if last, ok := f.delayOf(indexed(list, index-1)); ok {
		step.After = last + policy.Duration(units[0].length)
	}
	f.encode(indexed(list, index), reflect.ValueOf(step))
	f.openStep(indexed(list, index))
}

// addStepBefore adds a step with the first default wording, halfway between a step and the one before it.
func (f policyForm) addStepBefore(next string) {
	list, i := splitEntry(next)
	from, _ := f.delayOf(indexed(list, i-1)) // zero before the first
	until, _ := f.delayOf(next)
	step, added := readySteps(list)[0], policyForm{url.Values{}}
	step.After = policy.Duration(time.Duration(from + (until-from)/2).Truncate(time.Minute))
	added.encode("step", reflect.ValueOf(step))
	f.rearrange(list, func(entries []url.Values) []url.Values { return slices.Insert(entries, i, added.cut("step")) })
	f.openStep(next)
}

func (f policyForm) addMessage(list string, channel shop.Channel) {
	for _, message := range readySteps(list)[0].Messages {
		if message.Channel == channel {
			f.encode(indexed(list, len(f.rows(list))), reflect.ValueOf(message))
		}
	}
}
