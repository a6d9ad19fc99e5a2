package overview

import (
	"context"
	"slices"

	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

// The checklist advises switching the platform's own reminders off only once Awda can reach this share of at least this
// many carts. Before that, too many shoppers would get no reminder at all.
const (
	enoughPercent = 50
	enoughCarts   = 10
)

// Approver is someone else whose approval a step waits on.
type Approver string

// The approvers.
const (
	Meta     Approver = "meta"     // of WhatsApp templates
	Networks Approver = "networks" // of an SMS sender name and link host
)

// reachesEnough reports whether Awda could take over from the platform's own reminders.
func (s Store) reachesEnough() bool {
	return s.Reach.Carts() >= enoughCarts && s.Reach.Percent(s.Reach.Reachable) >= enoughPercent
}

// addReach adds the share of carts that Awda can reach. It also marks the steps that wait for someone's approval, or are
// not advised yet.
func (o Overviews) addReach(ctx context.Context, store shop.Store, s *Store) (err error) {
	if s.Reach, err = o.CartViews.Reach(ctx, store.ID); err != nil {
		return err
	}
	var reviews watemplate.Reviews
	if _, connected := store.Accounts[shop.WhatsApp]; connected {
		if reviews, err = o.Templates.Reviews(ctx, store); err != nil {
			return err
		}
	}
	_, hasSMS := store.Accounts[shop.SMS]
	for i := range s.Checklist {
		switch item := &s.Checklist[i]; {
		case item.Step == tenant.StepChannel && reviews.Failure == "" && slices.ContainsFunc(reviews.Templates, watemplate.Review.Awaited):
			item.WaitsOn = Meta
		case item.Step == tenant.StepTest && hasSMS && !item.Done:
			item.WaitsOn = Networks
		case item.Step == tenant.StepOwnReminders:
			item.Early = !item.Done && !s.reachesEnough()
		}
	}
	return nil
}
