package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/awda/awda/shop"
)

// Plan decides what should become of a cart. It reads no clock and changes
// nothing, and planning again at Next.At with the same facts gives the same
// step, channel and time. The facts must have a Zone.
func (d *Document) Plan(f Facts, now time.Time) Decision {
	p := d.planner(f, now)
	decision, ended := p.checkStops()
	if !ended {
		refilled := p.refilled()
		if refilled {
			p.Used, p.ClickedAt, p.SentEarlier = UsedStep{Refill: p.Used.Refill + 1}, time.Time{}, nil
		}
		decision = p.nextStep()
		decision.Refilled = refilled
	}
	decision.ExpiresAt, decision.Crawler = p.endsAt(), p.crawler()
	p.blameDeadline(&decision)
	return decision
}

// planner is one policy applied to one cart at one moment.
type planner struct {
	*Document
	Facts
	now       time.Time
	expiresAt time.Time // no step may go from then on
}

func (d *Document) planner(f Facts, now time.Time) planner {
	p := planner{Document: d, Facts: f, now: now}
	if p.expiresAt = p.endsAt(); !p.deadline().IsZero() {
		p.expiresAt = p.expiresAt.Add(-leastTimeToPay)
	}
	return p
}

// endsAt returns when the cart is too old, or an order's time to pay ends. It is zero if neither is known.
func (p *planner) endsAt() time.Time {
	if !p.activityKnown() {
		return time.Time{}
	}
	return cmp.Or(p.deadline(), p.MaxCartAge.after(p.LastActivity))
}

// checkStops looks for anything that ends a cart's sequence, whichever step it has reached. The cases are in order of
// precedence.
func (p *planner) checkStops() (decision Decision, ended bool) {
	if p.Payment != nil {
		return p.checkOrderStops()
	}
	purchase, recent := p.convertingOrder(), p.precedingOrder()
	switch {
	case purchase != nil:
		return Decision{Verdict: Convert, Reason: Ordered, Order: purchase.ID}, true
	case p.Uninstalled:
		return Decision{Verdict: Stop, Reason: Uninstalled}, true
	case p.OptedOut:
		return Decision{Verdict: Stop, Reason: OptedOut}, true
	case !p.StatusChangedAt.IsZero() && !p.LastActivity.After(p.StatusChangedAt):
		return Decision{Verdict: Stop, Reason: StatusChanged}, true
	case p.activityKnown() && !p.now.Before(p.expiresAt):
		return Decision{Verdict: Expire, Reason: TooOld, Passed: p.passedOver(len(p.Steps))}, true
	case recent != nil:
		return Decision{Verdict: Stop, Reason: RecentOrder, Order: recent.ID}, true
	case p.Superseded:
		return Decision{Verdict: Stop, Reason: Superseded}, true
	default:
		return Decision{}, false
	}
}

func (p *planner) nextStep() Decision {
	first := max(p.firstRemainingStep(), p.firstStepSinceRestore())
	if p.Cart == nil {
		if p.activityKnown() && p.beforeGoLive() {
			return p.skip(BeforeGoLive, first)
		}
		return Decision{Verdict: Verify}
	}
	if first == len(p.Steps) || !p.mayApplyFrom(first) && p.hasAStepForCart() {
		return Decision{Verdict: Rest, Reason: NoStepsLeft, Passed: p.passedOver(len(p.Steps))}
	}
	applying := p.nextApplying(first)
	if reason := p.disqualification(); reason != "" {
		if applying < len(p.Steps) {
			first = applying
		}
		return p.skip(reason, first)
	}
	if applying == len(p.Steps) {
		return p.awaitChange(first)
	}

	next, found := p.schedule(applying, p.usable)
	switch {
	case !found:
		return p.skipUnreachable(applying)
	case !next.At.Before(p.expiresAt) && !p.fitsIfConversationEnds(applying):
		late := Reminder{At: next.At, DelayedBy: next.DelayedBy}
		return Decision{Verdict: Rest, Reason: TooOld, Next: late, Passed: p.passedOver(len(p.Steps))}
	case p.NothingLeft():
		return Decision{Verdict: Skip, Reason: SoldOut, Next: Reminder{At: next.At}, Watch: true}
	default:
		return Decision{
			Verdict: Send, Next: next, Passed: p.passedOver(next.Step - 1), Unsure: p.unsure(next.Step - 1), Watch: p.waitsOnProducts(first),
		}
	}
}

