// Package assert has the checks that the tests of every package share. It imports nothing of Awda's, so any test can use it.
package assert

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// NoError ends the test if there is an error.
func NoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// ErrorContains fails the test, and lets it go on, unless there is an error whose text contains a phrase.
func ErrorContains(tb testing.TB, err error, phrase string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		tb.Errorf("got %v, want an error that says %q", err, phrase)
	}
}

// Equal fails the test, and lets it go on, unless two values are equal.
func Equal[T any](tb testing.TB, what string, got, want T, options ...cmp.Option) {
	tb.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Eventually waits until a condition holds, and ends the test if it has not after a minute.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatal("gave up waiting for", what)
		}
	}
}

// Must returns the value of a call that also returns an error. It panics at an error, since Go
// lets a call with two results be passed only as the sole argument, with no room for the test.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
