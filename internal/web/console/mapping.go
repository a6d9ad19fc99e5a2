package console

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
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

	Overtaken bool             // someone else has saved since the form was opened
	Saved     incoming.Mapping // what the source has now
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

// typedMapping returns the rules in the form, without those that are blank or ticked for removal. It returns nil if the
// form has no mapping. A rule that is only partly filled in stays, so that it is refused and not lost.
func (v *visit) typedMapping() (mapping incoming.Mapping) {
	for i := 0; v.form.Has(ruleField(i, "event")) && i <= incoming.MaxRules; i++ {
		var rule incoming.Rule
		for _, field := range ruleFields(i, &rule) {
			*field.value = v.text(field.name)
		}
		rule.Channels = sliceutil.FromStrings[shop.Channel](v.form[ruleField(i, "channels")])
		if mapping == nil {
			mapping = incoming.Mapping{}
		}
		if !isBlank(rule) && !v.checked(ruleField(i, "remove")) {
			mapping = append(mapping, rule)
		}
	}
	return mapping
}

// isBlank takes no account of the action, since its list always has a choice.
func isBlank(rule incoming.Rule) bool {
	rule.Action = ""
	return len(rule.Channels) == 0 && !slices.ContainsFunc(ruleFields(0, &rule), func(f textField) bool { return *f.value != "" })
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
	editor := mappingEditor{Rules: rules, Actions: sliceutil.Strings(incoming.Actions()), Open: -1, Saved: saved}
	// A visitor who has been shown the other rules may replace them by saving again.
	if editor.Overtaken = v.status == http.StatusConflict; editor.Overtaken {
		v.form.Del(revisionField)
	}
	v.prefill(revisionField, saved.Revision())
	return editor
}

const revisionField = "mapping_revision"

func saveMapping(v *visit) error {
	return v.patchSource(incoming.Patch{Mapping: v.typedMapping(), MappingRevision: v.text(revisionField)})
}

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
	if p.DryRun, err = v.Webhooks.Incoming.DryRun(v.ctx, v.store.ID, found.ID, p.Entry, draft); errors.Is(err, incoming.ErrEventErased) {
		v.notice = notice{Text: v.t("trial.erased"), Tone: careful}
		return showSource(v)
	} else if err != nil {
		return err
	}
	p.Editor = v.mappingEditor(found.Mapping)
	p.Editor.Open = slices.IndexFunc(p.Editor.Rules, func(r incoming.Rule) bool { return r.Event == p.Type })
	if p.Editor.Open < 0 {
		p.Editor.Open = len(p.Editor.Rules) - 1
		v.form.Set(ruleField(p.Editor.Open, "event"), p.Type)
	}
	return v.show("trial", p)
}
