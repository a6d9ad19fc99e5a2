package policy

// Same reports whether two documents have no difference.
func (d *Document) Same(other *Document) bool { return len(d.Compare(other)) == 0 }

// WithRuleChanges returns the document with what changed between two others, apart from their steps for carts. It
// reports false if no rule changed, or if the result would be invalid.
func (d *Document) WithRuleChanges(before, after *Document) (Document, bool) {
	rules := *after
	rules.Steps, rules.Variants = before.Steps, before.Variants
	rules.MoveLimits(after) // a limit that only followed the changed steps goes back with them
	merged, err := Parse(encoded(before.Merge(&rules, d)))
	return merged, err == nil && !merged.Same(d)
}
