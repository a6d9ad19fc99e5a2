// Package sliceutil has the few slice functions that the standard library lacks. None changes its arguments.
package sliceutil

import (
	"cmp"
	"slices"
)

// Map returns the result of a function for each member of a list. The result is never nil.
func Map[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, member := range list {
		converted[i] = convert(member)
	}
	return converted
}

// Strings turns values of a named string type into plain strings.
func Strings[Text ~string](texts []Text) []string {
	return Map(texts, func(text Text) string { return string(text) })
}

// FromStrings is the reverse of Strings.
func FromStrings[Text ~string](texts []string) []Text {
	return Map(texts, func(text string) Text { return Text(text) })
}

// Without returns the members of a list that are not in unwanted.
func Without[T comparable](list, unwanted []T) []T {
	return WithoutFunc(list, func(member T) bool { return slices.Contains(unwanted, member) })
}

// WithoutFunc returns the members of a list for which unwanted is false.
func WithoutFunc[List ~[]T, T any](list List, unwanted func(T) bool) List {
	return slices.DeleteFunc(slices.Clone(list), unwanted)
}

// Overlap reports whether two lists have a member in common.
func Overlap[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(member T) bool { return slices.Contains(b, member) })
}

// SortedSet returns the members of some lists in order, each once.
func SortedSet[T cmp.Ordered](lists ...[]T) []T {
	set := slices.Concat(lists...)
	slices.Sort(set)
	return slices.Compact(set)
}
