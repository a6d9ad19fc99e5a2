package bodylimit

import (
	"fmt"
	"strings"
)

// maxKeyBytes is how much of an object's key is kept for the path in an error.
const maxKeyBytes = 64

// scanner counts the values and the nesting of the JSON that is written to it. It is used instead of json.Decoder's tokens
// because it keeps no value in memory, and because it goes on past a syntax error that a more lenient decoder might accept.
type scanner struct {
	limits Limits
	open   []container // outermost first
	values int

	inString, inKey, escaped bool
}

// container is a list or an object that has begun and not yet ended.
type container struct {
	isList  bool
	inEntry bool // false before the first entry, and after a comma
	entries int
	key     []byte // of an object's latest entry
}

func (s *scanner) Write(text []byte) (int, error) {
	for i, c := range text {
		if s.inString {
			s.scanString(c)
		} else if err := s.scanStructure(c); err != nil {
			return i, err
		}
	}
	return len(text), nil
}

func (s *scanner) scanString(c byte) {
	if c == '"' && !s.escaped {
		s.inString = false
		return
	}
	s.escaped = c == '\\' && !s.escaped
	if s.inKey && len(s.innermost().key) < maxKeyBytes {
		s.innermost().key = append(s.innermost().key, c)
	}
}

func (s *scanner) scanStructure(c byte) error {
	s.inKey = false
	switch {
	case c == ' ', c == '\t', c == '\r', c == '\n':
	case len(s.open) == 0:
	case c == ']', c == '}':
		s.open = s.open[:len(s.open)-1]
	case c == ',':
		s.innermost().inEntry = false
	case !s.innermost().inEntry:
		if err := s.beginEntry(); err != nil {
			return err
		}
	}
	switch c {
	case '"':
		s.inString = true
	case '[', '{':
		if len(s.open) == s.limits.Depth {
			return &Error{Problem: errTooDeep(s.limits.Depth)}
		}
		s.open = append(s.open, container{isList: c == '['})
	}
	return nil
}

func (s *scanner) beginEntry() error {
	in := s.innermost()
	in.inEntry, in.key, s.inKey = true, in.key[:0], !in.isList
	in.entries++
	s.values++
	switch {
	case in.entries > s.limits.Entries && in.isList:
		return &Error{Path: s.path(), Problem: errListTooLong(s.limits.Entries)}
	case in.entries > s.limits.Entries:
		return &Error{Path: s.path(), Problem: errObjectTooLarge(s.limits.Entries)}
	case s.values > s.limits.Values:
		return &Error{Problem: errTooManyValues(s.limits.Values)}
	}
	return nil
}

func (s *scanner) innermost() *container { return &s.open[len(s.open)-1] }

// path leads to the innermost container.
func (s *scanner) path() string {
	var path strings.Builder
	for _, outer := range s.open[:len(s.open)-1] {
		if outer.isList {
			fmt.Fprintf(&path, "[%d]", outer.entries-1)
		} else {
			fmt.Fprintf(&path, ".%s", outer.key)
		}
	}
	return strings.ToValidUTF8(strings.TrimPrefix(path.String(), "."), "")
}
