package shop_test

import (
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/awda/awda/shop"
)

func TestProblemHasItsCodeArgumentsAndMessage(t *testing.T) {
	tests := []struct {
		problem *shop.Problem
		code    shop.Code
		args    map[string]string
		message string
	}{
		{shop.ErrRequired, "required", nil, "is required"},
		{shop.ErrOutOfRange(1, 99), "out_of_range", map[string]string{"min": "1", "max": "99"}, "must be from 1 to 99"},
		{shop.ErrNotOneOf("$choices %d"), "not_one_of", map[string]string{"choices": "$choices %d"}, "must be one of $choices %d"},
		{shop.AsProblem(fmt.Errorf("row 2: %w", shop.ErrNotAPhone)), "not_a_phone", nil, "not a phone number"},
		{shop.AsProblem(errors.New("odd")), "invalid", map[string]string{"detail": "odd"}, "odd"},
	}
	for _, test := range tests {
		if p := test.problem; p.Code() != test.code || !maps.Equal(p.Args(), test.args) || p.Error() != test.message {
			t.Errorf("got %s %v %q, want %s %v %q", p.Code(), p.Args(), p, test.code, test.args, test.message)
		}
	}
}

func TestFaultyDeclarationPanics(t *testing.T) {
	for name, declare := range map[string]func(){
		"a code that is taken":     func() { _ = shop.NewProblem("required", "is needed") },
		"an argument with no name": func() { shop.NewProblem1[int]("unnamed", "is too long") },
		"a name with no argument":  func() { _ = shop.NewProblem("unfilled", "is over $max") },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was accepted")
				}
			}()
			declare()
		})
	}
}
