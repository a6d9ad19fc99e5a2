package incoming

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// Path leads to a value in JSON, as "data.customer.phone" or "items.0.id" do.
// Several may be joined by "|", and the first that has a value counts.
type Path string

const maxPathBytes = 300

// pathPattern allows only a small part of gjson's syntax, because its queries and modifiers can be made arbitrarily
// expensive.
var pathPattern = regexp.MustCompile(`^([\pL\pN_$:-]+([.|][\pL\pN_$:-]+)*)?$`)

type namedPath struct {
	field string
	path  Path
}

func checkPaths(p *shop.FieldErrors, prefix string, paths []namedPath) {
	for _, named := range paths {
		p.Require(len(named.path) <= maxPathBytes && pathPattern.MatchString(string(named.path)),
			prefix+named.field, errNotAPath)
	}
}

func (p Path) in(value gjson.Result) gjson.Result {
	for path := range strings.FieldsFuncSeq(string(p), func(r rune) bool { return r == '|' }) {
		if found := value.Get(path); found.Type != gjson.Null && found.Raw != `""` {
			return found
		}
	}
	return gjson.Result{}
}

// text returns a string, or a number as it was written, or else "".
func (p Path) text(value gjson.Result) string {
	found := p.in(value)
	if found.Type == gjson.Number {
		return found.Raw
	}
	return strings.TrimSpace(found.Str)
}

// parseTime reads RFC 3339, or Unix seconds or milliseconds. It returns zero for
// anything else, and so for a time without a zone.
func parseTime(text string) time.Time {
	const firstMillisecond, lastMillisecond, firstYear = 1e11, 1e14, 2000
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || !(number > 0 && number < lastMillisecond) {
			return time.Time{}
		}
		if number < firstMillisecond {
			number *= 1000
		}
		at = time.UnixMilli(int64(number))
	}
	if at.Year() < firstYear {
		return time.Time{}
	}
	return at.UTC().Truncate(time.Microsecond)
}
