package console

import (
	"cmp"
	"strconv"

	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

var errLargeHoldout = shop.NewProblem("large_holdout_unconfirmed", "must be confirmed")

// holdoutOffer returns the holdout that the store's volume needs, or nil if the store has one.
func (r *renderer) holdoutOffer() (offer *report.HoldoutOffer, err error) {
	current, err := r.currentPolicy()
	if err == nil && current.Document.HoldoutPercent == 0 {
		offer = new(report.HoldoutOffer)
		*offer, err = r.Reports.OfferHoldout(r.ctx, r.store, &current.Document)
	}
	return offer, err
}

// wait writes a forecast's days no more exactly than they are known.
func (r *renderer) wait(days int) string {
	const week, month, year = 7, 30, 365
	switch {
	case days > year:
		return r.t("wait.over_a_year")
	case days > 3*month:
		return r.t("wait.months", "Count", (days+month/2)/month)
	case days > 3*week:
		return r.t("wait.weeks", "Count", (days+week/2)/week)
	default:
		return r.t("wait.days", "Count", days)
	}
}

func (v *visit) prefillHoldout(lift report.Lift) {
	v.prefill("percent", strconv.Itoa(cmp.Or(lift.HoldoutPercent, lift.SuggestedHoldout)))
}

func saveHoldout(v *visit) error {
	percent, err := v.intField("percent")
	if err != nil {
		return err
	}
	v.form.Set("percent", strconv.Itoa(percent)) // the question repeats it, in Latin digits
	if err := v.confirmHoldout(percent); err != nil {
		return err
	}
	if _, err := v.Stores.SetHoldout(v.ctx, v.store.ID, percent, v.Actor()); err != nil {
		return err
	}
	return v.done("/reports", "published")
}

// startHoldoutIfChosen starts the holdout that was offered, if its box was ticked in a form that takes a store live.
func (v *visit) startHoldoutIfChosen() (err error) {
	if v.checked("with_holdout") {
		percent := min(max(int(parseID(v.text("offered_holdout"))), report.SmallestHoldout), policy.LargestUsefulHoldout)
		_, err = v.Stores.SetHoldout(v.ctx, v.store.ID, percent, v.Actor())
	}
	return err
}

// asksAboutHoldout reports whether publishing this holdout needs the visitor's confirmation.
func (v *visit) asksAboutHoldout(percent int) (bool, error) {
	if percent <= policy.LargestUsefulHoldout || percent > 100 { // publishing refuses the latter
		return false, nil
	}
	current, err := v.currentPolicy()
	return percent > current.Document.HoldoutPercent, err
}

// confirmHoldout refuses a holdout that newly leaves most shoppers unreminded, unless the visitor has confirmed that very size.
func (v *visit) confirmHoldout(percent int) error {
	asks, err := v.asksAboutHoldout(percent)
	if err == nil && asks && v.text("large_holdout") != strconv.Itoa(percent) {
		return shop.Refuse("large_holdout", errLargeHoldout)
	}
	return err
}
