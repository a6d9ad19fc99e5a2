package policy

import (
	"slices"
	"time"

	"github.com/awda/awda/shop"
)

// leastTimeToPay is how long before an order's deadline its last reminder may go.
const leastTimeToPay = 5 * time.Minute

// Payment is what the events and reads of an unpaid order have shown of it, taken together.
type Payment struct {
	Order     shop.OrderID  `json:"order"`
	Progress  shop.Progress `json:"progress"`
	Paid      bool          `json:"paid,omitempty"`
	MayBePaid bool          `json:"may_be_paid,omitempty"` // one of them showed it so, whatever the later ones say
}

// For returns the document that plans one kind of reminder. That for unpaid orders has UnpaidSteps as its steps.
func (d *Document) For(kind shop.Kind) *Document {
	if kind != shop.UnpaidOrder {
		return d
	}
	unpaid := *d
	unpaid.Steps, unpaid.Variants, unpaid.MinCartAge, unpaid.MinCartValue = d.UnpaidSteps, nil, 0, nil
	return &unpaid
}

// RemindsToPay reports whether the policy has any step for unpaid orders.
func (d *Document) RemindsToPay() bool { return len(d.UnpaidSteps) > 0 }

// checkOrderStops is checkStops for an unpaid order.
func (p *planner) checkOrderStops() (decision Decision, ended bool) {
	again := slices.IndexFunc(p.Orders, p.mayFollow)
	switch progress := p.Payment.Progress; {
	case p.Payment.Paid:
		return Decision{Verdict: Convert, Reason: Paid, Order: p.Payment.Order}, true
	case progress == shop.OrderCancelled:
		return Decision{Verdict: Stop, Reason: CancelledUnpaid}, true
	case progress != shop.OrderUnpaid && progress != "":
		return Decision{Verdict: Convert, Reason: NoLongerPending, Order: p.Payment.Order}, true
	case p.Uninstalled:
		return Decision{Verdict: Stop, Reason: Uninstalled}, true
	case p.OptedOut:
		return Decision{Verdict: Stop, Reason: OptedOut}, true
	case p.Payment.MayBePaid:
		return Decision{Verdict: Stop, Reason: MayBePaid}, true
	case again >= 0:
		return Decision{Verdict: Stop, Reason: OrderedAgain, Order: p.Orders[again].ID}, true
	case !p.now.Before(p.endsAt()):
		return Decision{Verdict: Expire, Reason: TooOld, Passed: p.passedOver(len(p.Steps))}, true
	default:
		return Decision{}, false
	}
}

// mayFollow reports whether another of the shopper's orders may have been placed after the unpaid one, so that she may
// have paid by ordering again.
//
// A store may date an order early. That doubt counts only for an order that could have been paid, or two tries at paying
// would each stop the other.
func (p *planner) mayFollow(other Order) bool {
	if !other.Unpaid && !other.Void {
		return !latest(other.PlacedAt, other.PlacedBy).Before(p.LastActivity)
	}
	return other.PlacedAt.After(p.LastActivity) || other.PlacedAt.Equal(p.LastActivity) && other.ID > p.Payment.Order
}

// orderDisqualification is disqualification for an unpaid order.
func (p *planner) orderDisqualification() Reason {
	switch reason := p.whyUnpayable(); {
	case p.beforeGoLive():
		return BeforeGoLive
	case reason != "":
		return reason
	case p.excluded() == yes || !p.hasAStepForCart():
		return Excluded
	case p.Cart.CheckoutURL == "":
		return NoLink
	default:
		return ""
	}
}

// whyUnpayable says what, in the last read of an order, speaks against asking for its money.
func (p *planner) whyUnpayable() Reason {
	switch bill := p.Cart.Bill; {
	case bill.Draft:
		return DraftOrder
	case bill.PayOnDelivery:
		return PayOnDelivery
	case !p.Cart.Total.Positive():
		return NothingToPay
	case !bill.Unpaid:
		return MayBePaid
	case bill.Deadline.IsZero():
		return NoDeadline
	default:
		return ""
	}
}

// deadline returns the end of an order's time to pay, if that comes before the order is too old. Otherwise it is zero.
func (p *planner) deadline() time.Time {
	if p.Payment == nil || p.Cart == nil || p.whyUnpayable() != "" || p.Cart.Bill.Deadline.After(p.MaxCartAge.after(p.LastActivity)) {
		return time.Time{}
	}
	return p.Cart.Bill.Deadline
}

// blameDeadline names an order's deadline wherever a decision says that something is too late, if that is the cause.
func (p *planner) blameDeadline(decision *Decision) {
	if p.deadline().IsZero() {
		return
	}
	if decision.Reason == TooOld {
		decision.Reason = PaymentDeadline
	}
	for i, step := range decision.Passed {
		if step.Reason == TooOld {
			decision.Passed[i].Reason = PaymentDeadline
		}
	}
}
