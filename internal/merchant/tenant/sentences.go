package tenant

import (
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/shop"
)

// The details of the alerts about a store's connection and plan.
var (
	remedies = map[shop.Refusal]shop.Explanation{
		shop.TokenInvalid: shop.NewSentence("token_invalid",
			"The access token no longer works and cannot be renewed. The merchant must authorize the app again."),
		shop.GrantRevoked: shop.NewSentence("grant_revoked", "The store refused the refresh token. The merchant must install the app again."),
		shop.ScopeMissing: shop.NewSentence("scope_missing",
			"The store has not granted a scope that Awda needs. The merchant must authorize the app with it."),
		shop.UserDeleted: shop.NewSentence("user_deleted", "The user who installed the app was deleted. Another user must install it."),
		shop.UserInactive: shop.NewSentence("user_inactive",
			"The user who installed the app is inactive. Awda checks every hour, and goes on once they are active."),
	}
	sayRefreshFailing = shop.NewSentence("refresh_failing", "The store's token could not be refreshed. Awda keeps trying.")
	sayRefreshUnknown = shop.NewSentence1[time.Time]("refresh_unknown",
		"A refresh had no known result and cannot be repeated. The merchant must authorize the app again by $time.")
	sayInstallLost = shop.NewSentence("install_lost",
		"No app.store.authorize event has come for this store. Its other events wait for a week.")
	sayPlanLapsed = shop.NewSentence("plan_lapsed", "The trial or subscription has ended. Sending is held, and carts are still collected.")
)

// The details of the alerts about a channel.
var (
	sayAccountFailing = shop.NewSentence1[string]("account_failing",
		"The account's messages are failing ($code). They wait until one goes through, or take their next channel after an hour.")
	sayCheckFailed = shop.NewSentence1[string]("account_check_failed", "The account did not pass its check ($code).")
	guardFindings  = map[alert.Kind]func(events, messages int, percent, least, limit float64) shop.Explanation{
		alert.GuardOptOuts: shop.NewSentence5[int, int, float64, float64, float64]("guard_opt_outs",
			"The channel is paused until someone resumes it: $events opt-outs in $messages messages is $percent%, "+
				"and at least $least% with 95% confidence. The limit is $limit%."),
		alert.GuardComplaints: shop.NewSentence5[int, int, float64, float64, float64]("guard_complaints",
			"The channel is paused until someone resumes it: $events complaints in $messages messages is $percent%, "+
				"and at least $least% with 95% confidence. The limit is $limit%."),
	}
)
