package workflow

import (
	"slices"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// plan asks the current policy what a cart needs. It ignores the last read of an observed cart: such a cart has been
// reopened, and that read is from before it was closed.
func (u *unit) plan(c *cart) *cartPlan {
	if c.state == Observed {
		return u.planWith(c, nil)
	}
	return u.planWith(c, c.snapshot)
}

// planWith gathers the facts about a cart and asks the planner. The read is nil to plan as if the cart had not been
// read.
func (u *unit) planWith(c *cart, read *Snapshot) *cartPlan {
	siblings := u.siblingCarts(c)
	person, alike := personNames(c, siblings), ofKind(siblings, c.id.Kind())
	facts := &policy.Facts{
		Zone:            u.store.Zone,
		StartedAt:       u.store.StartedAt,
		RestoredAt:      u.store.RestoredAt,
		HeardAt:         c.heardAt,
		LastActivity:    c.lastActivity,
		StatusChangedAt: c.statusChangedAt,
		Uninstalled:     u.store.Connection == shop.Disconnected || c.observedAt.Before(u.store.UninstalledAt),
		OptedOut:        u.optedOut(person),
		Muted:           u.mutes.covers(person),
		Superseded:      slices.ContainsFunc(alike, func(other *cart) bool { return other.newerThan(c) }),
		Orders:          u.orders.relevantTo(c, person, u.ordersSince(c.lastActivity)),
		Attested:        u.store.Attested,
		Used:            usedStep(c),
		Reminded:        remindedProducts(c),
		SentEarlier:     u.sentEarlier(c),
		Failures:        u.failures(c),
		Contacts:        u.pastContacts(c, alike),
	}
	if c.id.Kind() == shop.UnpaidOrder {
		u.addPayment(facts, c, person)
	}
	facts.ConversationUntil = u.conversationUntil(c, siblings)
	if read != nil {
		u.addReach(facts, c, read)
		u.addDetails(facts, c, read)
	}
	return u.planOn(c, facts)
}

func (u *unit) planOn(c *cart, facts *policy.Facts) *cartPlan {
	document := u.document(c)
	facts.Unapproved = u.unapproved(c, document)
	return &cartPlan{Facts: facts, Decision: document.Plan(*facts, u.now)}
}

// ordersSince is the time from which an order stops a cart with this activity.
func (u *unit) ordersSince(activity time.Time) time.Time {
	return activity.Add(-time.Duration(u.policy.Document.RecentOrder))
}

// addReach adds to the facts the cart as it was read, and on which channels its shopper has an address, has consented,
// and so on.
func (u *unit) addReach(facts *policy.Facts, c *cart, read *Snapshot) {
	facts.Cart, facts.EmailDomain, facts.ShopperZone = &read.Cart, read.EmailDomain, read.Zone.Location()
	for _, channel := range shop.Channels() {
		address := read.address(channel)
		if slices.Contains(c.people, address) { // a placeholder or an erased address is not among them
			facts.Addressed = append(facts.Addressed, channel)
		}
		if slices.Contains(u.consents[address].Granted, channel) {
			facts.Consented = append(facts.Consented, channel)
		}
		if u.consents[address].Bars(channel) {
			facts.Refused = append(facts.Refused, channel)
		}
		if u.consents[address].Bounced {
			facts.Bounced = append(facts.Bounced, channel)
		}
		if _, ok := u.store.Accounts[channel]; ok {
			facts.Connected = append(facts.Connected, channel)
		}
	}
}

// usedStep returns the furthest step that a cart has used in its latest sequence. It is worked out from the messages,
// since they outlast any change of state or policy.
func usedStep(c *cart) (used policy.UsedStep) {
	for _, m := range c.messages {
		if !m.UsesStep() || m.Refill < used.Refill {
			continue
		}
		if m.Refill > used.Refill {
			used = policy.UsedStep{Refill: m.Refill}
		}
		if m.Step > used.Position {
			used.Alternatives = m.Alternatives
		}
		used.Position, used.After = max(used.Position, m.Step), max(used.After, policy.Duration(m.After))
		used.Final, used.At = used.Final || m.FinalStep, later(used.At, m.PermittedAt)
	}
	return used
}

// sentEarlier lists the wordings that a cart has had in its latest sequence, under versions other than the current one.
func (u *unit) sentEarlier(c *cart) (sent []policy.Fingerprint) {
	refill := usedStep(c).Refill
	for _, m := range c.messages {
		if m.UsesStep() && m.Refill == refill && m.PolicyVersion != u.policy.Number {
			sent = append(sent, policy.Fingerprint(m.Fingerprint))
		}
	}
	return sent
}

func (u *unit) failures(c *cart) (failed []policy.Failure) {
	for _, m := range c.messages {
		if m.Status == outbox.Failed && m.Attempt > c.forgivenAttempts && !c.mayRepeat(m) && !c.mayGoPlainer(m) || u.leftPausedChannel(c, m) {
			failed = append(failed, policy.Failure{Step: m.Step, Refill: m.Refill, Channel: m.Channel, Unreachable: m.Unreachable})
		}
	}
	return failed
}

// pastContacts lists the messages that count toward a person's minimum gap and caps. A withheld message counts only
// for a cart in shadow or holdout, where it stands for the one that would have been sent.
func (u *unit) pastContacts(c *cart, siblings []*cart) (contacts []policy.Contact) {
	for _, owner := range append(siblings, c) {
		for _, m := range owner.messages {
			if m.Accepted() || m.InDoubt() || m.Status == outbox.Withheld && u.assignment(c).arm != policy.Reminded {
				contacts = append(contacts, policy.Contact{Cart: owner.id, Refill: m.Refill, At: m.PermittedAt})
			}
		}
	}
	return contacts
}
