package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
)

// Merge joins two edits of a document. Where both changed the same thing, the preferred one counts. Two valid edits can
// make an invalid document together, such as two new steps with one delay and no condition, so the result still needs [Parse].
func (d *Document) Merge(preferred, other *Document) Document {
	merged := mergeFields(*d, *preferred, *other)
	merged.Steps = mergeSteps(d.Steps, preferred.Steps, other.Steps)
	merged.Variants = mergeLists(d.Variants, preferred.Variants, other.Variants, alikeVariants, mergeVariant)
	merged.UnpaidSteps = mergeSteps(d.UnpaidSteps, preferred.UnpaidSteps, other.UnpaidSteps)
	merged.QuietHours = mergeSets(d.QuietHours, preferred.QuietHours, other.QuietHours)
	merged.Exclude.Products = mergeSets(d.Exclude.Products, preferred.Exclude.Products, other.Exclude.Products)
	merged.Exclude.Categories = mergeSets(d.Exclude.Categories, preferred.Exclude.Categories, other.Exclude.Categories)
	merged.Exclude.Groups = mergeSets(d.Exclude.Groups, preferred.Exclude.Groups, other.Exclude.Groups)
	merged.Exclude.Customers = mergeSets(d.Exclude.Customers, preferred.Exclude.Customers, other.Exclude.Customers)
	merged.Exclude.EmailDomains = mergeSets(d.Exclude.EmailDomains, preferred.Exclude.EmailDomains, other.Exclude.EmailDomains)
	return merged
}

func mergeVariant(base, preferred, other Variant) Variant {
	merged := mergeFields(base, preferred, other)
	merged.Steps = mergeSteps(base.Steps, preferred.Steps, other.Steps)
	return merged
}

func mergeSteps(base, preferred, other []Step) []Step {
	merged := mergeLists(base, preferred, other, alikeSteps, mergeStep)
	slices.SortStableFunc(merged, func(a, b Step) int { return cmp.Compare(a.After, b.After) })
	return merged
}

func mergeStep(base, preferred, other Step) Step {
	merged := mergeFields(base, preferred, other)
	// Parts of two coupons would make an offer that nobody wrote.
	merged.Coupon = mergeWhole(base.Coupon, preferred.Coupon, other.Coupon)

	// The other's channels and their order count, unless that would undo a part of the preferred edit.
	order := preferred
	dropsAnEdit := slices.ContainsFunc(notIn(preferred.Messages, base.Messages), func(m Message) bool {
		return !slices.Contains(other.channels(), m.Channel)
	})
	if slices.Equal(preferred.channels(), base.channels()) && !dropsAnEdit {
		order = other
	}
	was, first, second := base.alignedWith(order), preferred.alignedWith(order), other.alignedWith(order)
	merged.Messages = slices.Clone(order.Messages)
	for i, channel := range order.channels() {
		if slices.Contains(preferred.channels(), channel) && slices.Contains(other.channels(), channel) {
			merged.Messages[i] = mergeFields(was[i], first[i], second[i])
		}
	}
	return merged
}

// mergeLists merges steps or variants. An entry that one edit removed stays only if the preferred edit changed it.
func mergeLists[T Step | Variant](base, preferred, other []T, alike func(T, T) bool, mergeEntry func(T, T, T) T) (merged []T) {
	inOther := make([]int, len(base))
	var added []T
	for _, p := range pairUp(base, other, alike) {
		if p.before == absent {
			added = append(added, other[p.after])
		} else {
			inOther[p.before] = p.after
		}
	}
	for _, p := range pairUp(base, preferred, alike) {
		switch {
		case p.after == absent:
		case p.before != absent && inOther[p.before] != absent:
			merged = append(merged, mergeEntry(base[p.before], preferred[p.after], other[inOther[p.before]]))
		case p.before == absent || !equal(base[p.before], preferred[p.after]):
			merged = append(merged, preferred[p.after])
		}
	}
	return append(merged, notIn(added, merged)...)
}

// mergeSets applies both edits' additions and removals. If both took out the same entry, they may have put different
// ones in its place, so then the preferred list counts as a whole.
func mergeSets[T any](base, preferred, other []T) []T {
	removed := notIn(base, other)
	if len(notIn(removed, preferred)) > 0 {
		return preferred
	}
	return append(notIn(preferred, removed), notIn(notIn(other, base), preferred)...)
}

func mergeWhole[T any](base, preferred, other T) T {
	if equal(preferred, base) {
		return other
	}
	return preferred
}

// mergeFields merges a struct field by field, at any depth. It takes each list whole.
func mergeFields[T Document | Variant | Step | Message](base, preferred, other T) (merged T) {
	_ = json.Unmarshal(mergeJSON(encoded(base), encoded(preferred), encoded(other)), &merged) // every value came from a T
	return merged
}

func mergeJSON(base, preferred, other json.RawMessage) json.RawMessage {
	if bytes.Equal(preferred, base) {
		return other
	}
	var was, first, second map[string]json.RawMessage
	if json.Unmarshal(preferred, &first) != nil || json.Unmarshal(other, &second) != nil {
		return preferred // they are not both objects
	}
	_ = json.Unmarshal(base, &was) // both edits may have added the object
	merged := map[string]json.RawMessage{}
	for _, name := range sliceutil.SortedSet(slices.AppendSeq(slices.Collect(maps.Keys(first)), maps.Keys(second))) {
		if value := mergeJSON(was[name], first[name], second[name]); value != nil {
			merged[name] = value
		}
	}
	return encoded(merged)
}
