package season

import (
	"context"
	"slices"
	"strings"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Choice lets an overtaken season go on. The other way out is to cancel it.
type Choice string

// The choices.
const (
	KeepRules Choice = "keep_rules" // it publishes its own steps, with the rules that were changed meanwhile
	Overwrite Choice = "overwrite"  // it publishes what it was going to
)

// Choices lists the answers that a season can be given now.
func (s *Season) Choices() []Choice {
	if !s.Overtaken {
		return nil
	}
	expects, publishes := s.Next()
	if _, ok := publishes.WithRuleChanges(expects, &s.finds); ok {
		return []Choice{KeepRules, Overwrite}
	}
	return []Choice{Overwrite}
}

// Answer lets an overtaken season replace the policy that has overtaken it. If its time has come, it does so at once.
func (v Service) Answer(ctx context.Context, store shop.StoreID, order Order, choice Choice) (Season, error) {
	return v.change(ctx, store, order, func(_ *turn, s *Season) error {
		choices := s.Choices()
		if len(choices) == 0 {
			return ErrNotAllowed
		}
		if !slices.Contains(choices, choice) {
			return shop.Refuse("choice", shop.ErrNotAChoice(strings.Join(sliceutil.Strings(choices), ", ")))
		}
		expects, publishes := s.Next()
		if choice == KeepRules {
			*publishes, _ = publishes.WithRuleChanges(expects, &s.finds)
		}
		*expects = s.finds
		audit.Note(ctx, audit.Choice, choice)
		return nil
	})
}
