package console

import (
	"regexp"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

var (
	errWrongKey            = shop.NewProblem("wrong_key", "is not a valid key")
	errInvitationUsed      = shop.NewProblem("invitation_used", "has been used, or has expired")
	errStoreCannotSearch   = shop.NewProblem("store_cannot_search", "the store can be asked only by a phone number or an id")
	errNoCartChosen        = shop.NewProblem("no_cart_chosen", "choose at least one cart")
	errChannelNotConnected = shop.NewProblem("channel_not_connected", "the channel is not connected")
	errNoDayChosen         = shop.NewProblem("no_day_chosen", "choose a day")
	errMetadataNotJSON     = shop.NewProblem("metadata_not_json", "must be a JSON object of texts")
	errNotAPercentage      = shop.NewProblem("not_a_percentage", "must be a number such as 2.5")
)

// explain puts a problem in the visitor's language. A test sees to it that every code has a sentence.
func (r *renderer) explain(problem *shop.Problem) (string, error) {
	var pairs []any
	for name, value := range problem.Args() {
		pairs = append(pairs, name, r.inWords(name, value))
	}
	return r.locale().localize("problem."+string(problem.Code()), pairs...)
}

// inWords translates a problem's argument if it is one of the API's codes. A placeholder keeps its code beside its name,
// since that is what the text must hold.
func (r *renderer) inWords(argument, value string) string {
	group := map[string]string{"channel": "channel", "language": "language", "kind": "coupon_kind", "placeholder": "placeholder"}[argument]
	switch key := group + "." + strings.Trim(value, `"{}`); {
	case !r.locale().has(key):
		return value
	case argument == "placeholder":
		return r.t("editor.placeholder", "Name", r.t(key), "Code", value)
	default:
		return r.t(key)
	}
}

// problem returns what is wrong with a field or with one of its lines. It marks the problem as shown, so that the layout
// does not list it again.
func (r *renderer) problem(name string) (string, error) {
	for _, p := range r.problems {
		if p.Field == name || lastIndex.ReplaceAllString(p.Field, "") == name {
			r.shownProblems[p.Field] = true
			return r.explain(p.Problem)
		}
	}
	return "", nil
}

var lastIndex = regexp.MustCompile(`\[\d+\]$`)

func (r *renderer) unshownProblems() shop.FieldErrors {
	return sliceutil.WithoutFunc(r.problems, func(p shop.FieldError) bool { return r.shownProblems[p.Field] })
}
