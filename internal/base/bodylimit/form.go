package bodylimit

import (
	"bytes"
	"io"
)

// MaxFormFields is how many fields a URL-encoded form may have.
const MaxFormFields = 10_000

// FormReader passes a URL-encoded form on, and fails with an *Error once it has too many fields.
func FormReader(form io.Reader) io.Reader { return io.TeeReader(form, new(fieldCounter)) }

type fieldCounter struct{ separators int }

func (c *fieldCounter) Write(text []byte) (int, error) {
	if c.separators += bytes.Count(text, []byte("&")); c.separators >= MaxFormFields {
		return 0, &Error{Problem: errFormTooLarge(MaxFormFields)}
	}
	return len(text), nil
}
