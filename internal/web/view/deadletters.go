package view

import (
	"context"
	"errors"
	"slices"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
)

// maxBodyBytes keeps a page of dead letters small. The start of an event is enough to recognise it.
const maxBodyBytes = 16 << 10

// DeadLetter is a dead letter with what an operator needs to judge it.
type DeadLetter struct {
	inbox.DeadLetter
	HoldsAll  bool          // it holds back all of the store's reminders
	HeldCarts []shop.CartID // the open carts that it holds back now
	Body      string        // empty if an erasure has cleared it
	BodyCut   bool
}

// DeadLetters lists dead letters. Secrets are masked in every body. For a caller who may not
// see addresses, so is everything that could identify a shopper.
func (r Reader) DeadLetters(ctx context.Context, caller access.Caller, query inbox.DeadLetterQuery) ([]DeadLetter, error) {
	letters, err := r.config.Inbox.DeadLetters(ctx, query)
	if err != nil {
		return nil, err
	}
	shown := make([]DeadLetter, len(letters))
	for i, letter := range letters {
		body, err := r.config.Inbox.Original(ctx, letter)
		if err != nil && !errors.Is(err, shop.ErrNotFound) {
			return nil, err
		}
		shown[i] = DeadLetter{
			DeadLetter: letter, HoldsAll: slices.Contains(letter.Stops, shop.Everyone),
			Body: maskBody(string(body[:min(len(body), maxBodyBytes)]), caller.SeesAddresses()), BodyCut: len(body) > maxBodyBytes,
		}
		if shown[i].HeldCarts, err = r.config.Carts.CartsStoppedBy(ctx, letter.Store, letter.Stops); err != nil {
			return nil, err
		}
	}
	return shown, nil
}
