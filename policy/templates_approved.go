package policy

import (
	"slices"

	"github.com/awda/awda/shop"
)

// Approvals says which WhatsApp texts a store may send now.
type Approvals struct {
	Approved []string // the names of the templates that Meta has approved
	Earlier  EarlierTexts
}

// Sendable returns the template that goes out for one of a step's: that one if it is approved, or else the step's last
// approved text with the same offer.
func (a Approvals) Sendable(t StepTemplate) (_ OwnTemplate, ok bool) {
	approved := func(t OwnTemplate) bool { return slices.Contains(a.Approved, t.Name()) }
	if approved(t.OwnTemplate) {
		return t.OwnTemplate, true
	}
	if i := slices.IndexFunc(a.Earlier[t], approved); i >= 0 {
		return a.Earlier[t][i], true
	}
	return OwnTemplate{}, false
}

// Wording returns a step's WhatsApp message with only what may be sent now. A text that is not approved is replaced by
// the one that goes out for it, or else left out.
func (a Approvals) Wording(step Step) Message {
	m := step.MessageOn(shop.WhatsApp)
	for _, t := range step.ownTemplates() {
		texts := &m.Text
		if t.Couponed {
			texts = &m.WithCoupon.Text
		}
		sendable, _ := a.Sendable(t)
		if t.Language == shop.Arabic {
			texts.Arabic = sendable.Text
		} else {
			texts.English = sendable.Text
		}
	}
	return m
}

// StepsAwaiting returns the numbers, from 1, of the steps that have no WhatsApp text to send to a shopper. One in her
// language will do, and so will one in the store's. A step with a coupon needs both its wordings, because only the gate
// finds out whether she gets the coupon.
func (a Approvals) StepsAwaiting(steps []Step, shopper, store shop.Language) (awaiting []int) {
	lacks := func(written, sendable Localized) bool {
		return written != Localized{} && sendable.In(written.Choose(shopper, store)) == "" && sendable.In(written.Choose(store)) == ""
	}
	for i, step := range steps {
		written, sendable := step.MessageOn(shop.WhatsApp), a.Wording(step)
		if lacks(written.Text, sendable.Text) || lacks(written.WithCoupon.Text, sendable.WithCoupon.Text) {
			awaiting = append(awaiting, i+1)
		}
	}
	return awaiting
}
