package policy

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Difference is one value that two documents disagree on. Each side is JSON, and
// empty if that document lacks the value.
type Difference struct {
	Field  string          `json:"location"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// Compare lists what another document changes. Most differences are single values. A step or variant that only one
// document has, a change in the order of a step's channels, and an added or removed quiet window each count as one
// difference. What was removed is named by its place in this document, and everything else by its place in the other.
func (d *Document) Compare(after *Document) []Difference {
	rules := func(d Document) json.RawMessage {
		d.Steps, d.Variants, d.UnpaidSteps, d.QuietHours = nil, nil, nil, nil
		return encoded(d)
	}
	differences := slices.Concat(
		compareSteps("steps", d.Steps, after.Steps),
		compareLists("variants", d.Variants, after.Variants, alikeVariants, compareVariant),
		compareSteps("unpaid_steps", d.UnpaidSteps, after.UnpaidSteps),
		compare(root, rules(*d), rules(*after)),
	)
	for _, window := range notIn(d.QuietHours, after.QuietHours) {
		differences = append(differences, Difference{Field: "quiet_hours", Before: encoded(window)})
	}
	for _, window := range notIn(after.QuietHours, d.QuietHours) {
		differences = append(differences, Difference{Field: "quiet_hours", After: encoded(window)})
	}
	return differences
}

// pair holds the index of one entry in a list before an edit, and after it. Either may be absent.
type pair struct{ before, after int }

const absent = -1

// pairUp works out which entries of a list were kept, added and removed. Pairing by position alone would make the
// removal of a step look like a change to every step after it. So an entry is recognised at another position if it is
// unchanged or, when the lists differ in length, if it is alike.
func pairUp[T Step | Variant](before, after []T, alike func(T, T) bool) (pairs []pair) {
	firstIsExtra := func(list, other []T) bool {
		if len(list) == 0 || len(other) == 0 {
			return len(list) > 0
		}
		surplus := max(0, len(list)-len(other))
		return slices.IndexFunc(list, func(entry T) bool { return equal(entry, other[0]) }) > 0 ||
			slices.IndexFunc(list[:surplus+1], func(entry T) bool { return alike(entry, other[0]) }) > 0
	}
	for i, j := 0, 0; i < len(before) || j < len(after); {
		switch {
		case firstIsExtra(before[i:], after[j:]):
			pairs, i = append(pairs, pair{i, absent}), i+1
		case firstIsExtra(after[j:], before[i:]):
			pairs, j = append(pairs, pair{absent, j}), j+1
		default:
			pairs, i, j = append(pairs, pair{i, j}), i+1, j+1
		}
	}
	return pairs
}

func alikeSteps(a, b Step) bool { return a.After == b.After || a.sharesTextWith(b) }

func alikeVariants(a, b Variant) bool { return a.Name == b.Name }

func compareLists[T Step | Variant](
	at path, before, after []T, alike func(T, T) bool, comparePair func(path, T, T) []Difference,
) (differences []Difference) {
	for _, p := range pairUp(before, after, alike) {
		switch {
		case p.after == absent:
			differences = append(differences, Difference{Field: string(at.index(p.before)), Before: encoded(before[p.before])})
		case p.before == absent:
			differences = append(differences, Difference{Field: string(at.index(p.after)), After: encoded(after[p.after])})
		default:
			differences = append(differences, comparePair(at.index(p.after), before[p.before], after[p.after])...)
		}
	}
	return differences
}

func compareVariant(at path, before, after Variant) []Difference {
	steps := compareSteps(at.field("steps"), before.Steps, after.Steps)
	before.Steps, after.Steps = nil, nil
	return append(compare(at, encoded(before), encoded(after)), steps...)
}

func compareSteps(at path, before, after []Step) []Difference {
	return compareLists(at, before, after, alikeSteps, compareStep)
}

func compareStep(at path, before, after Step) []Difference {
	reordered := compare(at.field("messages"), encoded(before.channels()), encoded(after.channels()))
	before.Messages = before.alignedWith(after)
	return append(compare(at, encoded(before), encoded(after)), reordered...)
}

// sharesTextWith reports whether two steps have the same text on some channel.
func (s Step) sharesTextWith(other Step) bool {
	return slices.ContainsFunc(s.Messages, func(m Message) bool { return m.Text != Localized{} && m.Text == other.MessageOn(m.Channel).Text })
}

func (s Step) channels() []shop.Channel {
	return sliceutil.Map(s.Messages, func(m Message) shop.Channel { return m.Channel })
}

// alignedWith returns the step's messages in the order of another step's channels, so that the two can be compared
// position by position. A channel that this step lacks gets a blank message.
func (s Step) alignedWith(other Step) []Message {
	aligned := make([]Message, len(other.Messages))
	for i, m := range other.Messages {
		aligned[i].Channel = m.Channel
		if j := slices.IndexFunc(s.Messages, func(own Message) bool { return own.Channel == m.Channel }); j >= 0 {
			aligned[i] = s.Messages[j]
		}
	}
	return aligned
}

// encoded returns a part of a document as JSON.
func encoded[T any](part T) json.RawMessage {
	text, _ := json.Marshal(part) // every field of a document can be written
	return text
}

func equal[T any](a, b T) bool { return bytes.Equal(encoded(a), encoded(b)) }

// notIn returns the entries of a list that another lacks.
func notIn[T any](list, other []T) []T {
	return sliceutil.WithoutFunc(list, func(entry T) bool { return slices.ContainsFunc(other, func(o T) bool { return equal(entry, o) }) })
}

func compare(at path, before, after json.RawMessage) (differences []Difference) {
	before, after = nilIfEmpty(before), nilIfEmpty(after)
	if bytes.Equal(before, after) {
		return nil
	}
	var (
		fields  [2]map[string]json.RawMessage
		entries [2][]json.RawMessage
	)
	// A side that is absent, or of another shape, is left empty.
	_, _ = json.Unmarshal(before, &fields[0]), json.Unmarshal(after, &fields[1])
	_, _ = json.Unmarshal(before, &entries[0]), json.Unmarshal(after, &entries[1])
	switch {
	case fields[0] != nil || fields[1] != nil:
		names := slices.AppendSeq(slices.Collect(maps.Keys(fields[0])), maps.Keys(fields[1]))
		for _, name := range sliceutil.SortedSet(names) {
			differences = append(differences, compare(at.field(name), fields[0][name], fields[1][name])...)
		}
		return differences
	case bytes.HasPrefix(before, []byte("[{")) || bytes.HasPrefix(after, []byte("[{")):
		for i := range max(len(entries[0]), len(entries[1])) {
			differences = append(differences, compare(at.index(i), entry(entries[0], i), entry(entries[1], i))...)
		}
		return differences
	}
	return []Difference{{Field: string(at), Before: before, After: after}}
}

// nilIfEmpty makes null, an empty list and an empty object compare as equal.
func nilIfEmpty(value json.RawMessage) json.RawMessage {
	if slices.Contains([]string{"null", "[]", "{}"}, string(value)) {
		return nil
	}
	return value
}

func entry(entries []json.RawMessage, i int) json.RawMessage {
	if i < len(entries) {
		return entries[i]
	}
	return nil
}
