package console

import (
	"encoding/json"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// difference is a policy.Difference in plain words. A side is empty where it has no value.
type difference struct {
	Label, Before, After string
	Steps                []stepInWords // the steps that were added or removed, in full
}

func (v *visit) differences(before, after *policy.Document) []difference {
	return sliceutil.Map(before.Compare(after), func(d policy.Difference) difference {
		// A whole step or variant that was removed is named by its place in the earlier document.
		document, value := after, d.After
		if value == nil && lastIndex.MatchString(d.Field) {
			document, value = before, d.Before
		}
		return difference{
			Label: v.fieldLabel(document, d.Field), Before: v.describe(d.Field, d.Before), After: v.describe(d.Field, d.After),
			Steps: v.stepsIn(d.Field, value),
		}
	})
}

// describe puts a field's value in words.
func (v *visit) describe(name string, value json.RawMessage) string {
	key := localeKey(name)
	if window, ok := tryDecode[policy.QuietWindow](value); ok && key == "quiet_hours" {
		return v.describeWindow(window)
	}
	if variant, ok := tryDecode[policy.Variant](value); ok && key == "variants" {
		return v.t("variant.summary", "Name", variant.Name, "Percent", percent(variant.Percent),
			"Delays", v.joinList(sliceutil.Map(variant.Steps, func(step policy.Step) string { return v.formatDuration(step.After) })))
	}
	if step, ok := tryDecode[policy.Step](value); ok {
		return v.t("policy.step_summary", "Delay", v.formatDuration(step.After),
			"Channels", v.joinList(sliceutil.Map(step.Messages, func(m policy.Message) string { return v.term("channel", m.Channel) })))
	}
	if values, ok := tryDecode[[]string](value); ok {
		if kind := kindOfList(name); kind != "" {
			return v.joinNames(kind, values)
		}
		return v.joinList(sliceutil.Map(values, func(text string) string { return v.describe(name, asJSON(text)) }))
	}
	if length, ok := tryDecode[policy.Duration](value); ok && !isFreeText(name) && string(value) != `"0"` {
		return v.formatDuration(length)
	}
	text, isText := tryDecode[string](value)
	switch {
	case value == nil:
		return ""
	case !isText:
		return v.term("value", string(value))
	case key == "coupon_amount" || key == "coupon_min_spend" && text != string(policy.StepsMinimum) || key == "coupon_max_amount":
		return v.formatAmount(text, v.currency())
	case key == "when_countries":
		return v.countryName(shop.Country(text))
	case key == "messages":
		return v.term("channel", text)
	case !isFreeText(name) && v.locale().has(key+"."+text):
		return v.term(key, text)
	default:
		return text
	}
}

func (v *visit) describeWindow(w policy.QuietWindow) string {
	parts := []string{v.t("quiet.all_day")}
	if w.From != w.To {
		parts[0] = v.t("quiet.between", "From", w.From, "To", w.To)
	}
	if w.During != "" {
		parts = append(parts, v.term("quiet_hours_during", w.During))
	}
	if len(w.Days) > 0 {
		parts = append(parts, v.joinList(sliceutil.Map(w.Days, func(day policy.Weekday) string { return v.term("weekday", day) })))
	}
	if w.Dates != (policy.DateRange{}) {
		parts = append(parts, v.t("quiet.between", "From", w.Dates.From, "To", w.Dates.To))
	}
	if len(w.Channels) > 0 {
		parts = append(parts, v.joinList(sliceutil.Map(w.Channels, func(channel shop.Channel) string { return v.term("channel", channel) })))
	}
	return strings.Join(parts, " · ")
}

func (v *visit) joinList(items []string) string {
	return strings.Join(items, v.t("list.separator"))
}

func tryDecode[T any](value json.RawMessage) (t T, ok bool) {
	err := json.Unmarshal(value, &t)
	return t, err == nil
}

func asJSON[T string | []json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	text, _ := json.Marshal(value) // its parts are JSON already
	return text
}
