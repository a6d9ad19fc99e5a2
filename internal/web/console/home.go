package console

import (
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/report/overview"
	"github.com/awda/awda/workflow"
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
	alert.GuardStale: "/reports", alert.GuardUnknown: "/reports", alert.GuardOptOuts: "/reports", alert.GuardComplaints: "/reports",
	alert.EndpointOff: "/webhooks", alert.SourceQuiet: "/webhooks/sources",
	alert.TemplateRejected: whatsAppPath + "/templates", alert.TemplatesStuck: whatsAppPath + "/templates",
	alert.LinkHostFailing: linkHostPath,
}

type shownAlert struct {
	alert.Alert
	Remedy string // a page; empty if there is none to go to
}

func showAlert(a alert.Alert) shownAlert { return shownAlert{Alert: a, Remedy: remedyPages[a.Kind]} }

type home struct {
	overview.Store
	Shown []shownAlert
}

// dayBar is one day of the chart. The heights of its two bars are percentages.
type dayBar struct {
	cartview.DayTotal
	Reminders, Bought int
}

func (h home) Bars() (bars []dayBar) {
	peak := 1
	for _, day := range h.Days {
		peak = max(peak, day.Sent+day.Withheld, day.Recovered)
	}
	for _, day := range h.Days {
		bars = append(bars, dayBar{DayTotal: day, Reminders: 100 * (day.Sent + day.Withheld) / peak, Bought: 100 * day.Recovered / peak})
	}
	return bars
}

// Stopped returns the commonest reasons for which carts get no reminder.
func (h home) Stopped() (totals []cartview.StateTotal) {
	const most = 5
	for _, total := range h.States {
		if total.State == workflow.Suppressed && len(totals) < most {
			totals = append(totals, total)
		}
	}
	return totals
}

func showHome(v *visit) error {
	o, err := v.View.Overviews.Store(v.ctx, v.store)
	if err != nil {
		return err
	}
	return v.show("home", home{Store: o, Shown: sliceutil.Map(o.Alerts, showAlert)})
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
