package wasignup

import (
	"context"
	"errors"
	"slices"
)

var (
	errNoNumber      = errors.New("no_number")
	errNotYourNumber = errors.New("not_your_number")
	errNotLinked     = errors.New("not_linked")
)

// confirm asks Meta, under the business's own token, about the ids that the browser gave. It is also Meta, and not the
// browser, that says whether the number stays on a phone.
func (s Signups) confirm(ctx context.Context, a *attempt) error {
	numbers, err := s.Meta.Numbers(ctx, a.Token, a.Business)
	if err != nil {
		return err
	}
	if a.Number == "" {
		if a.Number, err = s.findNumber(ctx, a.Token, numbers); err != nil {
			return err
		}
	}
	if !slices.Contains(numbers, a.Number) {
		return errNotYourNumber
	}
	onPhone, linked, err := s.Meta.OnPhone(ctx, a.Token, a.Number)
	if onPhone && !linked {
		return errNotLinked
	}
	a.Coexistence = onPhone
	return err
}

// findNumber picks the number of a dialogue that named only the business, as the one for coexistence does. It is the
// business's only number, or else its only one on the WhatsApp Business app.
func (s Signups) findNumber(ctx context.Context, token string, numbers []string) (string, error) {
	if len(numbers) == 1 {
		return numbers[0], nil
	}
	var onPhones []string
	for _, number := range numbers {
		onPhone, _, err := s.Meta.OnPhone(ctx, token, number)
		if err != nil {
			return "", err
		}
		if onPhone {
			onPhones = append(onPhones, number)
		}
	}
	if len(onPhones) != 1 {
		return "", errNoNumber
	}
	return onPhones[0], nil
}
