package console

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/awda/awda/shop"
)

// The packages below say what is wrong with a field in the API's English. Each
// message under "problem" has that wording as its description, with %s for what
// varies, and takes those parts as A, B and so on.
type phrase struct {
	key     string
	pattern *regexp.Regexp
}

var phrases = sync.OnceValue(func() (all []phrase) {
	for key, m := range catalogues()[shop.English].messages {
		if strings.HasPrefix(key, "problem.") {
			all = append(all, phrase{key, regexp.MustCompile(`^` + strings.ReplaceAll(regexp.QuoteMeta(m.Description), "%s", "(.+?)") + `$`)})
		}
	}
	slices.SortFunc(all, func(a, b phrase) int { return len(b.pattern.String()) - len(a.pattern.String()) }) // the most particular first
	return all
})

// explanation puts a problem in the catalogue's words, if it has them.
func (w words) explanation(problem string) (text string, found bool) {
	for _, p := range phrases() {
		if match := p.pattern.FindStringSubmatch(problem); match != nil {
			var pairs []any
			for i, part := range match[1:] {
				pairs = append(pairs, fmt.Sprintf("%c", 'A'+i), part)
			}
			return w.say(p.key, pairs...), true
		}
	}
	return "", false
}

func (r *renderer) explain(problem string) string {
	if text, found := r.words().explanation(problem); found {
		return text
	}
	sentence := []rune(problem + ".")
	sentence[0] = unicode.ToUpper(sentence[0])
	return r.words().say("error.field", "Problem", string(sentence))
}

// problem returns what is wrong with a field or one of its lines, and notes that it was shown.
func (r *renderer) problem(name string) string {
	for _, p := range r.problems {
		if p.Field == name || lastIndex.ReplaceAllString(p.Field, "") == name {
			r.claimed[p.Field] = true
			return r.explain(p.Problem)
		}
	}
	return ""
}

var lastIndex = regexp.MustCompile(`\[\d+\]$`)

func (r *renderer) unclaimed() shop.FieldErrors {
	return slices.DeleteFunc(slices.Clone(r.problems), func(p shop.FieldError) bool { return r.claimed[p.Field] })
}
