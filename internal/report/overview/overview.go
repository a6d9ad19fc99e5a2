// Package overview says at a glance how one store, or all of them, are doing.
package overview

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// totalsDays is how far back a store's overview counts.
const totalsDays = 30

// maxAlerts is more than one store can have open at once.
const maxAlerts = 100

// Overviews builds overviews from other packages' data.
type Overviews struct {
	Pool      *pgxpool.Pool
	Stores    *tenant.Stores
	CartViews cartview.Views
	Templates watemplate.Service
}

// Store is one store at a glance.
type Store struct {
	cartview.Totals
	Alerts    []alert.Alert // the open ones
	Checklist Checklist
	Reach     cartview.Reach
}

// Waiting counts the carts whose next reminder may still go out.
func (s Store) Waiting() int { return s.In(workflow.Observed, workflow.Scheduled) }

// InReview counts the carts that wait for an operator.
func (s Store) InReview() int { return s.In(workflow.ReviewRequired) }

// Store returns a store's overview.
func (o Overviews) Store(ctx context.Context, store shop.Store) (s Store, err error) {
	if s.Totals, err = o.CartViews.Totals(ctx, store, totalsDays); err != nil {
		return s, err
	}
	if s.Alerts, err = alert.List(ctx, o.Pool, alert.Query{Store: store.ID, OpenOnly: true, Limit: maxAlerts}); err != nil {
		return s, err
	}
	if s.Checklist, err = o.checklist(ctx, store); err != nil {
		return s, err
	}
	err = o.addReach(ctx, store, &s)
	return s, err
}

// Checklist lists the steps from installing the app to sending the first reminder.
type Checklist []Item

// Item is a step of the checklist.
type Item struct {
	Step tenant.SetupStep `json:"step" doc:"channel, test, consent, reminders, shadow, own_reminders or live."`
	Done bool             `json:"done"`

	WaitsOn Approver `json:"waits_on,omitempty" doc:"Whose approval it needs: meta or networks."`
	Early   bool     `json:"early,omitempty" doc:"It is not advised yet, since too few carts can be reached."`
}

// Done counts the finished steps.
func (c Checklist) Done() int {
	return len(sliceutil.WithoutFunc(c, func(item Item) bool { return !item.Done }))
}

// Next returns the first unfinished step, or "".
func (c Checklist) Next() tenant.SetupStep {
	for _, item := range c {
		if !item.Done && !item.Early {
			return item.Step
		}
	}
	return ""
}

func (o Overviews) checklist(ctx context.Context, store shop.Store) (Checklist, error) {
	ticks, err := o.Stores.Ticks(ctx, store.ID)
	if err != nil {
		return nil, err
	}
	consented, err := db.One(ctx, o.Pool, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM consents WHERE store_id = $1 AND status = 'granted')`, store.ID)
	ticked := func(step tenant.SetupStep) Item { return Item{Step: step, Done: slices.Contains(ticks, step)} }
	return Checklist{
		{Step: tenant.StepChannel, Done: len(store.Accounts) > 0},
		ticked(tenant.StepTest),
		{Step: tenant.StepConsent, Done: consented || store.Attested || store.StorefrontConsent},
		ticked(tenant.StepReminders),
		ticked(tenant.StepShadow),
		ticked(tenant.StepOwnReminders),
		{Step: tenant.StepLive, Done: store.Mode == shop.Live},
	}, err
}
