package bodylimit_test

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/awda/awda/internal/base/bodylimit"
)

var small = bodylimit.Limits{Entries: 3, Values: 8, Depth: 3}

var refusals = map[string]string{
	``:                                "",
	`"[[[[,,,,"`:                      "",
	`[1, 2, 3]`:                       "",
	`[ [ ], { }, [ [ ] ] ]`:           "",
	`{"a": "\",[[[[,,,,", "b": 1}`:    "",
	`[[1,2,3],[4,5,6]]`:               "",
	`]]}}, not JSON`:                  "",
	`[1, 2, 3, 4]`:                    "the body has too many entries: no list takes more than 3",
	`["\\", "\\", "\\", "\\"]`:        "the body has too many entries: no list takes more than 3",
	`[{}, {}, {}, {`:                  "the body has too many entries: no list takes more than 3",
	`{"a":1,"a":2,"a":3,"a":4}`:       "the body has too many fields: no object takes more than 3",
	`{"x":"y","a":[{"b":[1,2,3,4]}]}`: "the body is nested too deeply: at most 3 levels",
	`{"x":"y","a":[0,[1,2,3,4]]}`:     `the body's "a[1]" has too many entries: no list takes more than 3`,
	`[{"a b": [1,2,3,4]}]`:            `the body's "[0].a b" has too many entries: no list takes more than 3`,
	`[[1,2,3],[4,5,6],7]`:             "the body has too many values: at most 8 in all",
}

func TestLimits(t *testing.T) {
	for text, want := range refusals {
		_, streamed := io.ReadAll(small.Reader(iotest.OneByteReader(strings.NewReader(text))))
		for _, err := range []error{small.Check([]byte(text)), streamed} {
			if (err == nil) != (want == "") || err != nil && err.Error() != want {
				t.Errorf("%s: got %v, want %q", text, err, want)
			}
		}
		if err := (bodylimit.Limits{}).Check([]byte(text)); err != nil {
			t.Errorf("%s: without limits, got %v", text, err)
		}
	}
}

func TestReaderStopsAtTheLimit(t *testing.T) {
	body := strings.NewReader("[" + strings.Repeat("{},", 1<<20))
	_, err := io.ReadAll(bodylimit.Input().Reader(body))
	if _, refused := errors.AsType[*bodylimit.Error](err); !refused || body.Len() < 2<<20 {
		t.Errorf("got %v with %d bytes unread", err, body.Len())
	}
}

func TestFormReader(t *testing.T) {
	full := strings.Repeat("a=1&", bodylimit.MaxFormFields-1) + "a=1"
	for form, fits := range map[string]bool{full: true, full + "&a=1": false} {
		if _, err := io.ReadAll(bodylimit.FormReader(strings.NewReader(form))); (err == nil) != fits {
			t.Errorf("a form of %d bytes: got %v", len(form), err)
		}
	}
}

// FuzzCheck compares the scanner with the standard decoder's count of the same text.
func FuzzCheck(f *testing.F) {
	for text := range refusals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := small.Check([]byte(text)); json.Valid([]byte(text)) && (err == nil) != fits(text) {
			t.Errorf("%s: got %v", text, err)
		}
	})
}

func fits(text string) bool {
	decoder, values := json.NewDecoder(strings.NewReader(text)), 0
	decoder.UseNumber()
	var value func(depth int) bool
	value = func(depth int) bool {
		token, _ := decoder.Token()
		opening, nests := token.(json.Delim)
		if !nests {
			return true
		}
		for entries := 1; decoder.More(); entries++ {
			if opening == '{' {
				_, _ = decoder.Token()
			}
			if values++; entries > small.Entries || !value(depth+1) {
				return false
			}
		}
		_, _ = decoder.Token()
		return depth <= small.Depth
	}
	return value(1) && values <= small.Values
}
