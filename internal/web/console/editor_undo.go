package console

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

const (
	removedField = "removed" // holds the removals that can be undone, oldest first
	maxRemovals  = 10
)

// removal is a step, a message, a variant or a quiet window that was taken out of the form.
type removal struct {
	Name   string // where it was, such as "steps[1]"
	Label  string
	Fields url.Values
}

func (f policyForm) remove(name, label string) {
	list, i := splitEntry(name)
	f.keepingOpenStep(func() {
		f.rearrange(list, func(entries []url.Values) []url.Values {
			text, _ := json.Marshal(removal{Name: name, Label: label, Fields: entries[i]}) // it holds only strings
			f.Add(removedField, string(text))
			return slices.Delete(entries, i, i+1)
		})
	})
	f.Values[removedField] = f.Values[removedField][max(0, len(f.Values[removedField])-maxRemovals):]
}

// keepingOpenStep makes a change, and then opens the step with the open one's name or the nearest before it. The same
// index could be a step of the next variant.
func (f policyForm) keepingOpenStep(change func()) {
	steps := f.Steps()
	open := max(0, min(int(parseID(f.Get("open")))+1, len(steps)))
	change()
	for _, step := range slices.Backward(steps[:open]) {
		if f.Place(step) >= 0 {
			f.openStep(step)
			return
		}
	}
}

// lastRemoval returns the zero value if there is none.
func (f policyForm) lastRemoval() (last removal) {
	if all := f.Values[removedField]; len(all) > 0 {
		last, _ = tryDecode[removal](json.RawMessage(all[len(all)-1]))
	}
	return last
}

// undoRemoval puts the last removal back in its place. Later ones have been undone, so that place still exists.
func (f policyForm) undoRemoval() {
	last := f.lastRemoval()
	if last.Name == "" {
		return
	}
	f.Values[removedField] = f.Values[removedField][:len(f.Values[removedField])-1]
	list, i := splitEntry(last.Name)
	f.rearrange(list, func(entries []url.Values) []url.Values {
		return slices.Insert(entries, max(0, min(i, len(entries))), last.Fields)
	})
	for _, step := range f.Steps() {
		if isWithin(last.Name, step) || isWithin(step, last.Name) {
			f.openStep(step)
			return
		}
	}
}

// entryLabel names an entry of a list in the form.
func (v *visit) entryLabel(name string) string {
	switch {
	case strings.HasPrefix(name, "quiet_hours"):
		return v.t("quiet.add")
	case localeKey(name) == "variants":
		return v.t("variant.named", "Name", v.text(name+".name"))
	default:
		return v.fieldLabel(nil, name)
	}
}
