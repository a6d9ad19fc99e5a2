package console

import (
	"regexp"
	"strings"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

var (
	stepPathPattern   = regexp.MustCompile(`^(?:unpaid_)?steps\[(\d+)\](?:\.messages\[(\d+)\](\.with_coupon)?)?`)
	windowPathPattern = regexp.MustCompile(`^quiet_hours\[\d+\]`)
	suffixPattern     = regexp.MustCompile(`\.(ar|en|[A-Z]{3})$`)
)

// fieldLabel returns the full label of a field, such as "Step 2 · SMS · Text (Arabic)". Without a document, it takes the
// names of variants and channels from the form.
func (v *visit) fieldLabel(document *policy.Document, name string) string {
	var parts []string
	variant := variantPattern.FindString(name)
	if variant != "" {
		parts = []string{""}
		if document, parts[0] = v.variantIn(document, variant); stepPathPattern.MatchString(name[len(variant):]) {
			name = name[len(variant):]
		}
	}
	if window := windowPathPattern.FindString(name); window != "" && window != name {
		parts = append(parts, v.t("field.quiet_hours"))
	}
	place, list := stepPathPattern.FindStringSubmatch(name), variant+"steps"
	if place != nil && kindOfField(name) == shop.UnpaidOrder {
		if parts, list = append(parts, v.t("unpaid.steps")), unpaidList; document != nil {
			document = document.For(shop.UnpaidOrder)
		}
	}
	if place != nil {
		step := int(parseID(place[1]))
		parts = append(parts, v.t("policy.step", "Number", step+1))
		if channel := v.channelAt(document, list, step, place[2]); channel != "" {
			parts = append(parts, v.term("channel", channel))
		}
		if place[3] != "" {
			parts = append(parts, v.t("policy.with_coupon"))
		}
	}
	if place == nil || place[0] != name {
		label := v.termAbout(kindOfField(name), "field", localeKey(name))
		if suffix := suffixPattern.FindStringSubmatch(name); suffix != nil {
			label += " (" + v.term("language", suffix[1]) + ")"
		}
		parts = append(parts, label)
	}
	return strings.Join(parts, " · ")
}

// channelAt returns the channel of a step's message, from the document if that has the message, and otherwise from the
// form.
func (v *visit) channelAt(document *policy.Document, list string, step int, message string) shop.Channel {
	switch i := int(parseID(message)); {
	case message == "":
		return ""
	case document != nil && step < len(document.Steps) && i < len(document.Steps[step].Messages):
		return document.Steps[step].Messages[i].Channel
	default:
		return shop.Channel(v.form.Get(indexed(list, step) + ".messages[" + message + "].channel"))
	}
}

func (r *renderer) label(name string, document ...policy.Document) string {
	if len(document) == 0 {
		return r.fieldLabel(nil, name)
	}
	return r.fieldLabel(&document[0], name)
}