// awaitChange decides for a cart whose remaining steps do not apply now, but may later.
func (p *planner) awaitChange(first int) Decision {
	if p.NothingLeft() {
		return Decision{Verdict: Skip, Reason: SoldOut, Next: Reminder{At: p.due(first)}, Watch: true}
	}
	return Decision{Verdict: Rest, Reason: AwaitsChange, Passed: p.passedOver(len(p.Steps)), Watch: p.waitsOnProducts(first)}
}

func (p *planner) skip(reason Reason, first int) Decision {
	at := p.now
	if first < len(p.Steps) {
		at = p.due(first)
	}
	return Decision{Verdict: Skip, Reason: reason, Next: Reminder{At: at}}
}

// skipUnreachable skips a cart that no channel can reach. If only consent or a provider is missing, the decision also
// says what would have been sent, so that a store with neither still learns something from shadow mode.
func (p *planner) skipUnreachable(first int) Decision {
	decision := p.skip(p.whyUnreachable(first, len(p.Steps)), first)
	if decision.Reason == NoConsent || decision.Reason == NoChannel {
		p.Unapproved = nil
		open := func(channel shop.Channel) bool { return p.addressed(channel) && !p.refused(channel) }
		if next, found := p.schedule(first, open); found && next.At.Before(p.expiresAt) {
			decision.Next = next
		}
	}
	return decision
}

func (p *planner) activityKnown() bool { return !p.LastActivity.IsZero() }

// convertingOrder returns the earliest order that names the cart, or else the
// earliest since its last activity.
func (p *planner) convertingOrder() *Order {
	var naming, following *Order
	for i := range p.Orders {
		switch order := &p.Orders[i]; {
		case order.NamesCart:
			naming = earlier(naming, order)
		case p.activityKnown() && !order.PlacedAt.Before(p.LastActivity):
			following = earlier(following, order)
		}
	}
	if naming != nil {
		return naming
	}
	return following
}

// precedingOrder returns the earliest order that was placed no more than recent_order before the cart's last activity.
// An order that came to nothing holds no later cart back.
func (p *planner) precedingOrder() *Order {
	var recent *Order
	for i, order := range p.Orders {
		if p.activityKnown() && !order.Void && !order.PlacedAt.Before(p.RecentOrder.before(p.LastActivity)) {
			recent = earlier(recent, &p.Orders[i])
		}
	}
	return recent
}

func earlier(best, other *Order) *Order {
	if best == nil || other.PlacedAt.Before(best.PlacedAt) {
		return other
	}
	return best
}

// firstRemainingStep returns an index into Steps, or their number if none
// remains. Every later step remains too, since After never falls.
func (p *planner) firstRemainingStep() int {
	if p.Used.Final {
		return len(p.Steps)
	}
	if p.Used.Position == 0 {
		return 0
	}
	for i, step := range p.Steps {
		// Without the last test, adding an alternative before the used step would make it look like a later one.
		if i+1 > p.Used.Position && step.After > p.Used.After && i+1-p.alternativesUpTo(i) > p.Used.Position-p.Used.Alternatives {
			return i
		}
	}
	return len(p.Steps)
}

// firstStepSinceRestore returns the first step that cannot have been sent before a restore from backup. An earlier step
// may have gone out although the restored database does not show it. Delays are counted from the cart's creation,
// because the backup may also lack the activity that such a step followed.
func (p *planner) firstStepSinceRestore() (first int) {
	for p.Cart != nil && first < len(p.Steps) && p.Steps[first].After.after(p.Cart.CreatedAt).Before(p.RestoredAt) {
		first++
	}
	return first
}

func (p *planner) disqualification() Reason {
	if p.Payment != nil {
		return p.orderDisqualification()
	}
	switch {
	case p.beforeGoLive():
		return BeforeGoLive
	case !slices.ContainsFunc(p.Cart.Items, func(item shop.Item) bool { return item.Quantity > 0 }):
		return EmptyCart
	case p.excluded() == yes || !p.hasAStepForCart():
		return Excluded
	case !p.totalWithin(p.MinCartValue, nil):
		return BelowMinValue
	case p.Cart.CheckoutURL == "":
		return NoLink
	default:
		return ""
	}
}

// beforeGoLive reports whether the cart was left too long before the store went live. It compares whole seconds,
// because a store's own times have no fractions.
func (p *planner) beforeGoLive() bool {
	return p.LastActivity.Before(p.Backfill.before(p.StartedAt.Truncate(time.Second)))
}
