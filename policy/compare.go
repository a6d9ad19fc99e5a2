package policy

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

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

// Compare lists what another document changes. Most differences are single values. A step that only one document has, a
// change in the order of a step's channels, and an added or removed quiet window each count as one difference.
func (d *Document) Compare(after *Document) []Difference {
	old, changed := *d, *after
	old.QuietHours, changed.QuietHours = nil, nil
	var reordered []Difference
	align := func(at path, before, after []Step) []Step {
		aligned := slices.Clone(before)
		for i, step := range after[:min(len(before), len(after))] {
			reordered = append(reordered, compare(at.index(i).field("messages"), before[i].channels(), step.channels())...)
			aligned[i].Messages = before[i].alignedWith(step)
		}
		return aligned
	}
	old.Steps, old.Variants = align("steps", d.Steps, after.Steps), slices.Clone(d.Variants)
	for i, variant := range after.Variants[:min(len(d.Variants), len(after.Variants))] {
		old.Variants[i].Steps = align(path("variants").index(i).field("steps"), d.Variants[i].Steps, variant.Steps)
	}
	differences := append(compare(root, encoded(old), encoded(changed)), reordered...)
	for _, window := range windowsNotIn(d.QuietHours, after.QuietHours) {
		differences = append(differences, Difference{Field: "quiet_hours", Before: window})
	}
	for _, window := range windowsNotIn(after.QuietHours, d.QuietHours) {
		differences = append(differences, Difference{Field: "quiet_hours", After: window})
	}
	return differences
}

func (s Step) channels() json.RawMessage {
	var channels []shop.Channel
	for _, m := range s.Messages {
		channels = append(channels, m.Channel)
	}
	return encoded(channels)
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

func encoded[T Document | QuietWindow | []shop.Channel](part T) json.RawMessage {
	text, _ := json.Marshal(part) // every field of a document can be written
	return text
}

func windowsNotIn(windows, others []QuietWindow) (lacking []json.RawMessage) {
	for _, window := range windows {
		if text := encoded(window); !slices.ContainsFunc(others, func(other QuietWindow) bool { return bytes.Equal(text, encoded(other)) }) {
			lacking = append(lacking, text)
		}
	}
	return lacking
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
	switch isEntry := strings.HasSuffix(string(at), "]"); {
	case isEntry && (before == nil || after == nil):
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
