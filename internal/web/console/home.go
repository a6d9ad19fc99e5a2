package console

import (
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/report/overview"
)

func homeRoutes() []Route {
	return []Route{
		page("", showHome, "get-overview", "list-store-alerts"),
		form("/pause", pause, nil, "update-store"),
		form("/holds/plan/lift", liftPlanHold, nil, "lift-plan-hold"),
	}
}

// remedyPages maps each kind of alert to the page on which its cause can be put right.
var remedyPages = map[alert.Kind]string{
	alert.ChannelPaused: "/channels", alert.ChannelLimited: "/channels", alert.CouponsFailing: "/health", alert.CartFlood: "/review",
	alert.ChannelDailyLimit: "/channels", alert.AccountCheckFailed: "/channels", alert.DeadLetterBlocking: "/health/dead-letters",
	alert.Reauthorize: "/health", alert.RefreshFailing: "/health", alert.RefreshUnknown: "/health", alert.WebhooksSilent: "/health",
	alert.SweepFailing: "/health/sweeps", alert.SubscriptionDrift: "/health", alert.NoWebhookScope: "/health",
	alert.GuardStale: "/reports", alert.GuardUnknown: "/reports", alert.GuardOptOuts: "/channels", alert.GuardComplaints: "/channels",
	alert.CodeUnusable: "/policy/edit", alert.EndpointOff: "/webhooks", alert.SourceQuiet: "/webhooks/sources",
	alert.TemplateRejected: whatsAppPath + "/templates", alert.TemplatesStuck: whatsAppPath + "/templates",
	alert.LinkHostFailing: linkHostPath, alert.NobodyReachable: "/setup",
	alert.DetailsUnreadable: "/policy",
	alert.QuotaSpent:        "/health", alert.RemindersLate: "/health", alert.SeasonOvertaken: "/policy", alert.SeasonMissed: "/policy",
	alert.OptInsUnmatched: "/consent", alert.WebhooksRefused: "/health", alert.PurchasesLag: "/reports",
}

// obstaclePages says more exactly where a store that can reach nobody is put right.
var obstaclePages = map[overview.Obstacle]string{
	overview.NoChannel: "/channels", overview.NoTemplate: whatsAppPath + "/templates",
	overview.NoRollout: "/settings", overview.AllHeldOut: "/reports",
}

type shownAlert struct {
	alert.Alert
	Remedy string             // a page; empty if there is none to go to
	Pause  *tenant.GuardPause // the figures, if it is about a channel that the guard has paused
}

func showAlert(a alert.Alert) shownAlert { return shownAlert{Alert: a, Remedy: remedyPages[a.Kind]} }

type home struct {
	overview.Store
	Shown []shownAlert
	Dated bool // the figures were counted earlier, so the page says when
}

func (h home) TotalsBeside() paired[report.Totals] {
	return paired[report.Totals]{h.Recent.Totals, h.Recent.Previous}
}

// Stopped returns the commonest reasons for which carts got no reminder.
func (h home) Stopped() []report.ReasonTally {
	const most = 5
	return h.Recent.NotReminded[:min(most, len(h.Recent.NotReminded))]
}

func showHome(v *visit) error {
	o, err := v.View.Overviews.Store(v.ctx, v.store)
	if err != nil {
		return err
	}
	pauses, err := v.Stores.GuardPauses(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	shown := sliceutil.Map(o.Alerts, showAlert)
	for i, a := range shown {
		if page, known := obstaclePages[o.Reach.Obstacle]; known && a.Kind == alert.NobodyReachable {
			shown[i].Remedy = page
		}
		for _, p := range pauses {
			if a.Kind == p.Kind && a.Subject == string(p.Channel) {
				shown[i].Pause = &p
			}
		}
	}
	return v.show("home", home{Store: o, Shown: shown, Dated: v.Now().Sub(o.Recent.CountedAt) > time.Second})
}

func pause(v *visit) error {
	if _, err := v.Stores.Update(v.ctx, v.store.ID, tenant.Patch{Paused: new(v.checked("paused"))}, v.Actor()); err != nil {
		return err
	}
	return v.redirect(v.backPath())
}

func liftPlanHold(v *visit) error {
	if err := v.Stores.LiftPlanHold(v.ctx, v.store.ID, v.Actor()); err != nil {
		return err
	}
	return v.done("", "hold_lifted")
}
