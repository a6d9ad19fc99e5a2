package console

import (
	"regexp"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

var (
	errWrongKey            = shop.NewProblem("wrong_key", "is not a valid key")
	errInvitationUsed      = shop.NewProblem("invitation_used", "has been used, or has expired")
	errNoCartChosen        = shop.NewProblem("no_cart_chosen", "choose at least one cart")
	errChannelNotConnected = shop.NewProblem("channel_not_connected", "the channel is not connected")
	errMetadataNotJSON     = shop.NewProblem("metadata_not_json", "must be a JSON object of texts")
)

// explain puts a problem in the visitor's language. A test sees to it that every code has a sentence.
func (r *renderer) explain(problem *shop.Problem) (string, error) {
	var pairs []any
	for name, value := range problem.Args() {
		pairs = append(pairs, name, value)
	}
	return r.locale().localize("problem."+string(problem.Code()), pairs...)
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
