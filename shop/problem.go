package shop

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
)

// Code names a kind of problem or sentence. The API shows it and the console translates by it, so it never changes.
type Code string

// Problem says what is wrong with a value: in English for a person, and as a code with arguments for a program.
//
// A package declares each kind of problem once, as a package-level variable. [NewProblem] declares one that always
// reads the same. [NewProblem1] and its like declare one with arguments, and return a function that takes exactly those:
//
//	var errTooLong = shop.NewProblem1[int]("too_long", "must be at most $max characters")
//
//	return shop.Refuse("note", errTooLong(200))
//
// The console needs a sentence for each code in its problems.*.toml files. Its tests compare those with [DeclaredProblems].
type Problem struct { //nolint:errname // a warning is a Problem too
	code    Code
	message string
	args    map[string]string
}

// Code returns the kind of problem.
func (p *Problem) Code() Code { return p.code }

// Args returns the parts of the message that vary, by name and as the message writes them.
func (p *Problem) Args() map[string]string { return maps.Clone(p.args) }

// Error returns the English message. It is worded to follow the name of a field.
func (p *Problem) Error() string { return p.message }

// AsProblem returns the Problem in an error. An error that has none, such as a decoder's, gets the code "invalid".
func AsProblem(err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	return ErrInvalid(err.Error())
}

// NewProblem declares a problem without arguments.
func NewProblem(code Code, message string) *Problem { return declare(code, message, 0)() }

// NewProblem1 declares a problem whose message names one argument, as $name.
func NewProblem1[A any](code Code, message string) func(A) *Problem {
	build := declare(code, message, 1)
	return func(a A) *Problem { return build(a) }
}

// NewProblem2 declares a problem with two arguments, in the order in which its message names them.
func NewProblem2[A, B any](code Code, message string) func(A, B) *Problem {
	build := declare(code, message, 2)
	return func(a A, b B) *Problem { return build(a, b) }
}

// NewProblem3 is [NewProblem2] for three arguments.
func NewProblem3[A, B, C any](code Code, message string) func(A, B, C) *Problem {
	build := declare(code, message, 3)
	return func(a A, b B, c C) *Problem { return build(a, b, c) }
}

// NewProblem4 is [NewProblem2] for four arguments.
func NewProblem4[A, B, C, D any](code Code, message string) func(A, B, C, D) *Problem {
	build := declare(code, message, 4)
	return func(a A, b B, c C, d D) *Problem { return build(a, b, c, d) }
}

// declarations holds the names of each code's arguments. It is written only while packages are initialised.
type declarations map[Code][]string

// add returns the names of a message's arguments. It panics at a faulty declaration, so that no program or test that
// holds one can start.
func (d declarations) add(code Code, message string, arity int) (names []string) {
	os.Expand(message, func(name string) string {
		names = append(names, name)
		return ""
	})
	if _, taken := d[code]; taken {
		panic(fmt.Sprintf("%q is declared twice", code))
	}
	if len(names) != arity {
		panic(fmt.Sprintf("%q takes %d arguments, but its message names %q", code, arity, names))
	}
	d[code] = names
	return names
}

var declared = declarations{}

// DeclaredProblems returns the code of every problem in the program, with the names of its arguments.
func DeclaredProblems() map[Code][]string { return maps.Clone(declared) }

func declare(code Code, message string, arity int) func(values ...any) *Problem {
	names := declared.add(code, message, arity)
	return func(values ...any) *Problem {
		args := map[string]string{}
		for i, name := range names {
			args[name] = fmt.Sprint(values[i])
		}
		return &Problem{code: code, message: os.Expand(message, func(name string) string { return args[name] }), args: args}
	}
}

// FieldError says what is wrong with one field of an input.
type FieldError struct {
	Field   string // a path such as "steps[1].after"
	Problem *Problem
}

// FieldErrors refuses an input, field by field.
type FieldErrors []FieldError

// Refuse returns FieldErrors with one problem.
func Refuse(field string, problem *Problem) error {
	return FieldErrors{{Field: field, Problem: problem}}
}

// RenameFields changes the names of the fields in a FieldErrors. It returns any other error as it is.
func RenameFields(err error, rename func(string) string) error {
	problems, ok := errors.AsType[FieldErrors](err)
	if !ok {
		return err
	}
	var renamed FieldErrors
	for _, p := range problems {
		renamed.Add(rename(p.Field), p.Problem)
	}
	return renamed
}

// PrefixFields is RenameFields for an input that is part of a larger one.
func PrefixFields(err error, prefix string) error {
	return RenameFields(err, func(field string) string { return prefix + field })
}

// Add records a problem with a field.
func (e *FieldErrors) Add(field string, problem *Problem) {
	*e = append(*e, FieldError{Field: field, Problem: problem})
}

// Require records a problem with a field unless ok.
func (e *FieldErrors) Require(ok bool, field string, problem *Problem) {
	if !ok {
		e.Add(field, problem)
	}
}

// Err returns the problems as an error, or nil if there are none.
func (e FieldErrors) Err() error {
	if len(e) == 0 {
		return nil
	}
	return e
}

func (e FieldErrors) Error() string {
	lines := make([]string, len(e))
	for i, field := range e {
		lines[i] = field.Field + ": " + field.Problem.Error()
	}
	return strings.Join(lines, "; ")
}
