package shop

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// Explanation is what Awda records for a person to read later, such as an alert's detail or the evidence of a consent.
// The API and the logs show its English, and the console and the emails translate its sentences.
//
// A package declares each sentence once, as it does a [Problem]:
//
//	var saySourceQuiet = shop.NewSentence2[ID, int]("source_quiet", "Source $id has sent no event for $count hours.")
//
//	alert.Raise(ctx, tx, condition, saySourceQuiet(id, 24), now)
//
// An argument that is itself an Explanation stands in its place in the English, and follows the sentence in a
// translation. The console gives some names a meaning: $count chooses a plural form, $time is written in the store's
// zone, and $code is a provider's. It needs each code in its sentences.*.toml files, and its tests compare those with
// [DeclaredSentences]. Sentences are stored, so a code keeps its arguments for good.
type Explanation struct {
	English   string     `json:"english"`
	Sentences []Sentence `json:"sentences,omitempty"` // none if the text was recorded as it came, or before it had any
}

// Sentence is one of Awda's own, as a code with arguments, or else a quotation.
type Sentence struct {
	Code  Code              `json:"code,omitempty"`
	Args  map[string]string `json:"args,omitempty"`
	Quote string            `json:"quote,omitempty"` // words that are shown as they are, such as a provider's or a user's
}

// Quote returns words that no translation changes.
func Quote(words string) Explanation {
	if words == "" {
		return Explanation{}
	}
	return Explanation{English: words, Sentences: []Sentence{{Quote: words}}}
}

// IsZero reports whether there is nothing to say.
func (e Explanation) IsZero() bool { return e.English == "" }

func (e Explanation) String() string { return e.English }

// Parts returns what a translation is made from. A text without sentences is one quotation.
func (e Explanation) Parts() []Sentence {
	if len(e.Sentences) == 0 {
		return Quote(e.English).Sentences
	}
	return e.Sentences
}

// JoinExplanations puts explanations one after another. The separator is for the English.
func JoinExplanations(separator string, parts ...Explanation) (joined Explanation) {
	var english []string
	for _, part := range parts {
		if !part.IsZero() {
			english, joined.Sentences = append(english, part.English), append(joined.Sentences, part.Parts()...)
		}
	}
	joined.English = strings.Join(english, separator)
	return joined
}

// UnmarshalJSON also reads a plain string, which is how older records hold their text.
func (e *Explanation) UnmarshalJSON(data []byte) error {
	if *e = (Explanation{}); bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &e.English)
	}
	type fields Explanation
	return json.Unmarshal(data, (*fields)(e))
}

// packedMark begins a packed explanation that has sentences. It is no part of any UTF-8 text.
const packedMark = "\xff"

// Pack writes an explanation as one value, for a sealed column. A text without sentences is stored as it is.
func (e Explanation) Pack() string {
	if len(e.Sentences) == 0 && !strings.HasPrefix(e.English, packedMark) {
		return e.English
	}
	data, _ := json.Marshal(e) // it holds only strings
	return packedMark + string(data)
}

// UnpackExplanation reverses [Explanation.Pack].
func UnpackExplanation(packed string) (e Explanation) {
	if data, marked := strings.CutPrefix(packed, packedMark); marked && json.Unmarshal([]byte(data), &e) == nil {
		return e
	}
	return Explanation{English: packed}
}

// NewSentence declares a sentence without arguments.
func NewSentence(code Code, english string) Explanation { return declareSentence(code, english, 0)() }

// NewSentence1 declares a sentence whose English names one argument, as $name.
func NewSentence1[A any](code Code, english string) func(A) Explanation {
	build := declareSentence(code, english, 1)
	return func(a A) Explanation { return build(a) }
}

// NewSentence2 declares a sentence with two arguments, in the order in which its English names them.
func NewSentence2[A, B any](code Code, english string) func(A, B) Explanation {
	build := declareSentence(code, english, 2)
	return func(a A, b B) Explanation { return build(a, b) }
}

// NewSentence3 is [NewSentence2] for three arguments.
func NewSentence3[A, B, C any](code Code, english string) func(A, B, C) Explanation {
	build := declareSentence(code, english, 3)
	return func(a A, b B, c C) Explanation { return build(a, b, c) }
}

// NewSentence4 is [NewSentence2] for four arguments.
func NewSentence4[A, B, C, D any](code Code, english string) func(A, B, C, D) Explanation {
	build := declareSentence(code, english, 4)
	return func(a A, b B, c C, d D) Explanation { return build(a, b, c, d) }
}

// NewSentence5 is [NewSentence2] for five arguments.
func NewSentence5[A, B, C, D, E any](code Code, english string) func(A, B, C, D, E) Explanation {
	build := declareSentence(code, english, 5)
	return func(a A, b B, c C, d D, e E) Explanation { return build(a, b, c, d, e) }
}

var sentences = declarations{}

// DeclaredSentences returns the code of every sentence in the program, with the names of its arguments.
func DeclaredSentences() map[Code][]string { return maps.Clone(sentences) }

func declareSentence(code Code, english string, arity int) func(values ...any) Explanation {
	names := sentences.add(code, english, arity)
	return func(values ...any) Explanation {
		var (
			args      map[string]string
			following []Sentence
		)
		written := map[string]string{}
		for i, name := range names {
			written[name] = writeArgument(values[i])
			if inner, ok := values[i].(Explanation); ok {
				following = append(following, inner.Parts()...)
				continue
			}
			if args == nil {
				args = map[string]string{}
			}
			args[name] = written[name]
		}
		return Explanation{
			English:   os.Expand(english, func(name string) string { return written[name] }),
			Sentences: slices.Insert(following, 0, Sentence{Code: code, Args: args}),
		}
	}
}

func writeArgument(value any) string {
	if t, ok := value.(time.Time); ok {
		return t.UTC().Format(time.RFC3339)
	}
	return fmt.Sprint(value)
}

// Explainer is an error that can say in sentences what went wrong.
type Explainer interface {
	error
	Explain() Explanation
}

// Explained adds an explanation to an error, and leaves the error's text and identity as they are.
func Explained(err error, explanation Explanation) error { return &explainedError{err, explanation} }

// AsError returns an error whose text is the explanation's English.
func (e Explanation) AsError() error { return Explained(errors.New(e.English), e) }

type explainedError struct {
	error
	explanation Explanation
}

func (e *explainedError) Explain() Explanation { return e.explanation }
func (e *explainedError) Unwrap() error        { return e.error }

const maxErrorRunes = 500

var sayUnexpected = NewSentence1[Explanation]("unexpected", "$error")

// Explain makes a record of an error, or of nil. Its English is the error's text, and its sentences are those of the
// outermost [Explainer] in each of the errors that it joins. An error that has none is called unexpected, and is quoted.
func Explain(err error) Explanation {
	if err == nil {
		return Explanation{}
	}
	// The text must fit a text column, whatever bytes it quotes.
	runes := []rune(strings.ReplaceAll(err.Error(), "\x00", ""))
	text := string(runes[:min(len(runes), maxErrorRunes)])
	if known := sentencesIn(err); len(known) > 0 {
		return Explanation{English: text, Sentences: known}
	}
	return sayUnexpected(Quote(text))
}

func sentencesIn(err error) (found []Sentence) {
	switch err := err.(type) { //nolint:errorlint // this is the walk through the wrapped errors
	case Explainer:
		return err.Explain().Parts()
	case interface{ Unwrap() error }:
		return sentencesIn(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, joined := range err.Unwrap() {
			found = append(found, sentencesIn(joined)...)
		}
	}
	return found
}
