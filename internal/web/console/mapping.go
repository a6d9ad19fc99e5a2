package console

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/incoming"
	"github.com/awda/awda/shop"
)

// mappingEditor is the form of a mapping. Its last rule is blank, for adding one.
type mappingEditor struct {
	Rules   incoming.Mapping
	Actions []string
	Open    int // the rule that is unfolded, if any
}

func ruleField(i int, name string) string { return fmt.Sprintf("mapping[%d].%s", i, name) }

func ruleFields(i int, r *incoming.Rule) []textField {
	return sliceutil.Map([]textField{
		{"event", &r.Event},
		{"action", (*string)(&r.Action)},
		{"cart", (*string)(&r.Cart)},
		{"phone", (*string)(&r.Phone)},
		{"email", (*string)(&r.Email)},
		{"order", (*string)(&r.Order)},
		{"placed_at", (*string)(&r.PlacedAt)},
		{"total", (*string)(&r.Total)},
		{"currency", (*string)(&r.Currency)},
	}, func(f textField) textField { return textField{ruleField(i, f.name), f.value} })
}

// typedMapping returns the rules in the form, without those that name no event. It returns nil if the form has no
// mapping.
func (v *visit) typedMapping() (mapping incoming.Mapping) {
	for i := 0; v.form.Has(ruleField(i, "event")) && i <= incoming.MaxRules; i++ {
		var rule incoming.Rule
		for _, field := range ruleFields(i, &rule) {
			*field.value = v.text(field.name)
		}
		if rule.Action == incoming.Grant {
			rule.Channels = sliceutil.FromStrings[shop.Channel](v.form[ruleField(i, "channels")])
		}
		mapping = append(mapping, rule)
	}
	return slices.DeleteFunc(mapping, func(r incoming.Rule) bool { return r.Event == "" })
}

// mappingEditor fills the form with the rules that were typed, or else with the saved ones. It renumbers them without
// the blank ones, because a problem names its rule by that number.
func (v *visit) mappingEditor(saved incoming.Mapping) mappingEditor {
	rules := v.typedMapping()
	if rules == nil {
		rules = saved
	}
	rules = append(slices.Clone(rules), incoming.Rule{})
	form := url.Values{}
	for i := range rules {
		for _, field := range ruleFields(i, &rules[i]) {
			form.Set(field.name, *field.value)
		}
		form[ruleField(i, "channels")] = sliceutil.Strings(rules[i].Channels)
	}
	maps.DeleteFunc(v.form, func(name string, _ []string) bool { return strings.HasPrefix(name, "mapping[") })
	maps.Copy(v.form, form)
	return mappingEditor{Rules: rules, Actions: sliceutil.Strings(incoming.Actions()), Open: -1}
}

func saveMapping(v *visit) error { return v.patchSource(incoming.Patch{Mapping: v.typedMapping()}) }

type mappingTrialPage struct {
	incoming.DryRun
	Source incoming.ID
	Entry  int64
	Editor mappingEditor
}

func showTrial(v *visit) error { return v.showTrial(nil) }

func tryMapping(v *visit) error { return v.showTrial(v.typedMapping()) }

func (v *visit) showTrial(draft incoming.Mapping) error {
	found, err := v.Webhooks.Incoming.Get(v.ctx, v.store.ID, v.source())
	if err != nil {
		return err
	}
	p := mappingTrialPage{Source: found.ID, Entry: parseID(v.param("event"))}
	if p.DryRun, err = v.Webhooks.Incoming.DryRun(v.ctx, v.store.ID, found.ID, p.Entry, draft); err != nil {
		return err
	}
	p.Editor = v.mappingEditor(found.Mapping)
	p.Editor.Open = slices.IndexFunc(p.Editor.Rules, func(r incoming.Rule) bool { return r.Event == p.Type || r.Event == "" })
	v.form.Set(ruleField(p.Editor.Open, "event"), p.Type)
	return v.show("trial", p)
}
