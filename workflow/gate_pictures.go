package workflow

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// refusedExtra returns what a provider refused of a failed message, if that was only its picture or the shape of its
// template. Otherwise it returns "".
func refusedExtra(m *outbox.Message) providers.Cause {
	if m.Status != outbox.Failed {
		return ""
	}
	if cause := providers.CauseIn(m.Reason); cause == providers.BadPicture || cause == providers.BadShape {
		return cause
	}
	return ""
}

// refusedBefore lists the extras that were refused in the earlier messages of a message's step.
func (c *cart) refusedBefore(m *outbox.Message) (refused []providers.Cause) {
	for _, earlier := range c.messages[:m.Attempt-1] {
		if cause := refusedExtra(earlier); cause != "" && earlier.SameStep(m.Plan) {
			refused = append(refused, cause)
		}
	}
	return refused
}

// mayGoPlainer reports whether a failed message's step may use its channel again, without what was refused. Each cause
// counts once, so a step cannot go round for ever.
func (c *cart) mayGoPlainer(m *outbox.Message) bool {
	cause := refusedExtra(m)
	return cause != "" && !slices.Contains(c.refusedBefore(m), cause)
}

// toLeaveOut returns what a message must go without. Leaving out the shape leaves out the picture too.
func (c *cart) toLeaveOut(m *outbox.Message) providers.Cause {
	switch refused := c.refusedBefore(m); {
	case slices.Contains(refused, providers.BadShape):
		return providers.BadShape
	case len(refused) > 0:
		return providers.BadPicture
	default:
		return ""
	}
}

// blameTemplate corrects a failure that was reported after its message was taken, as the provider does with the answer
// to a call. Only the stored message shows which template it used.
func (e *Engine) blameTemplate(ctx context.Context, tx pgx.Tx, store shop.StoreID, n *resolvedNotice) error {
	if n.Result.Outcome == providers.BadConfig {
		template, err := e.templateOf(ctx, tx, store, n.subject.Cart, n.subject.Attempt)
		if err != nil {
			return err
		}
		// A template that Awda submitted may be withdrawn after the message was taken. The account is sound.
		if n.Result = template.Blame(n.Result); template.Submitted {
			n.Result.Outcome = providers.Rejected
		}
	}
	return e.withdrawPicture(ctx, tx, store, n.subject.Cart, n.subject.Attempt, n.Result)
}

// withdrawPicture spares other carts a picture for which a message was refused.
func (e *Engine) withdrawPicture(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, cart shop.CartID, attempt int, result providers.Result,
) error {
	if providers.CauseIn(result.Code) != providers.BadPicture {
		return nil
	}
	template, err := e.templateOf(ctx, tx, store, cart, attempt)
	if err != nil {
		return err
	}
	return e.config.Composer.WithdrawPicture(ctx, tx, store, template.Picture)
}

// templateOf returns the zero Template for a message whose content has been erased or pruned.
func (e *Engine) templateOf(ctx context.Context, tx pgx.Tx, store shop.StoreID, cart shop.CartID, attempt int) (providers.Template, error) {
	content, err := e.config.Outbox.Content(ctx, tx, store, cart, attempt)
	if errors.Is(err, shop.ErrNotFound) {
		err = nil
	}
	return content.Template, err
}
