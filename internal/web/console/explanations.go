package console

import (
	"strconv"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// A saying is one sentence of an explanation, ready to be shown.
type saying struct {
	Text   string
	Quoted bool // it is shown as it was recorded, in whatever language
}

// say translates an explanation. One with a sentence that this version does not know, as during an upgrade, is quoted whole.
func (v *visit) say(explanation shop.Explanation) (sayings []saying) {
	for _, sentence := range explanation.Parts() {
		switch key := "sentence." + string(sentence.Code); {
		case sentence.Code == "":
			sayings = append(sayings, saying{Text: sentence.Quote, Quoted: true})
		case !v.locale().has(key):
			return []saying{{Text: explanation.English, Quoted: true}}
		default:
			sayings = append(sayings, saying{Text: v.t(key, v.argumentsOf(sentence)...)})
			if cause := "cause." + string(providers.CauseIn(sentence.Args["code"])); v.locale().has(cause) {
				sayings = append(sayings, saying{Text: v.t(cause)})
			}
		}
	}
	return sayings
}

func (r *renderer) say(explanation shop.Explanation) []saying { return r.visit.say(explanation) }

// sayInText is say for an email, which has no markup to set a quotation apart.
func (v *visit) sayInText(explanation shop.Explanation) string {
	return strings.Join(sliceutil.Map(v.say(explanation), func(s saying) string {
		if s.Quoted {
			return v.t("explanation.quote", "Words", s.Text)
		}
		return s.Text
	}), " ")
}

// argumentGroups names the arguments whose values are codes, with the group of terms that translates each.
var argumentGroups = map[string]string{
	"channel": "channel", "language": "language", "refusal": "refusal", "rejection": "rejection", "standing": "standing",
	"template_status": "template",
}

func (v *visit) argumentsOf(sentence shop.Sentence) (pairs []any) {
	for name, value := range sentence.Args {
		if n, err := strconv.Atoi(value); err == nil && name == "count" {
			pairs = append(pairs, "Count", n)
		} else if at, err := time.Parse(time.RFC3339, value); err == nil && name == "time" {
			pairs = append(pairs, name, v.formatTime(at))
		} else if group, ok := argumentGroups[name]; ok {
			pairs = append(pairs, name, v.term(group, value))
		} else {
			pairs = append(pairs, name, value)
		}
	}
	return pairs
}
