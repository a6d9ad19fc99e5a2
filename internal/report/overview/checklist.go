package overview

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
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

// Approver is someone else on whom a step waits.
type Approver string

// The approvers.
const (
	Meta     Approver = "meta"     // of WhatsApp templates
	Networks Approver = "networks" // of an SMS sender name and link host
	Host     Approver = "host"     // of the installation, whose links no shopper can open yet
)

// Checklist lists the steps from installing the app to sending the first reminder.
type Checklist []Item

// Item is a step of the checklist.
type Item struct {
	Step tenant.SetupStep `json:"step" doc:"channel, test, consent, reminders, shadow, own_reminders or live."`
	Done bool             `json:"done"`

	WaitsOn Approver `json:"waits_on,omitempty" doc:"Who must act first: meta, networks or host."`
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

func (o Overviews) checklist(ctx context.Context, store shop.Store, reach Reach) (Checklist, error) {
	ticks, err := o.Stores.Ticks(ctx, store.ID)
	if err != nil {
		return nil, err
	}
	consented, err := db.One(ctx, o.Pool, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM consents WHERE store_id = $1 AND status = 'granted')`, store.ID)
	if err != nil {
		return nil, err
	}
	ticked := func(step tenant.SetupStep) Item { return Item{Step: step, Done: slices.Contains(ticks, step)} }
	channel, test := Item{Step: tenant.StepChannel, Done: len(store.Accounts) > 0}, ticked(tenant.StepTest)
	ownReminders, live := ticked(tenant.StepOwnReminders), Item{Step: tenant.StepLive, Done: store.Mode == shop.Live}

	if _, connected := store.Accounts[shop.WhatsApp]; connected {
		reviews, err := o.Templates.Reviews(ctx, store)
		if err != nil {
			return nil, err
		}
		awaitedNow := func(t watemplate.Review) bool { return t.Awaited() && t.Season == "" }
		if reviews.Failure == "" && slices.ContainsFunc(reviews.Templates, awaitedNow) {
			channel.WaitsOn = Meta
		}
	}
	if _, connected := store.Accounts[shop.SMS]; connected && !test.Done {
		test.WaitsOn = Networks
	}
	ownReminders.Early = !ownReminders.Done && (reach.Carts() < enoughCarts || reach.Percent(reach.Reachable) < enoughPercent)
	if !live.Done && !o.Stores.LinksOpen(store) {
		live.WaitsOn = Host
	}
	return Checklist{
		channel, test,
		{Step: tenant.StepConsent, Done: consented || store.Attested || store.StorefrontConsent},
		ticked(tenant.StepReminders), ticked(tenant.StepShadow), ownReminders, live,
	}, nil
}
