package report

import (
	"cmp"
	"time"

	"github.com/awda/awda/internal/report/lift"
	"github.com/awda/awda/shop"
)

// unpaidLift compares the people whose unpaid orders were drawn to be reminded with those who were held out, since the
// latest holdout began. It returns nil if nobody was drawn.
//
// A person counts once, with her first such order. It is a success if that order becomes revenue, or another takes its
// place: a reminder that only keeps her from ordering again has gained nothing.
func (v *storeView) unpaidLift() (*RunningLift, error) {
	run, found := latestHoldout(v.versions)
	if !found {
		return nil, nil
	}
	l, from := v.beginRun(run)
	people := newCohort(time.Duration(l.Window), v.now)
	until := cmp.Or(run.ended, v.now.Add(day))
	err := v.unpaidOrders(unpaidPage{from: from, until: until}, func(o *unpaidOrder) {
		if o.person == "" || o.draw.at.Before(l.Since) || !o.draw.at.Before(until) {
			return
		}
		s := o.draw
		switch {
		case o.standing.Earns():
			s.orders, s.spent = 1, Amounts{o.total}
		case o.reorder != "":
			s.orders, s.spent = 1, Amounts{o.reorderTotal}
		}
		for _, m := range o.messages {
			if m.billed() {
				s.cost.add(v.prices.costOfPayment(m.Channel, m.Parts, m.Utility))
			}
		}
		people.currencies[o.total.Currency] = true
		people.draw(o.person, s, v.now)
	})
	if err != nil || len(people.closed)+len(people.open) == 0 {
		return nil, err
	}
	l.Comparison = people.compare(lift.Running)
	l.Verdict = verdictOn(l.Comparison)
	return l, nil
}

// costOfPayment returns what a reminder to pay costs.
func (p Prices) costOfPayment(channel shop.Channel, parts int, utility bool) Amount {
	if utility {
		p.WhatsApp = cmp.Or(p.WhatsAppUtility, p.WhatsApp)
	}
	return p.cost(channel, parts)
}
