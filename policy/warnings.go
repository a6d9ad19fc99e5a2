package policy

import (
	"slices"
	"time"

	"github.com/awda/awda/shop"
)

// Warnings lists what is allowed in a valid document but probably a mistake, each at its field. Some of them depend on
// the store's channels and currency, and on whether quiet dates are still to come.
func (d *Document) Warnings(store shop.Store, now time.Time) []shop.FieldError {
	var w warnings
	for _, sequence := range d.sequences() {
		for i, step := range sequence.steps {
			w.reviewWording(sequence.at.index(i), step, sequence.kind)
			w.reviewTerms(sequence.at.index(i), step, store.Currency)
		}
	}
	for _, sequence := range d.sequences() {
		w.reviewSequence(sequence, d.For(sequence.kind).WithVariant(sequence.name), store, now)
	}
	w.reviewNights("quiet_hours", d)
	if d.HoldoutPercent == 100 {
		w.add("holdout_percent", errEveryoneHeldOut)
	}
	return w
}

var errEveryoneHeldOut = shop.NewProblem("everyone_held_out", "leaves every new cart unreminded, so nothing is measured")

type warnings []shop.FieldError

func (w *warnings) add(at path, problem *shop.Problem) {
	*w = append(*w, shop.FieldError{Field: string(at), Problem: problem})
}

// reviewNights warns of each channel in use that may send between midnight and 06:00, in an ordinary week or in Ramadan.
func (w *warnings) reviewNights(at path, d *Document) {
	windows := d.withoutQuietDates().QuietHours
	for _, channel := range d.channels() {
		if slices.ContainsFunc(sampleDays(len(weekdays)), func(midnight time.Time) bool {
			dawn := midnight.Add(6 * time.Hour)
			return afterQuietHours(windows, channel, time.UTC, midnight, dawn).Before(dawn)
		}) {
			w.add(at, errNightOpen[channel])
		}
	}
}
