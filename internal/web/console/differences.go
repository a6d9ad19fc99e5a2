package console

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// difference is a policy.Difference in plain words. A side is empty where it has no value.
type difference struct{ Label, Before, After string }

func (v *visit) differences(before, after *policy.Document) []difference {
	return sliceutil.Map(before.Compare(after), func(d policy.Difference) difference {
		return difference{Label: v.labelIn(after, d.Field), Before: v.describe(d.Field, d.Before), After: v.describe(d.Field, d.After)}
	})
}

var (
	placePattern  = regexp.MustCompile(`^steps\[(\d+)\](?:\.messages\[(\d+)\](\.with_coupon)?)?`)
	suffixPattern = regexp.MustCompile(`\.(ar|en|[A-Z]{3})$`)
)

// labelIn names a field of a document, or of any form, such as "Step 2 · SMS · Text (Arabic)".
func (v *visit) labelIn(document *policy.Document, name string) string {
	var parts []string
	variant := variantPattern.FindString(name)
	if variant != "" {
		parts = []string{""}
		if document, parts[0] = v.variantIn(document, variant); placePattern.MatchString(name[len(variant):]) {
			name = name[len(variant):]
		}
	}
	place := placePattern.FindStringSubmatch(name)
	if place != nil {
		step := int(serial(place[1]))
		parts = append(parts, v.words().say("policy.step", "Number", step+1))
		if channel := v.channelAt(document, variant, step, place[2]); channel != "" {
			parts = append(parts, v.term("channel", channel))
		}
		if place[3] != "" {
			parts = append(parts, v.words().say("policy.with_coupon"))
		}
	}
	if place == nil || place[0] != name {
		label := v.term("field", keyOf(name))
		if suffix := suffixPattern.FindStringSubmatch(name); suffix != nil {
			label += " (" + v.term("language", suffix[1]) + ")"
		}
		parts = append(parts, label)
	}
	return strings.Join(parts, " · ")
}

// channelAt looks in the form where it has no document.
func (v *visit) channelAt(document *policy.Document, variant string, step int, message string) shop.Channel {
	switch i := int(serial(message)); {
	case message == "":
		return ""
	case document != nil && step < len(document.Steps) && i < len(document.Steps[step].Messages):
		return document.Steps[step].Messages[i].Channel
	default:
		return shop.Channel(v.form.Get(variant + "steps[" + strconv.Itoa(step) + "].messages[" + message + "].channel"))
	}
}

func (r *renderer) label(name string, document ...policy.Document) string {
	if len(document) == 0 {
		return r.labelIn(nil, name)
	}
	return r.labelIn(&document[0], name)
}

// describe puts a field's value in words.
func (v *visit) describe(name string, value json.RawMessage) string {
	key := keyOf(name)
	if window, ok := decoded[policy.QuietWindow](value); ok && key == "quiet_hours" {
		return v.describeWindow(window)
	}
	if variant, ok := decoded[policy.Variant](value); ok && key == "variants" {
		return v.words().say("variant.summary", "Name", variant.Name, "Percent", strconv.Itoa(variant.Percent)+"%",
			"Delays", v.listed(sliceutil.Map(variant.Steps, func(step policy.Step) string { return v.length(step.After) })))
	}
	if step, ok := decoded[policy.Step](value); ok {
		return v.words().say("policy.step_summary", "Delay", v.length(step.After),
			"Channels", v.listed(sliceutil.Map(step.Messages, func(m policy.Message) string { return v.term("channel", m.Channel) })))
	}
	if values, ok := decoded[[]string](value); ok {
		return v.listed(sliceutil.Map(values, func(text string) string { return v.describe(name, asJSON(text)) }))
	}
	if length, ok := decoded[policy.Duration](value); ok && !isProse(name) && string(value) != `"0"` {
		return v.length(length)
	}
	text, isText := decoded[string](value)
	switch {
	case value == nil:
		return ""
	case !isText:
		return v.term("value", string(value))
	case key == "messages":
		return v.term("channel", text)
	case !isProse(name) && v.words().has(key+"."+text):
		return v.term(key, text)
	default:
		return text
	}
}

func (v *visit) describeWindow(w policy.QuietWindow) string {
	parts := []string{v.words().say("quiet.all_day")}
	if w.From != w.To {
		parts[0] = v.words().say("quiet.between", "From", w.From, "To", w.To)
	}
	if w.During != "" {
		parts = append(parts, v.term("quiet_hours_during", w.During))
	}
	if len(w.Days) > 0 {
		parts = append(parts, v.listed(sliceutil.Map(w.Days, func(day policy.Weekday) string { return v.term("weekday", day) })))
	}
	if w.Dates != (policy.DateRange{}) {
		parts = append(parts, v.words().say("quiet.between", "From", w.Dates.From, "To", w.Dates.To))
	}
	if len(w.Channels) > 0 {
		parts = append(parts, v.listed(sliceutil.Map(w.Channels, func(channel shop.Channel) string { return v.term("channel", channel) })))
	}
	return strings.Join(parts, " · ")
}

func (v *visit) listed(items []string) string {
	return strings.Join(items, v.words().say("list.separator"))
}

func decoded[T any](value json.RawMessage) (t T, ok bool) {
	err := json.Unmarshal(value, &t)
	return t, err == nil
}

func asJSON[T string | []json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	text, _ := json.Marshal(value) // its parts are JSON already
	return text
}
