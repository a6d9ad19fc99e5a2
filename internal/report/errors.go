package report

import "github.com/awda/awda/shop"

var (
	errNotAReportDate = shop.NewProblem("not_a_report_date", "must be a date such as 2027-01-31")
	errPeriodReversed = shop.NewProblem("period_reversed", "must not be after the last day")
	errPeriodTooLong  = shop.NewProblem1[int]("period_too_long", "must be within $max days of the last day")
	errWindowRange    = shop.NewProblem("window_range", "must be a duration from 1h to 720h")
	errCartsNotKept   = shop.NewProblem1[string]("carts_not_kept", "must be $earliest or later, since older carts are no longer kept")
	errMonthNotKept   = shop.NewProblem1[string]("month_not_kept",
		"must be $earliest or later, unless the days are one whole month whose totals were kept")
	errKeptMonthWindow      = shop.NewProblem("kept_month_window", "must be 168h for a month of which only the totals are kept")
	errKeptMonthAttribution = shop.NewProblem("kept_month_attribution", "must be send for a month of which only the totals are kept")
	errNotAPrice            = shop.NewProblem("not_a_price", `must be a price with up to 6 decimals, such as "0.085"`)
)
