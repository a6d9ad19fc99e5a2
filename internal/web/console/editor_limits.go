package console

import (
	"reflect"

	"github.com/awda/awda/policy"
)

// Some limits follow the steps until someone types in them. Beside each, a hidden field repeats what the editor itself
// last wrote there, so a limit that differs from it has been typed. The others are worked out afresh from the form's
// base each time, and so a half-typed delay leaves no trace in them.

const writtenSuffix = ":written"

// followingLimits returns the limits that policy.Document.MoveLimits may move, by the names of their fields.
func followingLimits(d *policy.Document) map[string]reflect.Value {
	return map[string]reflect.Value{
		"min_gap":                reflect.ValueOf(&d.MinGap).Elem(),
		"frequency_cap.messages": reflect.ValueOf(&d.FrequencyCap.Messages).Elem(),
		"max_cart_age":           reflect.ValueOf(&d.MaxCartAge).Elem(),
	}
}

func (f policyForm) limitText(name string) string { return f.Get(name) + " " + f.Get(name+unitSuffix) }

func (f policyForm) follows(name string) bool { return f.Get(name+writtenSuffix) == f.limitText(name) }

func (f policyForm) writeLimit(name string, value reflect.Value) {
	f.encode(name, value)
	f.Set(name+writtenSuffix, f.limitText(name))
}

// markFollowing lets those of a document's limits follow the steps that it shares with its base.
func (f policyForm) markFollowing(base, document policy.Document) {
	own := followingLimits(&document)
	for name, value := range followingLimits(&base) {
		if value.Equal(own[name]) {
			f.writeLimit(name, value)
		}
	}
}

// moveLimits makes the untyped limits follow the steps, in the form and in its document.
func (e *editor) moveLimits() {
	base := e.base()
	was, typed := followingLimits(&base), followingLimits(&e.typed)
	for name := range typed {
		if e.follows(name) {
			typed[name].Set(was[name])
		}
	}
	moved := e.typed
	if !sameDocuments(stepsOf(base), stepsOf(moved)) {
		moved.MoveLimits(&base)
	}
	e.document = e.typed
	own := followingLimits(&e.document)
	for name, value := range followingLimits(&moved) {
		if e.follows(name) {
			own[name].Set(value)
			e.writeLimit(name, value)
		} else {
			e.Del(name + writtenSuffix)
		}
	}
}

func stepsOf(d policy.Document) *policy.Document {
	return &policy.Document{Steps: d.Steps, Variants: d.Variants, UnpaidSteps: d.UnpaidSteps}
}

// MovedLimits says what has moved with the steps.
func (e editor) MovedLimits() []difference { return e.visit.differences(&e.typed, &e.document) }
