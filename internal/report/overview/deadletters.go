package overview

import (
	"context"
	"errors"
	"slices"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/shop"
)

// maxBodyBytes keeps a page of dead letters small. An event says what it is long before that.
const maxBodyBytes = 16 << 10

// DeadLetter is a dead letter with what an operator needs to judge it.
type DeadLetter struct {
	inbox.DeadLetter
	HoldsAll  bool          // it holds back all of the store's reminders
	HeldCarts []shop.CartID // the open carts that it holds back now
	Body      string        // empty if an erasure has cleared it
	BodyCut   bool
}

// DeadLetters lists dead letters. No body shows a secret, and only for a caller who
// sees addresses does one show what could tell who a shopper is.
func (o Overviews) DeadLetters(ctx context.Context, query inbox.DeadLetterQuery, seesAddresses bool) ([]DeadLetter, error) {
	letters, err := o.Inbox.DeadLetters(ctx, query)
	if err != nil {
		return nil, err
	}
	shown := make([]DeadLetter, len(letters))
	for i, letter := range letters {
		body, err := o.Inbox.Original(ctx, letter)
		if err != nil && !errors.Is(err, shop.ErrNotFound) {
			return nil, err
		}
		shown[i] = DeadLetter{
			DeadLetter: letter, HoldsAll: slices.Contains(letter.Stops, shop.Everyone),
			Body: maskBody(string(body[:min(len(body), maxBodyBytes)]), seesAddresses), BodyCut: len(body) > maxBodyBytes,
		}
		if shown[i].HeldCarts, err = o.CartViews.CartsStoppedBy(ctx, letter.Store, letter.Stops); err != nil {
			return nil, err
		}
	}
	return shown, nil
}
