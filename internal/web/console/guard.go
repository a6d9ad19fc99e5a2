package console

import (
	"strconv"
	"strings"

	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

func guardRoutes() []Route {
	return []Route{
		page("/settings/guard", showGuard, "get-guard"),
		form("/settings/guard", saveGuardLimits, showGuard, "set-guard-limits"),
		form("/channels/{channel}/resume", resumeChannel, showChannels, "resume-channel"),
	}
}

func showGuard(v *visit) error {
	limits, err := v.Stores.GuardLimits(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	for name, own := range map[string]float64{"opt_out_percent": limits.OptOuts.Own, "complaint_percent": limits.Complaints.Own} {
		if own != 0 {
			v.prefill(name, strconv.FormatFloat(own, 'f', -1, 64))
		}
	}
	return v.show("guard", limits)
}

func saveGuardLimits(v *visit) error {
	var problems shop.FieldErrors
	read := func(name string) *float64 {
		if v.text(name) == "" {
			return nil
		}
		percent, err := strconv.ParseFloat(strings.Trim(shop.LatinDigits(v.text(name)), "%٪ "), 64)
		problems.Require(err == nil, name, errNotAPercentage)
		return &percent
	}
	own := tenant.OwnLimits{OptOutPercent: read("opt_out_percent"), ComplaintPercent: read("complaint_percent")}
	if err := problems.Err(); err != nil {
		return err
	}
	if err := v.Stores.SetGuardLimits(v.ctx, v.store.ID, own, v.Actor()); err != nil {
		return err
	}
	return v.done("/settings/guard", "saved")
}

func resumeChannel(v *visit) error {
	if err := v.Stores.ResumeChannel(v.ctx, v.store.ID, shop.Channel(v.param("channel")), v.Actor()); err != nil {
		return err
	}
	return v.done("/channels", "channel_resumed")
}
